/** Every command. To add one, declare it with `command` and list it here. */

import { type AnyFault, CLUSTER_FAULTS, FAULTS } from '../world/faults.ts';
import { AUDIENCE } from './audience.ts';
import { CAPTURE } from './capture.ts';
import { CLUSTER_PEOPLE, CLUSTER_TROUBLE } from './cluster.ts';
import { type CommandKind, command } from './command.ts';
import { duration, msOf, number, oneOf } from './fields.ts';
import { LEDGER } from './ledger.ts';
import { OPERATORS } from './operators.ts';
import { PEOPLE } from './people.ts';
import { SOURCES } from './sources.ts';

const down = duration('0s', '0s', '2s', '30s', '3h');
/** Only a cluster has another. */
const host = number(0);

const TROUBLE = {
  /** Arms a fault, to strike at a later commit, write, send or message on the bus. */
  fault: command({
    weight: 10,
    fields: {
      fault: oneOf(...([...FAULTS, ...CLUSTER_FAULTS] as [AnyFault, ...AnyFault[]])),
      skip: number(0, 0, 0, 1, 2, 3, 5, 8),
      times: number(1, 1, 1, 2, 4),
      down,
    },
    run: ({ world }, { down, ...armed }) => world.faults.arm({ ...armed, downMs: msOf(down) }),
  }),

  crash: command({
    weight: 1,
    fields: { down, host },
    run(stage, { down, host }) {
      stage.world.injected('crash');
      stage.crash(msOf(down), host);
    },
  }),

  restart: command({
    weight: 1,
    fields: { down, host },
    run(stage, { down, host }) {
      stage.world.injected('restart');
      return stage.restart(msOf(down), host);
    },
  }),

  clock_jump: command({
    weight: 1,
    fields: { direction: oneOf('forward', 'back'), by: duration('1s', '1m', '1h', '1d') },
    run({ world }, { direction, by }) {
      world.injected(`clock_${direction}`);
      world.clock.skew(direction === 'back' ? -msOf(by) : msOf(by));
      world.note('clock', () => `has jumped ${direction} by ${by}`);
    },
  }),
};

const CORE = {
  /** Does nothing, so that only its pause passes. */
  wait: command({ weight: 2, fields: {}, run() {} }),
  ...PEOPLE,
  ...OPERATORS,
};

export const COMMANDS = {
  ...CORE,
  ...CAPTURE,
  ...AUDIENCE,
  ...LEDGER,
  ...SOURCES,
  ...TROUBLE,
  ...CLUSTER_PEOPLE,
  ...CLUSTER_TROUBLE,
} satisfies Record<string, CommandKind>;

export type CommandName = keyof typeof COMMANDS;

const namesIn = (commands: object): CommandName[] => Object.keys(commands) as CommandName[];

export const CORE_COMMANDS = namesIn(CORE);
export const TROUBLE_COMMANDS = namesIn(TROUBLE);
export const CLUSTER_COMMANDS = {
  people: namesIn(CLUSTER_PEOPLE),
  trouble: namesIn(CLUSTER_TROUBLE),
};

/** The commands and armed faults that need more than a single host. */
export const CLUSTER_ONLY: readonly string[] = [
  ...Object.values(CLUSTER_COMMANDS).flat(),
  ...CLUSTER_FAULTS,
];

/** Commands that go together, by the invariant that is about them. The first of each sets its scene. */
export const AREAS: Record<string, CommandName[]> = {
  capture: namesIn(CAPTURE),
  audience: namesIn(AUDIENCE),
  ledger: namesIn(LEDGER),
  sources: namesIn(SOURCES),
};
