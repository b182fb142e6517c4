/** How much one person can have the agent schedule. A task spends model calls each time that it runs. */

import { identitiesOf } from '../../../core/tables/audience.ts';
import { type Refusal, refuse } from '../../../kernel/refusal.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';
import { occurrencesBetween } from '../../../time/recurrence.ts';
import { inZone, LATEST_MS } from '../../../time/zone.ts';
import type { ObligationRow } from '../obligation/kinds.ts';
import { isWithheld } from '../obligation/protocol.ts';

type Terms = Pick<ObligationRow, 'act' | 'due' | 'schedule'>;

/** Their open ones in every conversation, soonest first. */
export function remindersOf(reader: AgentReader, person: string): ObligationRow[] {
  const open = { agent: reader.agent, closedAt: null, reminder: true };
  return identitiesOf(reader, person)
    .flatMap((requester) => reader.find('obligations', { ...open, requester }))
    .filter((row) => !isWithheld(row))
    .sort((a, b) => (a.due?.at ?? 0) - (b.due?.at ?? 0));
}

/** The runs of its busiest day. Twice the cap is enough to see a day that breaks it. */
function runsPerDay({ act, due, schedule }: Terms, cap: number): number {
  if (!act || !due) return 0;
  if (!schedule) return 1;
  const days = occurrencesBetween(schedule, due.at - 1, LATEST_MS, 2 * cap + 1).map((at) =>
    inZone(at, schedule.timeZone).slice(0, 10),
  );
  return Math.max(...days.map((day) => days.lastIndexOf(day) - days.indexOf(day) + 1));
}

/** `replaced` is the id of the one whose place it takes. */
export function capRefusal(
  reader: AgentReader,
  person: string,
  wanted: Terms,
  replaced?: string,
): Refusal | undefined {
  const { perPerson, tasksPerDay } = reader.settings.reminders;
  const others = remindersOf(reader, person).filter(({ id }) => id !== replaced);
  if (!replaced && others.length >= perPerson) {
    return refuse(
      'capacity_exhausted',
      `Nothing was set: a person may have ${perPerson} reminders. Ask which to cancel.`,
    );
  }
  if (!wanted.act) return undefined;

  const runs = [wanted, ...others].reduce((sum, one) => sum + runsPerDay(one, tasksPerDay), 0);
  if (runs <= tasksPerDay) return undefined;
  return refuse(
    'capacity_exhausted',
    `Nothing was set: one person's tasks may run ${tasksPerDay} times a day in all, and each counts as at least once. ` +
      'Offer to run it less often, to cancel another, or to send a plain reminder.',
  );
}
