import { expect, test } from 'vitest';
import { ledger, refused } from './support.ts';

const NEW_YORK = 'America/New_York';
const WEEKLY = { rrule: 'FREQ=WEEKLY', timeZone: NEW_YORK };

test("rescheduling keeps the obligation's zone, unless the speaker has or names another", async () => {
  const host = await ledger({ agent: { people: { kim: { timeZone: 'Asia/Seoul' } } } });
  const move = async (fields) => {
    const one = await host.add({ due: 'Friday 9am', timeZone: NEW_YORK });
    return (await host.decide('rescheduleObligation', one, { due: 'Monday 9am', ...fields })).due
      .at;
  };
  expect(await move({})).toBe('2030-01-07T09:00:00-05:00');
  expect(await move({ by: 'kim' })).toBe('2030-01-07T09:00:00+09:00');
  expect(await move({ timeZone: 'Europe/Paris' })).toBe('2030-01-07T09:00:00+01:00');
});

test.each(['Friday 9am', 'Friday'])(
  'the successor of one due %s keeps what is not given anew',
  async (due) => {
    const host = await ledger();
    const premises = ['The deal goes ahead', 'The price holds', 'Bob stays'];
    const first = await host.add({ due, timeZone: NEW_YORK, act: true, leadDays: 1, premises });
    await host.run('revisePremise', { premise: premises[1], state: 'changed', reason: 'Up' });
    await host.run('revisePremise', { premise: premises[2], state: 'retracted', reason: 'Left' });

    const second = await host.decide('supersedeObligation', first, { statement: 'Send the deck' });
    expect(second).toMatchObject({ due: first.due, act: true, leadDays: 1 });
    expect(second.premises).toEqual([
      { text: premises[0], state: 'holds' },
      { text: premises[1], state: 'changed' },
    ]);
    expect(
      await host.decide('supersedeObligation', second, { statement: 'x', due: null, premises: [] }),
    ).toMatchObject({ due: null, act: false, premises: [] });
  },
);

test('reopening keeps the link to its successor, and it can be superseded again', async () => {
  const host = await ledger();
  const first = await host.add();
  const replace = () => host.decide('supersedeObligation', first, { statement: 'Send the deck' });
  const second = await replace();
  expect(await host.decide('reopenObligation', first)).toMatchObject({ successor: second.id });

  const third = await replace();
  expect(await host.get(first)).toMatchObject({ status: 'superseded', successor: third.id });
});

test.each(['Friday at 9am', '2030-01-04 09:00', '2030-01-04T09:00-05:00', '2030-01-04T14:00Z'])(
  'a duty may start at %s',
  async (due) => {
    const host = await ledger();
    expect((await host.add({ ...WEEKLY, due })).due.at).toBe('2030-01-04T09:00:00-05:00');
  },
);

test("a duty's first due is refused if it is in another zone, or has no time of day", async () => {
  const host = await ledger();
  for (const [due, cause] of [
    ['2030-01-04T09:00+01:00', /offset is not that of America\/New_York/],
    ['Friday 9am Europe/Paris', /offset is not that of America\/New_York/],
    ['Friday', /time of day/],
  ])
    await expect(host.add({ ...WEEKLY, due })).rejects.toMatchObject(
      refused('invalid_input', cause),
    );
});

test('a second close is a conflict unless it is the same, and then the audit trail has it', async () => {
  const host = await ledger();
  const one = await host.add();
  const close = (fields) =>
    host.decide('closeObligation', one, {
      status: 'dropped',
      basis: 'duplicate',
      version: 1,
      ...fields,
    });
  const { version } = await close({});

  await expect(close({ basis: 'wont_do' })).rejects.toMatchObject(
    refused('not_allowed', /already closed/),
  );
  await expect(close({ reason: 'From another tab' })).rejects.toMatchObject(
    refused('stale_version'),
  );
  expect(await close({})).toMatchObject({ version });
  expect(await close({ version, reason: 'To be sure' })).toMatchObject({ version });
  expect((await host.run('listAudit')).items[0]).toMatchObject({
    reason: 'To be sure',
    details: { repeat: true },
  });
});
