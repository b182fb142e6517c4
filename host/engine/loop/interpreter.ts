/**
 * Steps a chart without running it: a snapshot and an event give the next snapshot and, as data,
 * the actions to take. XState's own `transition()` does the same, but searches the chart anew each
 * time. This follows the routes that XState has found before, and calls the chart's guards, assigns
 * and delays on the way. `props/routes.test.ts` holds the two to the same results.
 */

import type { AnyStateMachine } from 'xstate';
import { composition } from '../../../actors/features/composition.ts';
import { type DelayKind, kindOfDelay } from '../../../actors/kernel/delays.ts';
import type { ActorKind } from '../../../actors/kernel/transaction.ts';
import { pack, unpack } from '../../record/packed.ts';
import { type Microstep, ROUTE, Routes, type Segment, type Snapshot } from './routes.ts';

export type { Snapshot };

interface ActionArgs {
  context: object;
  event: { type: string; at?: number };
}

export interface Action {
  delayKind?: DelayKind | null;
  type: string;
  params: unknown;
  info: ActionArgs;
  exec?: object;
}

export type Transition = [Snapshot, Action[]];

const known: Partial<Record<ActorKind, Routes>> = {};
const watchers = new Set<(microsteps: readonly Microstep[]) => void>();

function routesOf(kind: ActorKind): Routes {
  known[kind] ??= new Routes(composition.charts[kind].machine);
  return known[kind];
}

/** A guard, an assignment or a delay. The last two may be constants. */
function evaluate<T>(rule: unknown, args: ActionArgs, params?: unknown): T {
  return typeof rule === 'function' ? rule(args, params) : (rule as T);
}

/** The context itself if nothing differs, as a copy of it is dear. */
function assigned(context: object, changes: object): object {
  for (const name in changes) {
    const key = name as keyof object;
    // Not `extended`: V8 would make so large an object a hash table, which is slow to copy and read.
    if (context[key] !== changes[key] || !(name in context))
      return Object.assign({ ...context }, changes);
  }
  return context;
}

function follow(
  { implementations: { guards, actions, delays } }: AnyStateMachine,
  route: Segment,
  start: ActionArgs,
): [Snapshot | undefined, Action[]] {
  const taken: Action[] = [];
  let info = start;

  // An event that the chart raises has the time of its cause, and nothing else.
  const turnTo = (type: string): void => {
    if (type !== info.event.type)
      info = { context: info.context, event: { type, at: start.event.at } };
  };

  for (let segment = route; ; ) {
    for (const move of segment.moves) {
      turnTo(move.on);
      if (move.kind === 'assign') {
        const { assignment } = actions[move.name] as unknown as { assignment: unknown };
        const changes = evaluate<object>(assignment, info, move.params);
        info = { context: assigned(info.context, changes), event: info.event };
      } else if (move.kind === 'timer') {
        const params = { ...move.params, delay: evaluate(delays[move.delay], info) };
        taken.push({
          type: 'xstate.raise',
          params,
          info,
          delayKind: kindOfDelay(delays[move.delay]),
        });
      } else {
        taken.push({ type: move.name, params: move.params, info, exec: actions[move.name] });
      }
    }

    if (!segment.guard) {
      for (const watcher of watchers) watcher(segment.microsteps);
      return [segment.end && { ...segment.end, context: info.context }, taken];
    }
    turnTo(segment.guard.on);
    segment = segment.next(
      Boolean(evaluate(guards[segment.guard.name], info, segment.guard.params)),
    );
  }
}

export function begin(kind: ActorKind, input: unknown): Transition {
  const machine: AnyStateMachine = composition.charts[kind].machine;
  const event = { type: 'xstate.init', input };
  const context: object = machine.config.context({ input });

  return follow(machine, routesOf(kind).start, { context, event }) as Transition;
}

export function advance(before: Snapshot, event: { type: string }): Transition {
  const { machine, context } = before;
  const [after = before, actions] = follow(machine, before[ROUTE](event.type), { context, event });
  return [after, actions];
}

/** Tells `watcher` of the microsteps that any chart takes, until the result is called. */
export function watchMicrosteps(watcher: (microsteps: readonly Microstep[]) => void): () => void {
  watchers.add(watcher);
  return () => void watchers.delete(watcher);
}

/** All that is kept of an actor that has ended. */
export function stubOf(kind: ActorKind, snapshot: Snapshot): Snapshot {
  const { outlasting } = composition.charts[kind];
  if (!outlasting) return snapshot;
  const context = Object.fromEntries(outlasting.map((name) => [name, snapshot.context[name]]));
  return { ...snapshot, context };
}

export function persist({ value, context }: Snapshot): string {
  return pack({ value, context });
}

/** Throws if the stored state is not one of the chart's. */
export function restore(kind: ActorKind, stored: string): Snapshot {
  const { value, context = {} } = unpack<Pick<Snapshot, 'value' | 'context'>>(stored);
  return { ...routesOf(kind).blank(value), context };
}
