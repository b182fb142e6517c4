import { expect, test } from 'vitest';
import { historyOf, MOST_MOVES } from '../../src/dashboard/pages/charts/history.ts';

const STEPS_PER_PAGE = 100;

/** A journal that is paged as the host's is. In each step the actor either moves or does not. */
function journal() {
  const [moves, asked] = [[], []];
  let last = 0;
  const read = historyOf(async (after) => {
    asked.push(after);
    const before = Number(after ?? last + 1);
    const from = before - STEPS_PER_PAGE;
    const items = moves.filter(({ step }) => step >= from && step < before).reverse();
    return { items, next: from > 1 ? String(from) : null };
  });

  function pass(steps, { isMoving }) {
    for (const end = last + steps; last < end; last++) if (isMoving) moves.push({ step: last + 1 });
  }
  return { moves, asked, read, pass };
}

test('no move is missed, however many pages have filled since the last read', async () => {
  const { moves, read, pass } = journal();
  for (const steps of [3, 250, 1, 100, 0]) {
    pass(steps, { isMoving: true });
    pass(2 * steps, { isMoving: false });
    expect(await read()).toEqual(moves);
  }
});

test("an idle actor's past is searched only once", async () => {
  const { moves, asked, read, pass } = journal();
  pass(1, { isMoving: true });
  pass(1_000, { isMoving: false });
  await read();

  asked.length = 0;
  pass(10, { isMoving: false });
  expect(await read()).toEqual(moves);
  expect(asked).toHaveLength(2);
});

test('after more moves than are shown, the history starts later and has no gap', async () => {
  const { moves, read, pass } = journal();
  pass(5, { isMoving: true });
  await read();
  pass(2 * MOST_MOVES, { isMoving: true });
  expect(await read()).toEqual(moves.slice(-MOST_MOVES));
});
