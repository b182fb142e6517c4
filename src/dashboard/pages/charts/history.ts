/** An actor's moves, read once and from then on only as far back as is new. */

/** A longer history is shown from about this far back. */
export const MOST_MOVES = 2_000;

/** Newest first. `next` is the earliest step that the page covers, and the page may be empty. */
type ReadPage<Move> = (after?: string) => Promise<{ items: Move[]; next: string | null }>;

/** Gives a function that brings the history up to date. Oldest first, and with no gap. */
export function historyOf<Move extends { step: number }>(
  readPage: ReadPage<Move>,
): () => Promise<Move[]> {
  let known: Move[] = [];
  /** Where the last read's first page ended, so that an idle actor's past is searched only once. */
  let searched = 0;

  return async () => {
    const newest = known.at(-1)?.step ?? 0;
    const first = await readPage();
    const fresh: Move[] = [];

    for (let { items, next } = first; ; { items, next } = await readPage(next)) {
      fresh.push(...items.filter(({ step }) => step > newest));
      if (next === null || Number(next) <= Math.max(newest, searched)) break;
      if (fresh.length < MOST_MOVES) continue;
      known = [];
      break;
    }

    searched = Number(first.next);
    known = [...known, ...fresh.reverse()];
    return known;
  };
}
