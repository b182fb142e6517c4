/** A full ledger, duties that fall due together, rules that are hard to search, and a long note. */

import type { Host, ModelReply } from '../../dist/src/index.js';
import { many } from '../growth/index.ts';
import { call, hasToolResult, type Prompt } from '../support/job.ts';
import { MB, repeat } from '../support/measure.ts';
import { type Scene, until } from './stage.ts';

const DAY_MS = 86_400_000;
const agent = 'default';
const PREMISE = 'The contract stands';

const inDays = (days: number): string =>
  new Date(Date.now() + days * DAY_MS).toISOString().replace(/\.\d+/, '');
const terms = (index: number) => ({
  agent,
  statement: `Task ${index} `.padEnd(500, 'and more '),
  owedBy: 'ann',
  owedTo: 'bob',
});

function addDuties(host: Host, count: number): Promise<unknown> {
  const daily = { rrule: 'FREQ=DAILY', due: inDays(0.5), timeZone: 'Europe/Berlin' };
  return repeat(count, (index) =>
    host.recordObligation({ ...terms(index), ...daily, premises: [PREMISE] }),
  );
}

export const ledger: Scene = async (stage) => {
  const [capacity, duties] = [stage.upTo(10_000), stage.upTo(2_000)];
  const model = (prompt: Prompt): ModelReply =>
    hasToolResult(prompt) ? { text: 'Much.' } : call('list_obligations', {});
  const host = await stage.open({ model, agents: [{ id: agent, obligations: { tools: true } }] });
  await addDuties(host, duties);
  await repeat(capacity - duties - 1, (index) =>
    host.recordObligation({ ...terms(duties + index), due: inDays(1), premises: [PREMISE] }),
  );

  const full = `${many(capacity)} open`;
  await stage.call('recordObligation', full, {
    ...terms(capacity),
    due: inDays(2),
    trusted: false,
  });
  for (const format of ['icalendar', 'markdown'])
    await stage.call('exportDue', `${format}, ${full}, ${many(duties)} daily`, { format });
  await stage.call('listDue', full);
  await stage.call('listObligations', `${full}, none matching`, { party: 'nobody' });
  for (const name of ['searchDue', 'searchObligations'] as const)
    await stage.call(name, `${full}, none matching`, { search: 'no such words' });
  await stage.during(`a turn that lists what is owed: ${full}`, async () => {
    const question = {
      id: 'm',
      conversation: 'main',
      from: 'operator',
      text: 'What does ann owe?',
    };
    await (await host.agent(agent).ask(question)).outcome;
  });

  const id = (await host.listDue({ agent, review: 'any' })).items[0]?.id;
  await stage.call('confirmObligation', full, { id });
  await stage.call('acknowledgeObligation', full, { id });
  await stage.call('rescheduleObligation', full, { id, due: inDays(3) });
  await stage.call('closeObligation', full, { id, status: 'failed' });
  await stage.call('reopenObligation', full, { id });
  await stage.call('supersedeObligation', full, { id, statement: 'Another task' });
  await stage.call('getObligation', full, { id });
  await stage.call('revisePremise', `${full} that rest on it`, {
    premise: PREMISE,
    state: 'retracted',
  });
  await stage.call('listAudit', `${many(2 * capacity)} decisions, none matching`, {
    search: 'no such words',
  });
  await stage.call('listNeeds', `${many(capacity)} to review`);

  const conversation = (await host.listDue({ agent, limit: 1 })).items[0]?.conversation;
  await stage.call('eraseConversation', `${many(capacity)} obligations`, { conversation });
};

export const duties: Scene = async (stage) => {
  const count = stage.upTo(2_000);
  await addDuties(await stage.open(), count);
  await stage.close();

  const host = await stage.during(`${many(count)} duties due together`, async () => {
    const later = await stage.open({}, 2 * DAY_MS);
    await until(async () => (await later.health()).overdue_seconds === 0);
    return later;
  });
  await stage.call('exportDue', `icalendar, ${many(count)} daily duties`, { format: 'icalendar' });

  const id = (await host.listDue({ agent, limit: 1 })).items[0]?.id ?? '';
  if ((await host.listOccurrences({ agent, id })).items.length === 0)
    throw new Error('No duty fell due.');
  for (const name of ['satisfyOccurrence', 'waiveOccurrence'] as const) {
    const occurrence = (await host.getObligation({ agent, id })).due?.at;
    await stage.call(name, `${many(count)} duties`, { id, occurrence });
  }
  await stage.call('listOccurrences', `${many(count)} duties`, { id });
};

const NEVER = [
  'FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30',
  'FREQ=WEEKLY;BYDAY=MO;BYSETPOS=2',
  'FREQ=SECONDLY;INTERVAL=2;BYSECOND=1',
];

export const rules: Scene = async (stage) => {
  const host = await stage.open();
  const duty = { ...terms(0), due: inDays(1).replace(/\d\dZ/, '00Z'), timeZone: 'Europe/Berlin' };
  await stage.call('recordObligation', 'COUNT=10000', { ...duty, rrule: 'FREQ=DAILY;COUNT=10000' });
  for (const rrule of NEVER) {
    const problem = await stage.during(`recordObligation: never, ${rrule}`, () =>
      host.recordObligation({ ...duty, rrule }).catch(String),
    );
    if (!String(problem).includes('never occurs')) throw new Error(`${rrule} gave ${problem}.`);
  }
};

export const notes: Scene = async (stage) => {
  let parts = 0;
  const model = (): ModelReply => {
    const count = parts++ < 5 ? stage.upTo(200) : 0;
    const obligations = Array.from({ length: count }, (_, index) => {
      const { agent: _agent, ...said } = terms(parts * 200 + index);
      return { ...said, due: 'next Friday' };
    });
    return call('note_obligations', { obligations });
  };
  const host = await stage.open({ model });
  const text = 'Ann will send Bob the report. '.repeat(stage.upTo(2 * MB - 100) / 30);
  const size = `${(text.length / MB).toFixed(1)} MB, ${many(5 * stage.upTo(200))} obligations`;

  const first = async () => (await host.listNotes({ agent })).items[0];
  await stage.call('sendNote', size, { text }, () =>
    until(async () => (await first())?.status !== 'reading'),
  );
  const { id, status } = (await first()) ?? {};
  if (status !== 'read') throw new Error(`The note is ${status}.`);
  await stage.call('listNotes', size);
  await stage.call('getNote', size, { id });
  await stage.call('eraseNote', size, { id });
};
