import { type Refusal, refuse } from '../../kernel/refusal.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import type { CallContext } from '../protocols/call.ts';

/** Why a write for these commitments may not start now, if it may not. */
export function writeRefusal(
  reader: AgentReader,
  conversation: string,
  commitments: readonly string[],
): Refusal | undefined {
  const live = commitments.flatMap((id) => {
    const commitment = reader.peek('commitment', id);
    return commitment?.matches('active') ? [commitment.context] : [];
  });

  const blocked = live.find(({ calls }) => Object.values(calls).includes('uncertain_write'));
  if (blocked) {
    return refuse(
      'result_unknown',
      `An earlier write for ${blocked.key} has an unknown result, and a person has been asked about it. ` +
        'Write nothing more; end your turn and you will be woken.',
    );
  }
  if (live.length > 0 || !reader.settings.commitments) return undefined;

  const open = reader.get('commitments', { conversation, closedAt: null });
  const orResume = open ? `, or resume_commitment if this is part of ${open.key}` : '';
  return refuse(
    'commitment_required',
    `This turn owns no commitment, so it may only read. Call commit${orResume}, then try again.`,
  );
}

export const APPROVAL_PENDING = refuse(
  'approval_pending',
  'The host holds this call for an approver, and will run it once if they accept. Do not repeat it. ' +
    'End your turn; you will be told the result.',
);

/** What a held call reserves, so that the same one is not held twice. */
export function approvalReserve({ origin, fingerprint }: CallContext): string {
  return `approval:${origin}:${fingerprint}`;
}

export function isAlreadyHeld(reader: AgentReader, call: CallContext): boolean {
  return (
    reader.get('receipts', { agent: reader.agent, reserves: approvalReserve(call) }) !== undefined
  );
}
