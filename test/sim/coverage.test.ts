import { expect, test } from 'vitest';
import { SCALE } from '../../props/support/check.ts';
import { planSchema } from '../../src/sim/plans/plan.ts';
import { play } from '../../src/sim/play.ts';
import { playRuns, reportOn, simulate } from '../../src/sim/simulate.ts';
import { chartCoverage, reachedBy } from '../../src/sim/world/coverage.ts';
import { FAULTS } from '../../src/sim/world/faults.ts';
import { UNREACHABLE } from '../../src/sim/world/unreachable.ts';
import { RARE_PLANS } from './rare-plans.ts';

const RUNS = 100;
const LEAST_SHARE = 0.95;
/** What aims at something rare throws dice too, so it may have to be played more than once. */
const SEEDS = 12;

test(
  'the seeded runs break no guarantee, and reach every state and 95% of the transitions',
  async () => {
    const options = { seed: 1, runs: RUNS * SCALE, days: 0.01 };
    const reached = new Set();
    async function* noted(results) {
      for await (const result of results) {
        for (const name of result.reached) reached.add(name);
        yield result;
      }
    }
    const { failure, faults } = await reportOn(options, noted(playRuns(options)));
    expect(failure, JSON.stringify(failure?.replay, null, 2)).toBeNull();

    for (const [transition, plan] of Object.entries(RARE_PLANS)) {
      for (let seed = 1; seed <= SEEDS && !reached.has(transition); seed++) {
        const { violation, microsteps } = await play(planSchema.parse({ ...plan, seed }));
        expect(violation, `seed ${seed} of the plan for ${transition}`).toBeUndefined();
        for (const name of reachedBy(microsteps)) reached.add(name);
      }
    }

    const { states, transitions } = chartCoverage(reached);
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
    for (const fault of FAULTS) {
      for (let seed = 1; seed <= SEEDS && !(fault in faults); seed++) {
        const cast = { agent: ['writing'], writer: ['exact'], verifier: ['sound'] };
        const more = await simulate({ seed, runs: 2, days: 0.01, cast, faults: [fault] });
        expect(more.failure).toBeNull();
        Object.assign(faults, more.faults);
      }
    }
    expect(Object.keys(faults)).toEqual(
      expect.arrayContaining([...FAULTS, 'crash', 'restart', 'clock_back', 'clock_forward']),
    );
  },
  600_000 * SCALE,
);
