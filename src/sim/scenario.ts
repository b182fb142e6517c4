/** A run that you write by hand, one step after another. The guarantees are checked all the while. */

import { z } from 'zod';
import type { CommitmentStatus } from '../../actors/core/protocols/commitment.ts';
import type { Operations } from '../../host/operations/index.ts';
import type { Cast } from './cast/characters.ts';
import { checked, setupSchema } from './options.ts';
import { durationSchema, msOf } from './plans/fields.ts';
import { castSchema, planSchema } from './plans/plan.ts';
import { calmDown, openStage } from './play.ts';
import { PLATFORM } from './stage/chat.ts';
import type { InputOf, Stage } from './stage/stage.ts';
import { abridged, timelineLines } from './timeline.ts';
import { FAULTS, type Fault } from './world/faults.ts';
import type { Setup } from './world/subject.ts';
import type { Run } from './world/watcher.ts';
import { AGENT } from './world/world.ts';

export interface ScenarioOptions {
  setup?: Setup;
  /** Default: an honest agent, and a sound writer and verifier. */
  cast?: { [P in keyof Cast]?: Cast[P] | Cast[P][number] };
  seed?: number;
}

export interface Scenario {
  /** By default, `user` says it in `main`, which is on the simulated chat platform. */
  say(
    text: string,
    message?: Partial<Omit<InputOf<'sendMessage'>, 'agent' | 'text'>>,
  ): Promise<void>;
  advance(duration: string): Promise<void>;
  /** Kills the host, and starts another after `down`. */
  crash(down?: string): Promise<void>;
  /** Arms a fault. It lets `skip` chances pass, and then strikes `times` times. */
  inject(fault: Fault, when?: { skip?: number; times?: number; down?: string }): void;
  /** Any operation of the host, such as `approveCall`. A refusal is thrown. */
  operate<N extends keyof Operations>(
    name: N,
    input: InputOf<N>,
  ): Promise<Awaited<ReturnType<Operations[N]>>>;
  expect(expectation: Expectation): void;
  readonly run: Run;
}

/** Its message ends with the timeline of the run so far. */
export class ScenarioFailure extends Error {
  override readonly name: string = 'ScenarioFailure';
}

const optionsSchema = z.strictObject({
  setup: setupSchema.optional(),
  cast: castSchema.optional(),
  seed: z.int().min(0).optional(),
});

const injectionSchema = z.strictObject({
  fault: z.enum(FAULTS),
  skip: z.int().min(0).default(0),
  times: z.int().min(1).max(1_000).default(1),
  down: durationSchema.default('0s'),
});

const expectationSchema = z
  .strictObject({
    /** Of the newest commitment, or of the one with `key`. */
    status: (z.string() as z.ZodType<CommitmentStatus>).optional(),
    key: z.string().optional(),
    /** Something that has reached the people in a conversation, from the agent or the host. */
    told: z.union([z.string(), z.instanceof(RegExp)]).optional(),
    /** How many writes have taken effect, in all. */
    writes: z.int().min(0).optional(),
  })
  .refine(({ status, told, writes }) => (status ?? told ?? writes) !== undefined, {
    error: 'needs status, told or writes',
  });

/** What must be so. Each part that is given is checked. */
export type Expectation = z.output<typeof expectationSchema>;

function unmet({ world }: Stage, { status, key, told, writes }: Expectation): string | undefined {
  const found = world.commitments.findLast(
    (one) => key === undefined || one.key === key || one.key === `commitment:${key}`,
  );
  if (status && found?.status !== status) {
    const truth = found ? `${found.key} is ${found.status}` : 'there is none';
    return `Expected a commitment that is ${status}, but ${truth}.`;
  }

  const fits = ({ text }: { text: string }): boolean =>
    typeof told === 'string' ? text.includes(told) : text.search(told ?? '') >= 0;
  if (told !== undefined && !world.record.sends.some(fits))
    return `Expected people to have been told ${told}, but they were not.`;

  const made = world.record.writes.filter(({ hasFailed }) => !hasFailed).length;
  if (writes !== undefined && made !== writes) return `Expected ${writes} writes, not ${made}.`;
  return undefined;
}

function fail({ world }: Stage, problem: string): never {
  const lines = abridged(timelineLines(world.timeline));
  throw new ScenarioFailure([problem, '', ...lines].join('\n'));
}

function assertNoViolation(stage: Stage): void {
  const { violation } = stage.world;
  if (violation) fail(stage, `${violation.invariant}: ${violation.message}`);
}

function scenarioOn(stage: Stage): Scenario {
  const { world } = stage;
  const lengthOf = (name: string, text: string): number =>
    msOf(checked(durationSchema, text, name));

  async function advance(ms: number): Promise<void> {
    await stage.advance(ms);
    assertNoViolation(stage);
  }

  const operate: Scenario['operate'] = async (name, input) => {
    let outcome: PromiseSettledResult<unknown> | undefined;
    void Promise.allSettled([stage.attempt(name, input)]).then((settled) => {
      [outcome] = settled;
    });
    await advance(0);
    if (!outcome) fail(stage, `${name} got no answer from the host.`);
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value as never;
  };

  return {
    run: world,
    operate,
    advance: async (duration) => advance(lengthOf('advance', duration)),

    async say(text, given) {
      const defaults = { id: `m${world.stamp().order}`, conversation: 'main', from: 'user' };
      const message = { ...defaults, connector: PLATFORM, ...given, agent: AGENT, text };
      world.note(message.from, () => `in ${message.conversation}: ${text}`);

      // Like any client, it sends again with the same id when it has had no acknowledgement.
      for (;;) {
        try {
          await operate('sendMessage', message);
          return;
        } catch (error) {
          const { code } = error as { code?: string };
          if (code !== 'store_unavailable' && code !== 'set_aside') throw error;
        }
      }
    },

    async crash(down = '0s') {
      const downMs = lengthOf('crash', down);
      world.injected('crash');
      world.crash(downMs);
      await advance(0);
    },

    inject(fault, when) {
      const { down, ...armed } = checked(injectionSchema, { fault, ...when }, 'inject');
      world.faults.arm({ ...armed, downMs: msOf(down) });
    },

    expect(expectation) {
      checked(expectationSchema, expectation, 'expect');
      const problem = unmet(stage, expectation);
      if (problem) fail(stage, problem);
    },
  };
}

/**
 * Runs `script`, then stops the faults and lets the host come to rest. Rejects if an expectation or
 * an invariant fails, and otherwise gives the timeline.
 */
export async function scenario(
  options: ScenarioOptions,
  script: (scenario: Scenario) => Promise<void>,
): Promise<string[]> {
  const { cast, seed } = checked(optionsSchema, options);
  const conditions = planSchema.parse({ cast, seed, commands: [] });
  const stage = await openStage(conditions, { setup: options.setup, isNarrated: true });
  try {
    await script(scenarioOn(stage));
    await calmDown(stage);
    assertNoViolation(stage);
    return timelineLines(stage.world.timeline);
  } finally {
    await stage.end();
  }
}
