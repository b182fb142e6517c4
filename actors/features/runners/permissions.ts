/** A runner's request for permission is a held call. Its receipt records the permission, not what was done. */

import type { Notice } from '../../core/protocols/notices.ts';
import type { ReceiptRow } from '../../core/protocols/rows.ts';
import type { TurnContext } from '../../core/protocols/turn.ts';
import { dropUnread } from '../../core/tables/inbox.ts';
import { readDocument, writeDocument } from '../../kernel/documents.ts';
import { canonical, type Json } from '../../kernel/json.ts';
import { HOUR_MS } from '../../kernel/limits.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';

export const PERMISSION = 'runner_permission';

/** How far back to look for a decision that the runner has not heard. */
const RECENT_CALLS = 100;

/** In the runner's own words. */
export type PermissionRequest = { kind: string; title: string; input: Json };

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** Owned by a permission's receipt, once the runner has had the answer. */
    permission_answered: Document<true, typeof OWNER>;
  }
}

/** The held requests of a conversation that bear on a turn or on some commitments. */
export function heldPermissions(
  reader: AgentReader,
  origin: string,
  { id, owns }: { id: string | null; owns: readonly string[] },
): ReceiptRow[] {
  if (!reader.handoff) return [];
  return reader
    .find('receipts', { agent: reader.agent, origin, status: 'held' })
    .filter((receipt) => {
      const commitments = reader.peek('call', receipt.id)?.context.commitments ?? [];
      const isOurs = receipt.turn === id || commitments.some((one) => owns.includes(one));
      return receipt.tool === PERMISSION && isOurs;
    });
}

export function permissionAwaited(
  ...about: Parameters<typeof heldPermissions>
): Notice | undefined {
  const [held] = heldPermissions(...about);
  if (!held) return undefined;
  const { kind, title } = held.args as PermissionRequest;
  return { kind: 'awaiting_permission', call: held.id, title, action: kind };
}

/** The receipt of this very request, if it was made for this work before and never answered. */
export function unansweredRequest(
  reader: AgentReader,
  { origin, sender, owns }: TurnContext,
  request: PermissionRequest,
): string | undefined {
  const resets = reader.peek('conversation', origin)?.context.resets;
  return reader
    .find('receipts', { origin }, { newestFirst: true, limit: RECENT_CALLS })
    .find(({ id, tool, args, status, decidedBy, at }) => {
      if (tool !== PERMISSION || canonical(args) !== canonical(request)) return false;
      const call = reader.peek('call', id)?.context;
      return (
        (status === 'held' || decidedBy !== null) &&
        call?.sender === sender &&
        call.resets === resets &&
        call.commitments.every((commitment) => owns.includes(commitment)) &&
        reader.now < at + call.approvalHours * HOUR_MS &&
        !readDocument(reader, id, 'permission_answered')
      );
    })?.id;
}

/** Uses the decision up, and gives it. The runner then needs no news of it. */
export function answer(tx: AgentTransaction, turn: TurnContext, id: string): boolean {
  writeDocument(tx, OWNER, { id, origin: turn.origin }, 'permission_answered', true);
  const news = `Your call ${PERMISSION} `;
  dropUnread(tx, turn.conversation, ({ sender, body }) => sender === null && body.startsWith(news));
  return tx.get('receipts', { id })?.status === 'succeeded';
}
