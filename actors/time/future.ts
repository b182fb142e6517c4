/** The time of a deadline or of the end of a wait. */

import { isRefusal, type Refusal, refuse } from '../kernel/refusal.ts';
import { type Due, describeDue, type Occasion, resolveDue } from './due.ts';

/** Resolves a phrase that must name a moment after `now`. It may have been said earlier than that. */
export function futureTime(
  field: string,
  phrase: string,
  now: number,
  said: Partial<Occasion> = {},
): Due | Refusal {
  const due = resolveDue(phrase, { now, timeZone: 'UTC', ...said });
  if (isRefusal(due)) return refuse(due.error.code, `${field}: ${due.error.message}`);
  if (due.at > now) return due;
  return refuse(
    'unprocessable',
    `${field}: ${describeDue(due)} is not in the future. Give a later one, such as "tomorrow" or "2h".`,
  );
}
