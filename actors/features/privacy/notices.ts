import type { Attribution } from '../../core/protocols/commitment.ts';
import type { NamedWork, Wordings } from '../../core/protocols/notices.ts';
import { titleOf } from '../../core/voice/phrases.ts';
import { count } from '../../kernel/text.ts';

type Nothing = Record<never, never>;

export interface PrivacyNotices {
  withheld: { replies: number; commitments: number; reason: string };
  erased: Attribution;

  /** The person must send `/link CODE` from their other account. */
  link_code: { code: string; minutes: number };
  linked: { identity: string; other: string };
  unlinked: Nothing;
  not_linked: { because: 'group' | 'bad_code' };
  shared: { work: NamedWork };
  unshared: { id: string; isEverywhere: boolean };
  not_shared: { because: 'not_found' | 'same_conversation' };
}

export const wordings: Wordings<PrivacyNotices> = {
  withheld: {
    technical: ({ replies, commitments, reason }) =>
      `Some of the agent's work is withheld (${replies} ${replies === 1 ? 'reply' : 'replies'}, ${count(commitments, 'commitment')}), because ${reason}. Ask again for what you still need.`,
    plain: () =>
      'I drew on something that may no longer be shown here, so I have taken back what came of it. Please ask again for what you still need.',
  },
  erased: {
    technical: ({ by, reason }) => `${by} erased the host's record of this conversation: ${reason}`,
    plain: () => 'My record of this conversation has been erased.',
  },

  link_code: {
    technical: ({ code, minutes }) =>
      `From your other account, send this to the agent within ${minutes} minutes: /link ${code}\nWhoever sends it is taken to be you.`,
    // The line to send is the code, and only someone who typed the command is given it.
    plain: ({ code, minutes }) =>
      `From your other account, send me this within ${minutes} minutes: /link ${code}\nI'll take whoever sends it to be you.`,
  },
  linked: {
    technical: ({ identity, other }) =>
      `Linked: ${identity} and ${other} are one person. Undo it with /link off.`,
    plain: () => 'I now know both accounts as you.',
  },
  unlinked: {
    technical: () => 'This identity is no longer linked to any other.',
    plain: () => 'This account is no longer linked to any other.',
  },
  not_linked: {
    technical: ({ because }) =>
      because === 'group'
        ? 'Use /link in a direct chat, where nobody else sees the code.'
        : 'That code is wrong, used or too old. Send /link from your other account for a new one.',
    plain: ({ because }) =>
      because === 'group'
        ? 'Please do that in a direct chat, where nobody else sees the code.'
        : 'That code is wrong, used or too old. Please get a new one from your other account.',
  },
  shared: {
    technical: ({ work: { id } }) =>
      `Shared ${id} with everyone here. Take it back with /unshare ${id}`,
    plain: ({ work }) => `Everyone here can now see ${titleOf(work)}.`,
  },
  unshared: {
    technical: ({ id, isEverywhere }) =>
      `${id} is no longer shared ${isEverywhere ? 'anywhere' : 'here'}.`,
    plain: ({ isEverywhere }) => `That is no longer shared ${isEverywhere ? 'anywhere' : 'here'}.`,
  },
  not_shared: {
    technical: ({ because }) =>
      because === 'not_found'
        ? 'You have no commitment with that id. /commitments lists ids, where you asked for the work.'
        : 'Send this in the conversation that should see it.',
    plain: ({ because }) =>
      because === 'not_found'
        ? "I can't tell which of your requests you mean. Send that again with a few words that only it has."
        : 'Send this in the conversation that should see it.',
  },
};
