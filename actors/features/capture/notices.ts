import type { NamedWork, Wordings } from '../../core/protocols/notices.ts';
import { headline } from '../../kernel/text.ts';

export interface CaptureNotices {
  /** The agent promised something in prose. A "yes" makes it a commitment. */
  offer: { work: NamedWork; promise: string };
  /** A message was attached to work that is under way. */
  noted: { work: NamedWork };
}

export const wordings: Wordings<CaptureNotices> = {
  offer: {
    technical: ({ work, promise }) =>
      `${work.requester}: the agent promised something that is not tracked yet: ${headline(promise, 300)}\n` +
      'Say "yes" to have it done and verified. This offer lapses within a day.',
    plain: ({ promise }) =>
      `Would you like me to take this on? ${headline(promise, 300)}\nSay "yes" within a day, and I'll see it through.`,
  },
  noted: {
    technical: ({ work }) =>
      `Noted. The agent is at work on ${work.key}, and takes this in at its next step.`,
    plain: () => "Noted. I'll take that into account.",
  },
};
