/** Runs properties from one seed, so that a failure can be had again. */

import fc from 'fast-check';
import { expect } from 'vitest';
import { simulate } from '../../src/sim/index.ts';
import { plansIn } from '../../src/sim/plans/generate.ts';
import { mix } from '../../src/sim/world/dice.ts';

function knob(name, fallback) {
  const given = process.env[name];
  if (given === undefined || given === '') return fallback;
  if (/^[1-9]\d{0,8}$/.test(given)) return Number(given);
  throw new Error(`${name}: must be a positive whole number, not "${given}".`);
}

const SEED = knob('PINHOLD_SEED', 1);
/** Multiplies every property's number of runs. */
export const SCALE = knob('PINHOLD_RUNS', 1);

export const TIMEOUT_MS = 120_000 * SCALE;

/** A rare situation can be missed by chance, so a property may go on for this many rounds in all. */
const ROUNDS = 8;
/** One burst of people, with no idle days after it. */
const DAYS = 0.01;

export function check(property, runs = 300, options = {}) {
  return fc.assert(property, {
    seed: SEED,
    numRuns: runs * SCALE,
    includeErrorInReport: true,
    ...options,
  });
}

/** `fc.property`'s arguments, checked. */
export const holds = (...args) => check(fc.property(...args));
export const one = fc.constantFrom;
export const anyText = fc.string({ unit: 'binary' });

/**
 * Plays rounds, each of which gives the situations that it met, until all of `reaches` have been
 * met: a property that never met a crash says nothing of one.
 */
async function untilReached(reaches, playRound) {
  const missed = new Set(reaches);
  for (let round = 0; round < ROUNDS && missed.size > 0; round++)
    for (const situation of await playRound(SEED + round * 1_000_003)) missed.delete(situation);
  expect([...missed], 'situations that no run reached').toEqual([]);
}

/** Holds the host to one guarantee, with the characters and faults that bear on it most. */
export function checkGuarantee(guarantee, { runs, reaches, ...space }) {
  return untilReached(reaches, async (seed) => {
    const options = { ...space, seed, runs: runs * SCALE, days: DAYS, guarantees: [guarantee] };
    const { failure, situations, faults } = await simulate(options);
    if (failure) expect.fail(`${failure.message}\n${JSON.stringify(failure.replay, null, 2)}`);
    return Object.keys({ ...situations, ...faults });
  });
}

/** Gives `judge` generated plans to play. It gives back the situations that it met. */
export function checkPlans({ runs, reaches, ...space }, judge) {
  const planFor = plansIn({ ...space, days: DAYS, drawsLimits: true });
  return untilReached(reaches, async (seed) => {
    const met = [];
    for (let run = 0; run < runs * SCALE; run++)
      met.push(...(await judge(planFor(mix(seed, `run ${run}`)))));
    return met;
  });
}

export const situationsIn = ({ counts }) => Object.keys({ ...counts.situations, ...counts.faults });
