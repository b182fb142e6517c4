import type { AgentReader } from '../../kernel/transaction.ts';
import { waitReasonOf } from '../protocols/commitment-status.ts';
import { waitFor } from '../protocols/waits.ts';

/** The commitment whose question this person answers: the one replied to, else the latest to ask. */
export function questionFor(
  reader: AgentReader,
  conversation: string,
  from: string,
  replyTo: string | undefined,
): string | null {
  const asked = reader
    .find('commitments', { conversation, closedAt: null, status: 'waiting', requester: from })
    .filter(({ id }) => {
      const commitment = reader.peek('commitment', id);
      const reason = commitment && waitReasonOf(commitment);
      return waitFor(reason)?.endedBy === 'answer';
    })
    .filter(({ id }) => !reader.get('inbox', { conversation, answers: id }))
    .map(({ id, version }) => ({
      id,
      ordinal: reader.get('history', { commitment: id, version })?.ordinal ?? 0,
    }));
  const repliedTo =
    replyTo && reader.get('messages', { conversation, role: 'notice', id: replyTo })?.commitment;
  if (repliedTo) return asked.some(({ id }) => id === repliedTo) ? repliedTo : null;
  return asked.sort((a, b) => a.ordinal - b.ordinal).at(-1)?.id ?? null;
}
