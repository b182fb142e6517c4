/** What a verifier's brief left out of the work itself, and the verifier has not been given since. */

import { type Holder, readDocument, writeDocument } from '../../kernel/documents.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Stretch, TranscriptRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { unanswered } from '../tables/transcript.ts';

/** Characters of the diff, or of the record's entry with that number. */
export interface Span {
  of: 'diff' | number;
  from: number;
  to: number;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /**
     * `givenAt` is the model call in answer to which some of it was last handed over, and `before` is
     * what was unseen until then.
     */
    unseen: Document<{ spans: Span[]; givenAt?: number; before?: Span[] }, typeof OWNER>;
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

export function markUnseen(tx: AgentTransaction, verifier: Holder, spans: Span[]): void {
  if (spans.length > 0) writeDocument(tx, OWNER, verifier, 'unseen', { spans });
}

export function markGiven(tx: AgentTransaction, turn: TurnContext, given: readonly Span[]): void {
  const unseen = readDocument(tx, turn.id, 'unseen');
  if (!unseen) return;
  const spans = given.reduce(
    (left, one) => left.flatMap((span) => without(span, one)),
    unseen.spans,
  );
  const before = unseen.givenAt === turn.calls ? unseen.before : unseen.spans;
  if (lengthOf(spans) < lengthOf(unseen.spans))
    writeDocument(tx, OWNER, turn, 'unseen', { spans, givenAt: turn.calls, before });
}

/** For a call that began a new stretch: a page that this shortened on its way was not seen after all. */
export function takeBackShortened(tx: AgentTransaction, turn: TurnContext, stretch: Stretch): void {
  const { givenAt, before } = readDocument(tx, turn.id, 'unseen') ?? {};
  if (!before || givenAt !== turn.calls - 1) return;
  const isShortPage = ({ size, entry }: TranscriptRow): boolean =>
    entry.role === 'tool' && !tx.tools.has(entry.name) && size > stretch.entrySize;
  if (unanswered(tx, turn.thread).some(isShortPage)) markUnseen(tx, turn, before);
}
