/** An agent's tools for reminders. Each is an entry in the ledger, which the host sends or starts when due. */

import { z } from 'zod';
import { withReceipt } from '../../../core/call/actions.ts';
import { externalSilenceMs } from '../../../core/protocols/feature.ts';
import { type HostTool, hostTool } from '../../../core/protocols/host-tool.ts';
import type { TurnContext } from '../../../core/protocols/turn.ts';
import { isGroup, isSamePerson, mayRead } from '../../../core/tables/audience.ts';
import { takenBy } from '../../../core/tables/messages.ts';
import { occasionOf } from '../../../core/tools/occasion.ts';
import type { Json } from '../../../kernel/json.ts';
import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { must } from '../../../kernel/tables.ts';
import { count, headline } from '../../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../../kernel/transaction.ts';
import { describeInstant } from '../../../time/due.ts';
import { occurrencesBetween } from '../../../time/recurrence.ts';
import { LATEST_MS } from '../../../time/zone.ts';
import { forAgent } from '../obligation/due-list.ts';
import type { ObligationRow } from '../obligation/kinds.ts';
import { type Draft, record, supersede, twinOf, undated } from '../obligation/record.ts';
import { statementSchema } from '../obligation/terms.ts';
import { signed } from '../obligation/tools.ts';
import { capRefusal } from './caps.ts';
import { owedTo, summary } from './owed.ts';
import { changeTiming, readTiming, type Timing } from './timing.ts';

type Answer = Record<string, Json>;

const phrase = z.string().trim().max(1_000);
/** Some models fill in every argument, with "" for those that they mean to leave out. */
const unlessBlank = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === '' ? undefined : value), schema.optional());

function isAsked(reader: AgentReader, turn: TurnContext): boolean {
  return takenBy(reader, turn.id).length > 0;
}

/** Each run gets a fresh allowance, which a model alone cannot grant. */
function taskRefusal(tx: AgentTransaction, turn: TurnContext): Refusal | undefined {
  if (!tx.settings.commitments || tx.settings.reminders.tasksPerDay === 0)
    return refuse('forbidden', 'task: this agent may only send reminders. Offer one instead.');
  if (isAsked(tx, turn)) return undefined;
  return refuse(
    'forbidden',
    'task: one can be set or changed only while a person is asking you to.',
  );
}

function draftOf(tx: AgentReader, owedTo: string, text: string, act: boolean, when: Timing): Draft {
  const terms = { statement: text, owedTo, act, reminder: true, leadDays: 0 };
  return { ...undated(tx, terms, { provenance: 'user_directed', trusted: true }), ...when };
}

/** The times that follow the first let a person spot a misreading. */
function confirmation(tx: AgentTransaction, turn: TurnContext, row: ObligationRow): Answer {
  const { act, due, schedule, origin } = row;
  const later =
    schedule &&
    occurrencesBetween(schedule, must(due, 'The due').at, LATEST_MS, 2).map((at) =>
      describeInstant(at, schedule.timeZone),
    );
  const next = [
    act
      ? 'It is scheduled. Do not do it now unless asked: the host will give it to you when it is due.'
      : 'It is scheduled, and the host will send it. Do not commit or wait for it.',
    isGroup(tx, origin) &&
      'Everyone in the conversation will see it, so its text should say whom it is for.',
    'Tell the person when. To change or cancel it, call reminders with its id.',
  ];
  return {
    ...summary(tx, turn, row),
    ...(later && { later }),
    next: next.filter(Boolean).join(' '),
  };
}

/** Words from another conversation stay out of the receipt, where erasing that one would not reach them. */
function onRecord(tx: AgentTransaction, turn: TurnContext, run: () => Answer): Answer {
  return withReceipt(tx, turn, run, ({ text, next: _, ...rest }) =>
    text === undefined || rest.elsewhere ? rest : { text, ...rest },
  );
}

function set(
  tx: AgentTransaction,
  turn: TurnContext,
  { text, task = false, ...said }: { text: string; when: string; repeat?: string; task?: boolean },
): Answer {
  const { origin, sender: requester } = turn;
  const timing =
    (task ? taskRefusal(tx, turn) : undefined) ?? readTiming(said, occasionOf(tx, turn), tx.now);
  if (isRefusal(timing)) return timing;

  const draft = draftOf(tx, requester, text, task, timing);
  const home = { origin, requester, turn: turn.id };
  const row =
    twinOf(tx, draft, home) ??
    capRefusal(tx, requester, draft) ??
    record(tx, draft, home, signed(tx, turn, 'a reminder was asked for'));
  return isRefusal(row) ? row : confirmation(tx, turn, row);
}

export const remindTool = hostTool({
  name: 'remind',
  description:
    'Have text sent here later, word for word. Needs no commit or wait_on. With task, you are given text as work to do then, such as a daily summary.',
  input: z.object({
    text: statementSchema,
    when: phrase.min(1).describe('The first time, such as: Friday at 9am, in 2h'),
    repeat: phrase.optional().describe('Such as: every weekday, or an RRULE'),
    task: z.boolean().optional(),
  }),
  givesWay: true,
  run: (tx, turn, args) => onRecord(tx, turn, () => set(tx, turn, args)),
});

