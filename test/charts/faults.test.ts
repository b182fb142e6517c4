import { expect, test } from 'vitest';
import { machines } from '../../src/machines.ts';

const within = (node) => [node, ...Object.values(node.states).flatMap(within)];
const takesFault = (node) => !!node && (node.transitions.has('fault') || takesFault(node.parent));

test('every state that waits for a timer takes the fault that could use it up', () => {
  const waiting = Object.values(machines)
    .flatMap(({ root }) => within(root))
    .filter(({ after }) => after.length > 0);

  expect(waiting.length).toBeGreaterThan(15);
  expect(waiting.filter((node) => !takesFault(node)).map(({ id }) => id)).toEqual([]);
});
