/**
 * What a chart does with an event, worked out once.
 *
 * Which guards XState asks, which actions it takes and where it ends depend only on the state, the
 * event's type and the guards' answers. So XState is run on a stubbed copy of the chart, whose guards
 * answer as told and whose actions only note their names. What it did is kept as a tree that forks
 * at each guard, and grows as its branches are first needed. `stateIn`, `and`, `or` and `not` are not
 * stubbed, so they leave no fork. No actor's data is seen here.
 */

import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  assign,
  createActor,
  createMachine,
  type InspectionEvent,
  type StateValue,
} from 'xstate';
import { extended } from '../../../actors/kernel/extended.ts';

export const ROUTE = Symbol('route');

/** XState's snapshot, and where each type of event leads from its state. */
export type Snapshot = AnyMachineSnapshot & { [ROUTE](type: string): Segment };

interface Named {
  name: string;
  params: unknown;
  /** The type of the event in hand: the one that was sent, or one that the chart has since raised. */
  on: string;
}

type Move =
  | ({ kind: 'assign' | 'action' } & Named)
  /** A `raise` whose delay is one of the chart's named delays. */
  | { kind: 'timer'; delay: string; params: object; on: string };

export type Microstep = Extract<InspectionEvent, { type: '@xstate.microstep' }>;

/** The moves up to the next guard, or to the end. */
export type Segment = { moves: Move[] } & (
  | { guard: Named; next(answer: boolean): Segment }
  /** There is no `end` if the snapshot stays the very same. */
  | { guard?: undefined; end: Snapshot | undefined; microsteps: Microstep[] }
);

/** One run of the stubbed chart. It stops at the first guard that it has no answer for. */
interface Probe {
  answers: boolean[];
  moves: Move[];
  microsteps: Microstep[];
  guard?: Named;
  delay?: string;
}

let probe: Probe;

const inert = createActor(createMachine({}));
inert.system.inspect((event) => {
  if (event.type === '@xstate.microstep') probe.microsteps.push(event);
});

const ignore = (): void => {};

const scope: AnyActorScope = {
  self: inert,
  system: inert.system,
  id: '',
  sessionId: '',
  defer: ignore,
  emit: ignore,
  logger: ignore,
  stopChild: ignore,
  actionExecutor({ type: name, params, info }) {
    const on = info.event.type;
    const { delay, moves } = probe;
    probe.delay = undefined;
    // XState follows an event that is raised at once, so the route holds all that it leads to.
    if (name === 'xstate.raise' && !delay) return;
    moves.push(
      delay
        ? { kind: 'timer', delay, params: params as object, on }
        : { kind: 'action', name, params, on },
    );
  },
};

function kept<K, V>(values: Map<K, V>, key: K, make: (key: K) => V): V {
  let value = values.get(key);
  if (value === undefined) {
    value = make(key);
    values.set(key, value);
  }
  return value;
}

function mapValues<T, U>(
  record: Record<string, T>,
  map: (name: string, value: T) => U,
): Record<string, U> {
  return Object.fromEntries(
    Object.entries(record).map(([name, value]) => [name, map(name, value)]),
  );
}

function withStubs({ config, implementations }: AnyStateMachine): AnyStateMachine {
  const ask =
    (name: string) =>
    ({ event }: { event: { type: string } }, params: unknown) => {
      const answer = probe.answers.shift();
      if (answer === undefined) {
        probe.guard = { name, params, on: event.type };
        throw new Error('The probe ends here');
      }
      // The moves so far belong to earlier segments.
      probe.moves = [];
      return answer;
    };
  const guards = mapValues(implementations.guards, (name, guard) =>
    guard && 'check' in guard ? guard : ask(name),
  );

  const actions = mapValues(implementations.actions, (name, action) =>
    action && 'assignment' in action
      ? assign(({ event }, params) => {
          probe.moves.push({ kind: 'assign', name, params, on: event.type });
          return {};
        })
      : action,
  );

  const delays = mapValues(implementations.delays, (name) => () => {
    probe.delay = name;
    return 0;
  });
  return createMachine({ ...config, context: {} } as never, { guards, actions, delays } as never);
}

/** Every snapshot in a state shares its value. */
function freeze(value: StateValue | undefined): void {
  if (typeof value === 'object') for (const part of Object.values(value)) freeze(part);
  Object.freeze(value);
}

export class Routes {
  readonly start: Segment;
  readonly #machine: AnyStateMachine;
  readonly #stubbed: AnyStateMachine;
  /** By the JSON of their state. */
  readonly #blanks: Map<string, Snapshot> = new Map();

  constructor(machine: AnyStateMachine) {
    this.#machine = machine;
    this.#stubbed = withStubs(machine);
    this.start = this.#segment(
      () => this.#stubbed.getInitialSnapshot(scope, undefined),
      undefined,
      [],
    );
  }

  /** A snapshot in that state, with no context. Throws if the state is not one of the chart's. */
  blank(value: StateValue): Snapshot {
    return kept(this.#blanks, JSON.stringify(value), () => {
      const snapshot = this.#machine.resolveState({ value, context: {} });
      const from = this.#stubbed.resolveState({ value, context: {} });
      const routes = new Map<string, Segment>();
      const route = (type: string): Segment =>
        this.#segment(() => this.#stubbed.transition(from, { type }, scope), from, []);

      freeze(snapshot.value);
      return extended(snapshot, { [ROUTE]: (type: string) => kept(routes, type, route) });
    });
  }

  #segment(run: () => AnyMachineSnapshot, from: unknown, answers: boolean[]): Segment {
    const found: Probe = { answers: [...answers], moves: [], microsteps: [] };
    probe = found;
    try {
      const end = run();
      if (end.status === 'error') throw end.error;
      const { moves, microsteps } = found;
      return { moves, microsteps, end: end === from ? undefined : this.blank(end.value) };
    } catch (error) {
      const { moves, guard } = found;
      if (!guard) throw error;

      const branches = new Map<boolean, Segment>();
      const branch = (answer: boolean): Segment => this.#segment(run, from, [...answers, answer]);
      return { moves, guard, next: (answer) => kept(branches, answer, branch) };
    }
  }
}
