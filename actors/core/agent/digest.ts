/** The digest: what an agent is stuck on, made from the record and without a model. */

import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import type { CommitmentStatus } from '../protocols/commitment.ts';
import { waitReasonOf } from '../protocols/commitment-status.ts';
import type { CommitmentRow } from '../protocols/rows.ts';
import { maySee } from '../tables/audience.ts';
import { startConversation } from '../tables/conversations.ts';
import { notify } from '../tables/notices.ts';

const LINES = 30;

function isStuck({ status }: { status: CommitmentStatus }): boolean {
  return status === 'waiting' || status === 'escalated';
}

function openWork(tx: AgentTransaction): CommitmentRow[] {
  return tx
    .find('commitments', { agent: tx.agent, closedAt: null })
    .filter(({ status }) => status !== 'proposed');
}

/** Tells the agent's chart how things stand. Without a digest to send, it need not know. */
export function watchBacklog(tx: AgentTransaction): void {
  const { agent, settings } = tx;
  if (!settings.digest) return;

  const open = openWork(tx);
  if (open.some(isStuck)) tx.send('agent', agent, { type: 'attention.needed' });
  if (open.length >= settings.digest.openAlert) tx.send('agent', agent, { type: 'load.high' });
  // Well below the mark, so that hovering around it does not send one alert after another.
  if (open.length <= settings.digest.openAlert / 2) tx.send('agent', agent, { type: 'load.eased' });
}

export const noticeBacklog = hostAction<'agent'>(watchBacklog);

export const sendDigest = hostAction<'agent', 'daily' | 'load'>((tx, _, occasion) => {
  const { agent, settings, now } = tx;
  const open = openWork(tx);
  const stuck = open.filter(isStuck);
  if (!settings.digest || (occasion === 'daily' && stuck.length === 0)) {
    return tx.send('agent', agent, { type: 'attention.over' });
  }

  const { conversation: name, audience, connector } = settings.digest;
  const [from = 'operator'] = audience;
  const { id: conversation } =
    tx.get('conversations', { agent, name }) ??
    startConversation(tx, { conversation: name, from, audience, connector });

  // A key is made of the requester's words, so it is shown only to those who could see them.
  const items = stuck.slice(0, LINES).map(({ id, key, origin, status, createdAt }) => {
    const commitment = tx.peek('commitment', id);
    const waitingFor = (commitment && waitReasonOf(commitment)) ?? null;
    return {
      id,
      key: maySee(tx, conversation, origin) ? key : null,
      status,
      waitingFor,
      createdAt,
    };
  });

  notify(tx, conversation, {
    id: `digest:${occasion}:${now}:${tx.nextOrdinal()}`,
    notice: { kind: 'digest', agent, open: open.length, stuck: stuck.length, items },
    extra: tx.voiceFunction && { names: items.filter(({ key }) => key).map(({ id }) => id) },
    news: false,
  });
});
