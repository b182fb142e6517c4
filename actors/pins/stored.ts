/** What a commitment's pin is made from: its request, its card's versions and its verdicts. */

import { type Holder, readDocument, writeDocument } from '../kernel/documents.ts';
import type { Reads } from '../kernel/tables.ts';
import { must } from '../kernel/tables.ts';
import type { AgentTransaction } from '../kernel/transaction.ts';
import type { Card, Safeguards } from './cards.ts';
import type { Objection, Verdict } from './verdicts.ts';

export interface Request extends Safeguards {
  description: string;
  /** The requester's own words, which the agent cannot change. */
  words: string[];
  /** The ordinal of the last message among `words`; later ones are follow-ups. */
  heard: number;
  /** It has a baseline even if nothing guards it. */
  trackChanges?: true;
}

/** What made one version of a card into the next. */
export interface Amendment {
  ordinal: number;
  at: number;
  by: string;
  change: string;
  /** The requester's words that it rests on, or else an operator's reason and the criterion. */
  words: string[];
  reason: string | null;
  criterion?: string;
  replaced: Card;
}

export interface VerdictRow extends Verdict {
  agent: string;
  commitment: string;
  ordinal: number;
  at: number;
  attempt: number;
  verification: string;
}

const OWNER = Symbol();

declare module '../kernel/tables.ts' {
  interface Tables {
    verdicts: Table<VerdictRow, typeof OWNER>;
  }
}

declare module '../kernel/documents.ts' {
  interface Documents {
    request: Document<Request, typeof OWNER>;
    card: Document<Card, typeof OWNER>;
    amendments: Document<Amendment[], typeof OWNER>;
  }
}

export function requestOf(reads: Reads, commitment: string): Request {
  return must(readDocument(reads, commitment, 'request'), `The request of ${commitment}`);
}

export function cardOf(reads: Reads, commitment: string): Card {
  return must(readDocument(reads, commitment, 'card'), `The card of ${commitment}`);
}

export function amendmentsOf(reads: Reads, commitment: string): Amendment[] {
  return readDocument(reads, commitment, 'amendments') ?? [];
}

/** Neither can be written over: a card changes through `replaceCard`, which puts that on record. */
export function recordRequest(tx: AgentTransaction, commitment: Holder, request: Request): void {
  assertFirst(tx, commitment, 'request');
  writeDocument(tx, OWNER, commitment, 'request', request);
}

export function recordFirstCard(tx: AgentTransaction, commitment: Holder, card: Card): void {
  assertFirst(tx, commitment, 'card');
  writeDocument(tx, OWNER, commitment, 'card', card);
}

function assertFirst(reads: Reads, { id }: Holder, kind: 'request' | 'card'): void {
  if (readDocument(reads, id, kind)) throw new Error(`${id} already has a ${kind}`);
}

/** `heard` is the ordinal of the last of them. */
export function addToRequest(
  tx: AgentTransaction,
  commitment: Holder,
  later: string[],
  heard: number,
): void {
  const request = requestOf(tx, commitment.id);
  const words = [...request.words, ...later];
  writeDocument(tx, OWNER, commitment, 'request', { ...request, words, heard });
}

/** For erasure and retention: all that is left of a closed commitment's request is a title. */
export function blankRequest(tx: AgentTransaction, commitment: Holder, description: string): void {
  const blank = { description, words: [], heard: 0, checks: [], protect: [] };
  writeDocument(tx, OWNER, commitment, 'request', blank);
}

export function replaceCard(
  tx: AgentTransaction,
  commitment: Holder,
  card: Card,
  cause: Omit<Amendment, 'ordinal' | 'at' | 'replaced'>,
): void {
  const { id } = commitment;
  const amendment = { ...cause, ordinal: tx.nextOrdinal(), at: tx.now, replaced: cardOf(tx, id) };
  writeDocument(tx, OWNER, commitment, 'amendments', [...amendmentsOf(tx, id), amendment]);
  writeDocument(tx, OWNER, commitment, 'card', card);
}

/** The latest verdict on the present version of the card that was current when it came. */
export function lastVerdictOf(reads: Reads, commitment: string): VerdictRow | undefined {
  const range = {
    after: amendmentsOf(reads, commitment).at(-1)?.ordinal,
    newestFirst: true,
    limit: 1,
  };
  return reads.find('verdicts', { commitment, current: true }, range)[0];
}

export function addVerdict(
  tx: AgentTransaction,
  verdict: Omit<VerdictRow, 'agent' | 'ordinal' | 'at'>,
): void {
  tx.table('verdicts', OWNER).put({ ordinal: tx.nextOrdinal(), at: tx.now, ...verdict });
}

export function eraseVerdicts(tx: AgentTransaction, commitment: string): void {
  tx.table('verdicts', OWNER).remove({ commitment });
}

/** Only a verifier lifts an objection, so a verdict that none had a part in says nothing of them. */
export function standingObjections(reads: Reads, commitment: string): Objection[] {
  const last = reads
    .find('verdicts', { commitment })
    .findLast(
      ({ findings, objections }) =>
        objections.length > 0 || findings.some(({ by }) => by.endsWith('verifier')),
    );
  return last?.objections ?? [];
}
