/**
 * Which of a coding agent's sessions answers for which commitment. MCP calls do not reliably name
 * their session and stop hooks do, so a session claims its work when it first stops.
 */

import { externalSilenceMs } from '../../core/protocols/feature.ts';
import type { CommitmentRow } from '../../core/protocols/rows.ts';
import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import { LIMITS, MINUTE_MS } from '../../kernel/limits.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';

/** A server or a watcher never ends, and must not put the verdict off for ever. */
export const BACKGROUND_MINUTES = 30;

interface Claim {
  /** `null` from the agent's `commit` until its session first stops. */
  session: string | null;
  at: number;
  /** When each of the session's running background tasks was first seen. */
  tasks: Record<string, number>;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    claim: Document<Claim, typeof OWNER>;
    /** A stop hook has told the person that this commitment closed unverified. */
    closure_told: Document<true, typeof OWNER>;
  }
}

/** What a stop hook knows. */
export interface Stop {
  session?: string;
  /** The keys in the session's transcript, if that could be read. */
  mentions?: string[];
  tasks: string[];
}

function isRecent(reader: AgentReader, at: number): boolean {
  return reader.now < at + (externalSilenceMs(reader) ?? 0);
}

function isOwn(reader: AgentReader, { id, key }: CommitmentRow, stop: Stop | undefined): boolean {
  const claim = readDocument(reader, id, 'claim');
  if (stop?.session === undefined || !claim || !isRecent(reader, claim.at)) return true;
  if (claim.session !== null) return claim.session === stop.session;
  return stop.mentions?.includes(key) ?? true;
}

/** The conversation's open work: what this stop answers for, and what other sessions do. */
export function divideWork(
  reader: AgentReader,
  conversation: string,
  stop: Stop | undefined,
): { own: CommitmentRow[]; others: CommitmentRow[] } {
  const open = reader.find('commitments', { conversation, closedAt: null });
  const own = open.filter((row) => isOwn(reader, row, stop));
  return { own, others: open.filter((row) => !own.includes(row)) };
}

/** Keeps it for the session that made the call. Committing again is how another takes it over. */
export function awaitClaim(tx: AgentTransaction, row: CommitmentRow): void {
  writeDocument(tx, OWNER, row, 'claim', { session: null, at: tx.now, tasks: {} });
}

/** Gives whether the session has background tasks that are worth waiting for. */
export function claim(tx: AgentTransaction, own: CommitmentRow[], stop: Stop): boolean {
  const { session } = stop;
  if (session === undefined) return false;

  const firstSeen = own.flatMap((row) => {
    const known = new Map(Object.entries(readDocument(tx, row.id, 'claim')?.tasks ?? {}));
    const tasks = Object.fromEntries(stop.tasks.map((id) => [id, known.get(id) ?? tx.now]));
    writeDocument(tx, OWNER, row, 'claim', { session, at: tx.now, tasks });
    return Object.values(tasks);
  });
  return firstSeen.some((at) => tx.now < at + BACKGROUND_MINUTES * MINUTE_MS);
}

/** The session has ended, so the next one to stop takes its work. */
export function releaseClaims(tx: AgentTransaction, own: CommitmentRow[]): void {
  for (const { id } of own) removeDocument(tx, OWNER, id, 'claim');
}

/** This session's work that lately closed without a pass. Each is given once. */
export function takeUnverified(
  tx: AgentTransaction,
  conversation: string,
  stop: Stop,
): CommitmentRow[] {
  const rows = tx
    .find('commitments', { agent: tx.agent }, { newestFirst: true, limit: LIMITS.pageItems })
    .filter((row) => row.conversation === conversation)
    .filter(({ status, closedAt }) => status !== 'completed' && closedAt && isRecent(tx, closedAt))
    .filter((row) => isOwn(tx, row, stop) && !readDocument(tx, row.id, 'closure_told'));
  for (const row of rows) writeDocument(tx, OWNER, row, 'closure_told', true);
  return rows;
}
