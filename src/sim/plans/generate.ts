/** Draws plans. Each has its own few faults and kinds of command, since a mix of all hides most bugs. */

import fc from 'fast-check';
import type { SettingsInput } from '../../../actors/core/protocols/settings.ts';
import { DAY_MS, MINUTE_MS } from '../../../actors/kernel/limits.ts';
import type { Cast, Part } from '../cast/characters.ts';
import { CLUSTER_FAULTS, FAULTS } from '../world/faults.ts';
import { host } from './cluster.ts';
import {
  AREAS,
  CLUSTER_COMMANDS,
  COMMANDS,
  CORE_COMMANDS,
  type CommandName,
  TROUBLE_COMMANDS,
} from './commands.ts';
import { arbitraryOf, msOf } from './fields.ts';
import { type Command, namesFor, PARTS, type Plan, TRAIT_FIELDS } from './plan.ts';

const HOST_FAULT_NAMES = [...FAULTS, ...TROUBLE_COMMANDS.filter((name) => name !== 'fault')];
const CLUSTER_FAULT_NAMES = [...CLUSTER_FAULTS, ...CLUSTER_COMMANDS.trouble];

/** Every name that `faults` may hold: those that are armed, and those that are commands. */
export const FAULT_NAMES: readonly string[] = [...HOST_FAULT_NAMES, ...CLUSTER_FAULT_NAMES];

/** In a cluster, those that move its shards come up more often. */
const MOVERS = ['crash', 'restart', 'restart', 'freeze', 'cut_from_record'];

/** Those with the most states to get into come up more often. */
const FAVOURITES: Record<Part, string[]> = {
  agent: ['waiting', 'waiting', 'waiting', 'waiting', 'writing', 'writing', 'delegating', 'lying'],
  writer: ['sound', 'sound', 'sound', 'mixed', 'attesting'],
  verifier: ['sound', 'sound', 'slow'],
  classifier: ['sound', 'sound', 'sound', 'sound', 'sound', 'sound', 'slow', 'wrong'],
  reader: ['sound', 'sound', 'sound'],
  summariser: ['sound', 'sound', 'sound', 'sound', 'sound', 'sound', 'slow', 'slow'],
};

const PAUSES = ['none', 'one commit', '0s', '0s', '300ms', '1s', '3s', '3s', '20s', '5m', '1h'];

/** People come in bursts, about this far apart. */
const DAYS_PER_BURST = 2;

/**
 * In a cluster only about so many bursts have faults. A shard that moves is read whole, so a run's cost
 * would otherwise grow with the square of its length.
 */
const TROUBLED_BURSTS = 5;

const one = fc.constantFrom;
const between = (min: number, max: number): fc.Arbitrary<number> => fc.integer({ min, max });
const record = <T>(model: { [K in keyof T]: fc.Arbitrary<T[K]> }): fc.Arbitrary<T> =>
  fc.record(model, { noNullPrototype: true });

/** Small, so that runs meet them. */
const limits: fc.Arbitrary<SettingsInput> = record({
  turn: record({
    calls: between(3, 6),
    conversationCalls: one(3),
    seconds: one(60, 120),
    historyTokens: one(2_000),
  }),
  review: one({ calls: 3, seconds: 60 }),
  allowance: fc.oneof(
    record({ attempts: between(1, 6), calls: between(4, 30) }),
    record({ attempts: between(3, 8), calls: between(12, 30), tokens: one(900, 9_000) }),
  ),
  daily: one({}, {}, {}, {}, { tokens: 4_000 }),
  nudge: one({}, { firstDelaySeconds: 30 }, { escalateAfter: 1 }),
  helpers: one({ depth: 2, fanOut: 2 }),
  approval: one({ hours: 1.5 }),
  deadlineDays: one(0.0005, 0.01, 0.1, 0.1, 3),
  openCommitments: one(12),
  retraction: one(false, false, true),
});

export interface Space {
  days: number;
  hosts?: number;
  cast?: Partial<Cast>;
  faults?: readonly string[];
  /** An area is in every plan if only such invariants are checked, and otherwise in one of four. */
  guarantees?: readonly string[];
  /** Whether the agent's settings are drawn too. */
  drawsLimits: boolean;
}

function commandOf(
  type: CommandName,
  faults: readonly string[],
  { hosts }: Space,
): fc.Arbitrary<Command> {
  const armable = faults.filter((name) => !(name in COMMANDS));
  const anyHost = hosts && 'host' in COMMANDS[type].fields ? arbitraryOf({ host }) : one({});
  const own = type === 'fault' ? record({ fault: one(...armable) }) : anyHost;
  // Arming a fault takes no time.
  const pause = type === 'fault' ? one('none') : one(...PAUSES);
  return fc
    .tuple(arbitraryOf(COMMANDS[type].fields), own, pause)
    .map(([values, own, pause]) => ({ type, ...values, ...own, pause }));
}

