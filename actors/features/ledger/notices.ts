import type { Wordings } from '../../core/protocols/notices.ts';
import { plainTime } from '../../core/voice/phrases.ts';
import { describeInstant } from '../../time/due.ts';

export interface LedgerNotices {
  /** Follows a reminder that went out late. `timeZone` is the one in which it was set. */
  reminder_late: { dueAt: number; timeZone: string };
}

export const wordings: Wordings<LedgerNotices> = {
  reminder_late: {
    technical: ({ dueAt, timeZone }) =>
      `That reminder is late. It was due ${describeInstant(dueAt, timeZone)}.`,
    plain: ({ dueAt, timeZone }, { locale }) =>
      `Sorry, that reminder is late. It was for ${plainTime(dueAt, { timeZone, locale })}.`,
  },
};
