/** What models are told of reminders: the agent when it asks, and those that read or judge its work. */

import type { Scheduled } from '../../../core/protocols/feature.ts';
import type { Role } from '../../../core/protocols/model.ts';
import type { TurnContext } from '../../../core/protocols/turn.ts';
import type { Json } from '../../../kernel/json.ts';
import type { AgentReader, AgentTransaction } from '../../../kernel/transaction.ts';
import { describeDue } from '../../../time/due.ts';
import { forAgent } from '../obligation/due-list.ts';
import { recordExposure } from '../obligation/exposures.ts';
import type { ObligationRow } from '../obligation/kinds.ts';
import { isOwedBy } from '../obligation/names.ts';
import { CUES } from '../obligation/project.ts';
import { isWithheld, OPEN_STATUSES } from '../obligation/protocol.ts';
import { remindersOf } from './caps.ts';

/** Of the other obligations that the agent has to a person, a listing shows the soonest. */
const OBLIGATIONS_SHOWN = 25;

function remindersIn(reader: AgentReader, origin: string): ObligationRow[] {
  return OPEN_STATUSES.flatMap((status) =>
    reader.find('obligations', { origin, status, reminder: true }),
  ).filter((row) => !isWithheld(row));
}

export function summary(
  tx: AgentTransaction,
  turn: TurnContext,
  row: ObligationRow,
): Record<string, Json> {
  const { id, statement: text, due, schedule, act, requester, origin, reminder } = row;
  recordExposure(tx, turn, row);
  return {
    id,
    text,
    when: due && describeDue(due),
    ...(schedule && { repeat: schedule.rule }),
    ...(act && { task: true }),
    ...(reminder && requester !== turn.sender && { for: requester }),
    ...(origin !== turn.origin && { elsewhere: true }),
  };
}

/** This conversation's reminders, the person's own from elsewhere, and what else the ledger owes them. */
export function owedTo(tx: AgentTransaction, turn: TurnContext): Record<string, Json> {
  const isSeen = forAgent(tx, turn.origin);
  const reminders = [
    ...remindersOf(tx, turn.sender).filter(isSeen),
    ...remindersIn(tx, turn.origin),
  ].filter(({ id }, index, all) => all.findIndex((row) => row.id === id) === index);
  const obligations = tx
    .find('cues', { agent: tx.agent, cue: CUES.party(turn.sender) })
    .flatMap(({ obligation: id }) => tx.get('obligations', { id }) ?? [])
    .filter((row) => isSeen(row) && isOwedBy(row, tx.agent))
    .slice(0, OBLIGATIONS_SHOWN);

  const lists = Object.entries({ reminders, obligations }).filter(([, rows]) => rows.length > 0);
  return Object.fromEntries(
    lists.map(([name, rows]) => [name, rows.map((row) => summary(tx, turn, row))]),
  );
}

export function scheduledIn(reader: AgentReader, conversation: string): Scheduled[] {
  return remindersIn(reader, conversation).flatMap(({ statement: text, due, schedule, turn }) =>
    due ? { text, due, repeat: schedule?.rule ?? null, turn } : [],
  );
}

const SETTING_IS_ENOUGH =
  'The agent can schedule reminders and recurring tasks with remind, and the host then carries them out. Where one is asked for, the outcome is that it is scheduled, with the right time and content. For one run of a task that is already scheduled, the outcome is the work itself.';

const GUIDANCE: Partial<Record<Role | 'classifier', string>> = {
  writer: SETTING_IS_ENOUGH,
  verifier: SETTING_IS_ENOUGH,
  second_verifier: SETTING_IS_ENOUGH,
  classifier:
    'The agent schedules reminders and recurring tasks by itself. A message that only asks to set, change or cancel one is "other", and is addressed to the agent.',
};

export function guidanceFor({ settings }: AgentReader, role: Role): string | undefined {
  return settings.reminders.enabled ? GUIDANCE[role] : undefined;
}
