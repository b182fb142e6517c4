import type { Announcement } from '../../../actors/core/protocols/announcements.ts';
import {
  differs,
  redactorFor,
  type Traces,
} from '../../../actors/features/ledger/obligation/traces.ts';
import { DAY_MS } from '../../../actors/kernel/limits.ts';
import type { Step } from '../../engine/loop/step.ts';

const ROWS_PER_READ = 500;

/** Takes erased words out of past events. Each event keeps its place, so cursors stay good. */
export function redactJournal(step: Step, traces: Traces): void {
  if (traces.conversations.size === 0) return;
  const redact = redactorFor(traces);

  for (let before = Number.MAX_SAFE_INTEGER; ; ) {
    const range = { before, newestFirst: true, limit: ROWS_PER_READ };
    const rows = step.find('journal', { agent: step.agent }, range);
    for (const { id, announcements: stored } of rows) {
      const announcements = stored.map(([origin, event]): [string, Announcement] => [
        origin,
        traces.conversations.has(origin) ? redact.announcement(event) : event,
      ]);
      if (differs(announcements, stored)) step.patch('journal', { id }, { announcements });
    }

    // A day's margin allows for a clock that was put back.
    const oldest = rows.at(-1);
    if (!oldest?.id || oldest.at < traces.since - DAY_MS) return;
    before = oldest.id;
  }
}