/** Pads a burst with a wait, so that it lasts `ms` in all. */
function lasting(ms: number, commands: Command[]): Command[] {
  const left = ms - commands.reduce((sum, { pause }) => sum + msOf(pause), 0);
  if (left < MINUTE_MS) return commands;
  return [...commands, { type: 'wait', pause: `${Math.ceil(left / MINUTE_MS)}m` }];
}

function areasOf({ guarantees = [] }: Space): fc.Arbitrary<CommandName[][]> {
  const isFocused = guarantees.every((name) => name in AREAS);
  const each = Object.entries(AREAS).map(([name, commands]) =>
    isFocused && guarantees.includes(name) ? one(commands) : one(commands, [], [], []),
  );
  return fc.tuple(...each).map((areas) => areas.filter(({ length }) => length > 0));
}

function someOf(names: readonly string[], most: number): fc.Arbitrary<string[]> {
  const [minLength, maxLength] = [1, most].map((length) => Math.min(names.length, length));
  return fc.subarray([...names], { minLength, maxLength });
}

function faultsOf({ faults, hosts }: Space): fc.Arbitrary<string[]> {
  if (faults || !hosts) return someOf(faults ?? HOST_FAULT_NAMES, 8);
  return fc
    .tuple(someOf(HOST_FAULT_NAMES, 4), someOf(CLUSTER_FAULT_NAMES, 6), one(...MOVERS))
    .map((drawn) => drawn.flat());
}

function commandsOf(space: Space): fc.Arbitrary<Command[]> {
  const { days, hosts } = space;
  const bursts = Math.ceil(days / DAYS_PER_BURST);
  const kinds = fc.subarray(CORE_COMMANDS, { minLength: Math.ceil(CORE_COMMANDS.length * 0.6) });
  const readers = hosts ? CLUSTER_COMMANDS.people : [];

  return fc.tuple(kinds, areasOf(space), faultsOf(space)).chain(([kinds, areas, faults]) => {
    const trouble = [...TROUBLE_COMMANDS, ...CLUSTER_COMMANDS.trouble].filter((name) =>
      name === 'fault' ? faults.some((fault) => !(fault in COMMANDS)) : faults.includes(name),
    );
    const doings = [...kinds, ...areas.flat(), ...readers];
    const burstOf = (mishaps: CommandName[]): fc.Arbitrary<Command[]> => {
      // A cluster's run costs more, so none is spent without trouble.
      const sure = hosts ? mishaps.map((type) => commandOf(type, faults, space)) : [];
      const any = fc.oneof(
        ...[...doings, ...mishaps].map((type) => ({
          weight: COMMANDS[type].weight * (hosts && MOVERS.includes(type) ? 2 : 1),
          arbitrary: commandOf(type, faults, space),
        })),
      );
      return fc
        .tuple(
          fc.array(any, { maxLength: 3 }),
          commandOf('ask', faults, space),
          fc.tuple(...areas.map(([first = 'wait']) => commandOf(first, faults, space))),
          sure.length > 0 ? fc.tuple(fc.oneof(...sure)) : fc.tuple(),
          fc.array(any, { minLength: 4, maxLength: 30, size: 'max' }),
        )
        .map((parts) => lasting((days * DAY_MS) / bursts, parts.flat()));
    };
    const troubled = burstOf(trouble);
    const burst =
      hosts && bursts > TROUBLED_BURSTS
        ? fc.oneof(
            { weight: TROUBLED_BURSTS, arbitrary: troubled },
            { weight: bursts - TROUBLED_BURSTS, arbitrary: burstOf([]) },
          )
        : troubled;
    return fc.array(burst, { minLength: bursts, maxLength: bursts }).map((all) => all.flat());
  });
}

export function plansIn(space: Space): (seed: number) => Plan {
  const charactersFor = (part: Part): fc.Arbitrary<string[]> => {
    const names = space.cast?.[part] ?? [...namesFor(part), ...FAVOURITES[part]];
    return fc.array(one(...names), { minLength: 1, maxLength: part === 'agent' ? 3 : 2 });
  };
  const cast = record(Object.fromEntries(PARTS.map((part) => [part, charactersFor(part)])));
  const { hosts } = space;
  // Only one shard has an agent. The others are there to be shared out, which moves that one too.
  const cluster = hosts ? record({ hosts: one(hosts), shards: one(1, 1, 2, 3) }) : one({});
  const plans = fc.tuple(cast, arbitraryOf(TRAIT_FIELDS), limits, commandsOf(space), cluster);

  return (seed) => {
    const [drawn] = fc.sample(plans, { seed, numRuns: 1, unbiased: true });
    const [cast, traits, limits, commands, cluster] = drawn as NonNullable<typeof drawn>;
    return {
      seed,
      ...cluster,
      cast,
      ...traits,
      ...(space.drawsLimits && { limits }),
      commands,
    } as Plan;
  };
}
