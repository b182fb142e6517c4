/** An offer is a commitment in its `proposed` state. Nothing is done or spent on it until assent. */

import { proposeCommitment } from '../../core/commitment/admission.ts';
import { hasArrived } from '../../core/conversation/plain-answers.ts';
import type { CommitmentRow } from '../../core/protocols/rows.ts';
import { nameWork, notify } from '../../core/tables/notices.ts';
import { canonical } from '../../kernel/json.ts';
import { isRefusal } from '../../kernel/refusal.ts';
import { must, type Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { requestOf } from '../../pins/stored.ts';
import { CAPTURE } from './limits.ts';
import type { IntakeContext, Job } from './protocol.ts';
import { capturedMessage } from './stored.ts';

/** Nobody can assent to an offer that never reached them. */
function wasDelivered(reads: Reads, { id, conversation, ordinal: after }: CommitmentRow): boolean {
  return reads
    .find('messages', { conversation, role: 'notice', commitment: id }, { after })
    .some((notice) => hasArrived(reads, notice));
}

export function deliveredOffers(reads: Reads, conversation: string, requester: string): string[] {
  return reads
    .find('commitments', { conversation, closedAt: null, status: 'proposed', requester })
    .filter((offer) => wasDelivered(reads, offer))
    .map(({ id }) => id);
}

export function declineOffer(tx: AgentTransaction, id: string, by: string): void {
  if (tx.get('commitments', { id })?.status !== 'proposed') return;
  tx.send('commitment', id, { type: 'cancelled', by, reason: 'declined the offer', quiet: true });
}

/** What was promised, and with which permissions: tools run under their message's context. */
function contractOf(reads: Reads, conversation: string, message: string, summary: string): string {
  const context = reads.get('messages', { conversation, role: 'user', id: message })?.extra
    ?.context;
  const words = summary.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return canonical([words, context ?? null]);
}

export function makeOffer(tx: AgentTransaction, intake: IntakeContext, job: Job): void {
  const { conversation, sender, ordinal } = intake;
  const reply = capturedMessage(tx, intake);
  const message = tx.peek('turn', reply.id)?.context.message ?? '';
  const contract = contractOf(tx, conversation, message, job.summary);

  const open = tx.find('commitments', { conversation, closedAt: null, requester: sender });
  const same = open.find(({ id }) => {
    const origin = tx.peek('commitment', id)?.context.message ?? '';
    return contractOf(tx, conversation, origin, requestOf(tx, id).description) === contract;
  });
  if (same && same.status !== 'proposed') return;
  if (!same && open.filter(({ status }) => status === 'proposed').length >= CAPTURE.offers) return;

  const asked = tx.get('messages', { conversation, role: 'user', id: message })?.text;
  const offer =
    same ??
    proposeCommitment(tx, {
      key: job.key,
      conversation,
      origin: conversation,
      sender,
      message,
      deadline: job.deadline ?? undefined,
      request: {
        description: job.summary,
        words: [...(asked ? [asked] : []), `Yes to this offer: ${job.summary}`],
        heard: ordinal,
      },
    });
  if (isRefusal(offer)) return;

  const row = must(tx.get('commitments', { id: offer.id }), 'The offer');
  notify(tx, conversation, {
    id: `${offer.id}:offer:${ordinal}`,
    notice: { kind: 'offer', work: nameWork(tx, row), promise: job.summary },
    commitment: offer.id,
    premise: { table: 'commitments', id: offer.id, status: 'proposed' },
  });
}
