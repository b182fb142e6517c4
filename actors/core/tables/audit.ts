/** The audit trail: what people decided, and why. An entry is committed together with its decision. */

import type { Json } from '../../kernel/json.ts';
import { rowsOf, type Sliced } from '../../kernel/slices.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { CommitmentRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    audit: Table<AuditRow, typeof OWNER>;
  }
}

export interface AuditRow {
  /** `HOST` for a decision about the whole host. */
  agent: string;
  ordinal: number;
  at: number;
  /** The kind of thing and what was done to it, as in `call.approved`. */
  action: `${string}.${string}`;
  by: string;
  reason: string | null;
  /** The id or name of the thing. It outlasts erasure, so it holds nobody's words. */
  subject: string | null;
  /** The conversation whose erasure takes `reason` and `details` with it. */
  origin: string | null;
  /** Where the reason was typed, if in another conversation. Erasing that takes the reason too. */
  saidIn: string | null;
  commitments: string[];
  details: Record<string, Json> | null;
}

export type About = Partial<Pick<AuditRow, 'subject' | 'origin' | 'saidIn' | 'commitments'>>;

export interface AuditEntry extends About, Pick<AuditRow, 'action' | 'by'> {
  reason?: string | undefined;
  /** What was chosen, as far as it is JSON. */
  details?: object;
}

export function audit(tx: AgentTransaction, entry: AuditEntry): void {
  const details = JSON.stringify(entry.details ?? {});
  tx.table('audit', OWNER).put({
    ordinal: tx.nextOrdinal(),
    at: tx.now,
    action: entry.action,
    by: entry.by,
    reason: entry.reason ?? null,
    subject: entry.subject ?? null,
    origin: entry.origin ?? null,
    saidIn: entry.saidIn === entry.origin ? null : (entry.saidIn ?? null),
    commitments: entry.commitments ?? [],
    details: details === '{}' ? null : JSON.parse(details),
  });
}

export function aboutCommitment({ id, origin }: Pick<CommitmentRow, 'id' | 'origin'>): About {
  return { subject: id, origin, commitments: [id] };
}

export function aboutCall(
  reader: AgentReader,
  id: string,
  details: object = {},
): About & Pick<AuditEntry, 'details'> {
  const receipt = reader.get('receipts', { id });
  const served = receipt ? reader.find('commitment_turns', { turn: receipt.turn }) : [];
  return {
    subject: id,
    origin: receipt?.origin,
    commitments: served.map(({ commitment }) => commitment),
    details: { tool: receipt?.tool, ...details },
  };
}

/** The decisions about a commitment's tool calls, oldest first. */
export function auditOfCalls(
  reader: AgentReader,
  { id, origin, ordinal }: CommitmentRow,
): AuditRow[] {
  return reader
    .find('audit', { origin }, { after: ordinal })
    .filter(({ action, commitments }) => action.startsWith('call.') && commitments.includes(id));
}

/** Reasons and details may quote what is erased. Who decided what, and when, stays. */
export function eraseAudit(
  tx: AgentTransaction,
  where: { ordinal: number } | { subject: string },
): void {
  tx.table('audit', OWNER).patch(where, { reason: null, details: null });
}

/** For the decisions that were given in a conversation, about work of another. */
export function eraseReasonsSaidIn(tx: AgentTransaction, saidIn: string): void {
  tx.table('audit', OWNER).patch({ saidIn }, { reason: null });
}

/** For retention. An open commitment's history draws on its entries, so those stay. */
export function* expireAudit(tx: AgentTransaction, cutoff: number): Sliced {
  for (const { ordinal, at, commitments } of rowsOf(tx, 'audit', { agent: tx.agent }, 'ordinal')) {
    if (at >= cutoff) return;
    if (!commitments.some((id) => tx.get('commitments', { id, closedAt: null })))
      tx.table('audit', OWNER).remove({ ordinal });
    yield;
  }
}
