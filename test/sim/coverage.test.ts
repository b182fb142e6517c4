import { expect, test } from 'vitest';
import { simulate } from '../../src/sim/index.ts';
import { FAULTS } from '../../src/sim/world/faults.ts';
import { UNREACHABLE } from '../../src/sim/world/unreachable.ts';

const RUNS = 300;
const LEAST_SHARE = 0.95;

test('the seeded runs break no guarantee, and reach every state and 95% of the transitions', async () => {
  const { failure, coverage, faults } = await simulate({ seed: 1, runs: RUNS, days: 0.01 });
  const { states, transitions } = coverage;

  expect(failure, JSON.stringify(failure?.replay, null, 2)).toBeNull();
  expect(states.missed).toEqual([]);
  expect(
    transitions.reached / transitions.total,
    `missed:\n${transitions.missed.join('\n')}`,
  ).toBeGreaterThanOrEqual(LEAST_SHARE);
  expect(
    [...states.unreachable, ...transitions.unreachable].sort(),
    'what is listed as unreachable is in the chart, and was not reached',
  ).toEqual(Object.keys(UNREACHABLE).sort());

  // A rare fault can be missed by chance, and then gets runs of its own.
  const rare = FAULTS.filter((fault) => !(fault in faults));
  if (rare.length > 0) {
    const more = await simulate({ seed: 1, runs: 20, days: 0.01, faults: rare });
    expect(more.failure).toBeNull();
    Object.assign(faults, more.faults);
  }
  expect(Object.keys(faults)).toEqual(
    expect.arrayContaining([...FAULTS, 'crash', 'restart', 'clock_back', 'clock_forward']),
  );
}, 600_000);
