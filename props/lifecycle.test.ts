/** Drives the real host and `lifecycle/model.ts` with the same commands, and compares them after each. */

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MINUTE } from '../test/support/rig.ts';
import { Agent } from './lifecycle/model.ts';
import { MOVES } from './lifecycle/moves.ts';
import { openSystem } from './lifecycle/system.ts';
import { check, TIMEOUT_MS } from './support/check.ts';

/** Names and keys are used in more than one place, so that a mix-up shows. */
const CONVERSATIONS = { ada: ['red', 'blue'], bo: ['red'], cy: ['red'] };

/** A sub-agent's job that is lost a fifth time is given up, which the model leaves out. */
const MOST_CRASHES = 4;

const anyMove = fc.oneof(
  ...Object.entries(MOVES).map(([name, { weight, options = [undefined] }]) => ({
    weight,
    arbitrary: fc.record({
      name: fc.constant(name),
      which: fc.nat(3),
      option: fc.constantFrom(...options),
    }),
  })),
);

const command = (name, check, act) => ({
  toString: () => name,
  check,
  async run(model, system) {
    model.story.push([name]);
    await act(model, system);
    await system.assertAgreement();
    for (const { commitments } of model.agents.flatMap(({ conversations }) => conversations))
      for (const { status } of commitments) model.reached.add(status);
  },
});

/** Each agent has at most one move, and all are made at once, so that their steps share commits. */
function together(moves) {
  const possible = ({ agents }) =>
    agents.flatMap((agent, index) => {
      const move = moves[index];
      const targets = move ? MOVES[move.name].on(agent) : [];
      return targets.length > 0
        ? [{ ...move, agent, target: targets[move.which % targets.length] }]
        : [];
    });

  return command(
    moves.map((move) => move?.name ?? '-').join(' & '),
    (model) => possible(model).length > 0,
    async (model, system) => {
      const made = possible(model).map(({ agent, name, target, option }) => {
        const place = [agent.id, (target.conversation ?? target).name, target.key];
        model.story.at(-1).push(`  ${place.filter(Boolean).join(' ')}: ${name} ${option ?? ''}`);
        return MOVES[name].run(system, target, option);
      });
      await Promise.all(made);
      await system.rig.settle();
    },
  );
}

const aMinutePasses = command(
  'a minute passes',
  () => true,
  ({ agents }, { rig }) => {
    for (const agent of agents) agent.timePasses(1);
    return rig.advance(MINUTE);
  },
);

const crash = (minutes) =>
  command(
    `a crash of ${minutes} minutes`,
    ({ crashes }) => crashes < MOST_CRASHES,
    (model, system) => {
      model.crashes++;
      for (const agent of model.agents) agent.timePasses(minutes);
      return system.crash(minutes);
    },
  );

const anyCommand = fc.oneof(
  {
    weight: 60,
    arbitrary: fc
      .tuple(...Object.keys(CONVERSATIONS).map(() => fc.option(anyMove, { freq: 20 })))
      .map(together),
  },
  { weight: 4, arbitrary: fc.constant(aMinutePasses) },
  { weight: 1, arbitrary: fc.constantFrom(0, 0, 1, 4).map(crash) },
);

function describe({ message, actual, expected }, story) {
  return [
    `At command ${story.length}, ${message}`,
    `host:  ${JSON.stringify(actual)}`,
    `model: ${JSON.stringify(expected)}`,
    ...story.flat(),
  ].join('\n');
}

test(
  'the host does what the model of pins and commitments says, for several agents at once',
  async () => {
    const reached = new Set();
    const commands = fc.commands([anyCommand], { maxCommands: 300, size: 'max' });
    const property = fc.asyncProperty(commands, async (sequence) => {
      const agents = Object.entries(CONVERSATIONS).map(([id, names]) => new Agent(id, names));
      const real = await openSystem(agents);
      const model = { agents, crashes: 0, reached, story: [] };
      try {
        await fc.asyncModelRun(() => ({ model, real }), sequence);
      } catch (error) {
        throw new Error(describe(error, model.story));
      } finally {
        real.close();
      }
    });
    // Shrinking can be slow, and must end in time to show the smallest failure so far.
    await check(property, 8, { interruptAfterTimeLimit: TIMEOUT_MS, markInterruptAsFailure: true });

    expect([...reached].sort()).toEqual([
      ...['cancelled', 'closed_incomplete', 'completed', 'drafting', 'escalated', 'failed'],
      ...['in_progress', 'open', 'paused', 'verifying'],
      ...['allowance', 'attestation', 'deadline', 'external'].map((wait) => `waiting on ${wait}`),
    ]);
  },
  2 * TIMEOUT_MS,
);
