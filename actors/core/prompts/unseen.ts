/** What a verifier's brief left out of the work itself, and the verifier has not been given since. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { TurnContext } from '../protocols/turn.ts';

/** Characters of the diff, or of the record's entry with that number. */
export interface Span {
  of: 'diff' | number;
  from: number;
  to: number;
}

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** `givenAt` is the model call in answer to which some of it was last handed over. */
    unseen: { spans: Span[]; givenAt?: number };
  }
}

export function lengthOf(spans: readonly Span[]): number {
  return spans.reduce((sum, { from, to }) => sum + to - from, 0);
}

export function firstOf(spans: readonly Span[], characters: number): Span[] {
  let left = characters;
  return spans.flatMap(({ of, from, to }) => {
    const taken = Math.min(to - from, left);
    left -= taken;
    return taken > 0 ? { of, from, to: from + taken } : [];
  });
}

function without(span: Span, given: Span): Span[] {
  if (span.of !== given.of) return [span];
  return [
    { ...span, to: Math.min(span.to, given.from) },
    { ...span, from: Math.max(span.from, given.to) },
  ].filter(({ from, to }) => from < to);
}

export function markGiven(tx: AgentTransaction, turn: TurnContext, given: readonly Span[]): void {
  const before = readDocument(tx, turn.id, 'unseen')?.spans ?? [];
  const spans = given.reduce((left, one) => left.flatMap((span) => without(span, one)), before);
  if (lengthOf(spans) < lengthOf(before))
    writeDocument(tx, turn, 'unseen', { spans, givenAt: turn.calls });
}
