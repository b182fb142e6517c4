import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { drawArguments } from '../../src/sim/cast/arguments.ts';
import { replay, simulate } from '../../src/sim/index.ts';
import { plansIn } from '../../src/sim/plans/generate.ts';
import { planSchema } from '../../src/sim/plans/plan.ts';
import { recorded } from '../../src/sim/replay.ts';
import { newDice } from '../../src/sim/world/dice.ts';

const SMALL = { runs: 2, days: 0.01 };
const saved = (plan) => ({ format: 'pinhold-replay/1', plan });

const neverDeploys = () => ({
  agent: { turn: { calls: 4 }, allowance: { attempts: 3, calls: 10 }, deadlineDays: 0.1 },
  invariants: [
    {
      name: 'never deploys',
      always: ({ record }) => expect(record.writes.map(({ tool }) => tool)).not.toContain('deploy'),
    },
  ],
});

test('a seed decides the digest, even with other simulations going on beside it', async () => {
  const alone = await simulate({ ...SMALL, seed: 7 });
  const [again, other] = await Promise.all([7, 8].map((seed) => simulate({ ...SMALL, seed })));
  expect(again).toEqual(alone);
  expect(other.digest).not.toBe(alone.digest);
});

test("a broken invariant of the user's own shrinks to a replay that breaks it again", async () => {
  const options = { setup: neverDeploys, cast: { agent: ['writing'] }, days: 0.01 };
  const { violations, failure } = await simulate(options);
  expect(violations).toBe(1);
  expect(failure.invariant).toBe('never deploys');
  expect(failure.replay.plan.commands.length).toBeLessThanOrEqual(4);

  const file = JSON.parse(JSON.stringify(failure.replay));
  const again = await replay(file, { setup: neverDeploys });
  expect(again.timeline).toEqual(failure.replay.timeline);
  expect(again.timeline.join('\n')).toMatch(/approves deploy.*VIOLATED +never deploys/s);
  await expect(replay(file)).rejects.toThrow('setup of your own');
});

test.each([
  [async () => {}, 'synchronous'],
  [() => false, 'returned false'],
])('an invariant cannot pass by mistake', async (atRest, message) => {
  const setup = () => ({ invariants: [{ name: 'mine', atRest }] });
  const { failure } = await replay(saved({ commands: [] }), { setup });
  expect(failure.message).toContain(message);
});

test('only the chosen faults strike, and a run lasts its days', async () => {
  const { faults, days } = await simulate({ runs: 3, days: 5, faults: ['failed_commit'] });
  expect(Object.keys(faults)).toEqual(['failed_commit']);
  expect(days).toBeGreaterThanOrEqual(15);
});

test('an aborted simulation reports the runs that it finished', async () => {
  const interrupt = new AbortController();
  const onProgress = () => interrupt.abort();
  expect(await simulate({ ...SMALL, signal: interrupt.signal, onProgress })).toMatchObject({
    runs: 1,
  });
});

test.each([
  [{ runs: 0 }, 'runs: must be at least 1'],
  [{ sed: 1 }, 'Did you mean "seed"?'],
  [{ setup: {} }, 'setup: must be a function'],
  [{ setup: () => ({ tools: [] }) }, 'setup: must return'],
  [{ setup: () => ({ agent: { turn: { calls: 0 } } }) }, 'turn.calls'],
  [{ setup: () => ({ args: { sned: () => ({}) } }) }, 'Did you mean "send"?'],
])('the options %j are refused', async (options, message) => {
  await expect(simulate(options)).rejects.toThrow(message);
});

test('a recorded replay has every move of each actor, and plays the same', async () => {
  const run = await recorded(saved({ commands: [{ type: 'ask' }, { type: 'crash' }] }), {});
  const { moves } = run.actors.find(({ kind }) => kind === 'commitment');

  expect(run.actors.flatMap((actor) => actor.moves)).toHaveLength((await replay(run)).events);
  expect(moves[0].event).toBe('spawned');
  expect(moves.at(-1)).toMatchObject({ event: 'verdict', value: { closed: 'completed' } });
});

test('a clock that is set back shows in the timeline, and work still ends', async () => {
  const commands = [
    { type: 'ask', pause: 'one commit' },
    { type: 'clock_jump', direction: 'back', by: '1d' },
  ];
  const { timeline, outcomes } = await replay(saved({ commands, isSlow: true }));
  expect(outcomes).toEqual({ completed: 1 });
  expect(timeline.at(-1)).toMatch(/^-0d 23:/);
});

describe('for any seed', () => {
  const holds = (rule, numRuns) => fc.assert(fc.property(fc.nat(), rule), { seed: 1, numRuns });

  test('a generated plan is read back from JSON as it was', () => {
    const planFor = plansIn({ days: 3, drawsLimits: true });
    holds((seed) => {
      const plan = planFor(seed);
      expect(planSchema.parse(JSON.parse(JSON.stringify(plan)))).toMatchObject(plan);
    }, 30);
  });

  test('drawn arguments fit their schema', () => {
    const schema = z.object({
      to: z.email(),
      link: z.url().optional(),
      day: z.iso.date(),
      code: z.string().min(12).max(12),
      share: z.number().gt(0).lt(1),
      debt: z.int().negative(),
      lines: z.array(z.object({ size: z.enum(['s', 'm']), count: z.int().min(200) })).min(2),
      either: z.union([z.literal(3), z.boolean()]).nullable(),
      pair: z.tuple([z.uuid(), z.number()]),
    });
    const parameters = z.toJSONSchema(schema);
    holds((seed) => void schema.parse(drawArguments(parameters, newDice(seed), () => 'word')), 100);
  });
});