function changeable(tx: AgentTransaction, turn: TurnContext, id: string): ObligationRow | Refusal {
  const row = tx.get('obligations', { id, agent: tx.agent, reminder: true });
  if (!row || !forAgent(tx, turn.origin)(row)) {
    return refuse(
      'not_found',
      `There is no reminder "${headline(id, 80)}" here. Leave id out to list them.`,
    );
  }
  if (row.status === 'superseded' && row.successor) return changeable(tx, turn, row.successor);
  if (row.closedAt !== null) {
    const how = row.status === 'kept' ? 'has gone off' : 'has ended';
    return refuse('not_allowed', `${id} ${how} already. For another, call remind.`);
  }

  // Nobody else could stop what was set by someone who has left.
  const isLeftBehind = row.origin === turn.origin && !mayRead(tx, row.origin, row.requester);
  if (!isLeftBehind && !isSamePerson(tx, row.requester, turn.sender))
    return refuse('forbidden', `Only ${row.requester}, who set it, can change or cancel it.`);

  const isOwnWork = turn.owns.some((commitment) =>
    tx.get('commitment_turns', { commitment, turn: row.turn ?? '' }),
  );
  if (isAsked(tx, turn) || isOwnWork) return row;
  return refuse('forbidden', 'A reminder can be changed only while its person is asking you to.');
}

/** Nothing that an agent calls may end a commitment, so a run that has begun goes on. */
function aboutRun(tx: AgentTransaction, { commitment: id }: ObligationRow): { running?: string } {
  const key = id && tx.get('commitments', { id, closedAt: null })?.key;
  return key
    ? { running: `${key} has begun and goes on. To end it too, use amend_commitment.` }
    : {};
}

function cancel(tx: AgentTransaction, turn: TurnContext, row: ObligationRow): Answer {
  tx.send('obligation', row.id, {
    type: 'closed',
    status: 'dropped',
    basis: 'no_longer_applies',
    leavesCommitment: true,
    ...signed(tx, turn, 'it is no longer wanted'),
  });
  return { ...summary(tx, turn, row), status: 'cancelled', ...aboutRun(tx, row) };
}

function change(
  tx: AgentTransaction,
  turn: TurnContext,
  old: ObligationRow,
  { text, ...said }: { text?: string; when?: string; repeat?: string },
): Answer {
  const isHere = old.origin === turn.origin;
  // Words from here would reach people who may not see them.
  if (!isHere && text !== undefined && text !== old.statement)
    return refuse(
      'forbidden',
      'text: it is sent in another conversation. Cancel it and set one here.',
    );

  const ended = tx.count('occurrences', { obligation: old.id });
  const { due, schedule, act } = old;
  const timing =
    (act ? taskRefusal(tx, turn) : undefined) ??
    (due
      ? changeTiming({ due, schedule, ended }, said, occasionOf(tx, turn), tx.now)
      : readTiming({ when: '', ...said }, occasionOf(tx, turn), tx.now));
  if (isRefusal(timing)) return timing;

  const requester = isHere ? turn.sender : old.requester;
  const draft = draftOf(tx, requester, text ?? old.statement, act, timing);
  const home = { origin: old.origin, requester, turn: isHere ? turn.id : (old.turn ?? undefined) };
  const who = signed(tx, turn, `it replaces ${old.id}`);
  const row =
    capRefusal(tx, requester, draft, old.id) ??
    supersede(tx, old, { draft, home }, { ...who, force_terminate: true, leavesCommitment: true });
  if (isRefusal(row)) return row;
  const { next, ...now } = confirmation(tx, turn, row);
  const gone = `It replaces ${old.id}, which will not go off and needs no cancelling.`;
  return { ...now, replaces: old.id, next: `${gone} ${next}`, ...aboutRun(tx, old) };
}

function list(tx: AgentTransaction, turn: TurnContext): Answer {
  const where = { conversation: turn.origin, closedAt: null, requester: turn.sender };
  const open = tx.count('commitments', where);
  return {
    reminders: [],
    ...owedTo(tx, turn),
    ...(open > 0 && { next: `You also owe ${count(open, 'commitment')}: see review_commitments.` }),
  };
}

export const remindersTool = hostTool({
  name: 'reminders',
  description: 'List reminders and scheduled tasks. With id, change what you give, or cancel it.',
  input: z.object({
    id: unlessBlank(z.string().trim()),
    text: unlessBlank(statementSchema),
    when: unlessBlank(phrase),
    repeat: unlessBlank(phrase),
    cancel: z.boolean().optional(),
  }),
  givesWay: true,
  run(tx, turn, { id, cancel: isCancelled, ...changes }) {
    const isChanged = Object.values(changes).some((value) => value !== undefined);
    if (id === undefined) {
      if (!isCancelled && !isChanged) return list(tx, turn);
      return refuse('invalid_input', 'id: say which one. With no arguments, this lists them.');
    }
    const row = changeable(tx, turn, id);
    if (isRefusal(row)) return row;
    if (isCancelled) return onRecord(tx, turn, () => cancel(tx, turn, row));
    return isChanged
      ? onRecord(tx, turn, () => change(tx, turn, row, changes))
      : summary(tx, turn, row);
  },
});

export const REMINDER_TOOLS: HostTool[] = [remindTool, remindersTool];

/** An agent that runs elsewhere has no people here to remind. */
export function reminderTools(reader: AgentReader): HostTool[] {
  const hasItsOwn = REMINDER_TOOLS.some(({ spec }) => reader.tools.has(spec.name));
  const isOn = reader.settings.reminders.enabled && externalSilenceMs(reader) === undefined;
  return isOn && !hasItsOwn ? REMINDER_TOOLS : [];
}
