/** Runs each committed effect, and turns its result into the next step. The first result wins. */

import type { Logger } from 'pino';
import type { Effect } from '../../../actors/kernel/transaction.ts';
import { type Fence, untilHeld } from '../../control/cluster/lease.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { OutboxRow } from '../../record/tables.ts';
import type { Loop } from './loop.ts';
import type { AnyEvent, Step } from './step.ts';

/** Why an effect's signal was aborted, when its result is still wanted. */
export const INTERRUPTED: Error = new Error('its turn was stopped');

/** Each of these is one call, whose result is worth waiting for. Any other may go on acting. */
const SINGLE_CALLS: Effect['kind'][] = ['model', 'job', 'tool', 'send'];

export interface Task<Kind extends Effect['kind'] = Effect['kind']> {
  row: OutboxRow & { effect: { kind: Kind } };
  signal: AbortSignal;
  /** Whether an earlier host may already have begun it. */
  recovering: boolean;
  /**
   * The wait until a cluster's lease that has run out is renewed, and the agent is not reserved. An
   * effect begins only while the lease is held, but may have waited for something since.
   */
  whenHeld(): Promise<void> | undefined;
  /** For a single call that goes on acting, such as a program. Its result is still wanted. */
  interruptOnLapse(): void;
  /** Runs a step on its behalf, if it is still wanted. Resolves, once committed, to whether it was. */
  update(cause: string, run: (step: Step) => void): Promise<boolean>;
  /** Commits its result. */
  report(event: AnyEvent): Promise<boolean>;
}

/** Ends by calling `report`, unless aborted first. If it throws, its actor is told of a fault. */
export type EffectHandler<Kind extends Effect['kind'] = Effect['kind']> = (
  task: Task<Kind>,
) => Promise<unknown>;

type Handlers = { [Kind in Effect['kind']]: EffectHandler<Kind> };

interface Running {
  row: OutboxRow;
  controller: AbortController;
  done: Promise<unknown>;
  endsWithLease?: boolean;
}

export class Outbox {
  readonly #loop: Loop;
  readonly #handlers: Handlers;
  readonly #logger: Logger;
  readonly #fence: Fence | undefined;
  readonly #running: Map<string, Running> = new Map();
  #stopped: boolean = false;

  constructor(loop: Loop, handlers: Handlers, logger: Logger, fence?: Fence) {
    this.#loop = loop;
    this.#handlers = handlers;
    this.#logger = logger;
    this.#fence = fence;

    // Another host may be taking these up. If none does, they begin again as after a crash.
    fence?.onLapse(() => {
      for (const { row, controller, endsWithLease } of [...this.#running.values()]) {
        if (endsWithLease) controller.abort(INTERRUPTED);
        if (SINGLE_CALLS.includes(row.effect.kind)) continue;
        controller.abort();
        this.#start(row, true);
      }
    });

    loop.onCommit((batch) => {
      // Only an actor's last word in the batch counts, so an effect withdrawn at once never starts.
      for (const [actor, row] of new Map(batch.flatMap(({ effects }) => [...effects]))) {
        this.#running.get(actor)?.controller.abort();
        this.#running.delete(actor);
        if (row && !row.parked) this.#start(row, false);
      }
      for (const actor of batch.flatMap(({ interrupts }) => interrupts)) {
        this.#running.get(actor)?.controller.abort(INTERRUPTED);
      }
    });
  }

  /** Takes up the effects that an earlier host left unfinished. */
  recover(rows: readonly OutboxRow[]): void {
    for (const row of rows) if (!this.#running.has(row.actor)) this.#start(row, true);
  }

  #start(row: OutboxRow, recovering: boolean): void {
    if (this.#stopped) return;
    const { agent, actor, token, effect } = row;
    const controller = new AbortController();
    const consume = (step: Step): void => step.consume({ actor, token });

    const isAbandoned = (): boolean =>
      controller.signal.aborted && controller.signal.reason !== INTERRUPTED;

    // One that was abandoned at a lapse has the same token as the run that took its place.
    const update: Task['update'] = (cause, run) =>
      isAbandoned()
        ? Promise.resolve(false)
        : this.#loop.submit({
            agent,
            cause,
            own: { actor, consume },
            run(step) {
              const isWanted = step.get('outbox', { actor })?.token === token;
              if (isWanted) run(step);
              return isWanted;
            },
          });

    const forget = (): void => {
      if (this.#running.get(actor)?.controller === controller) this.#running.delete(actor);
    };

    const report: Task['report'] = async (event) => {
      if (isAbandoned()) return false;
      // It has its result, so the step that follows has nothing to abort.
      forget();
      return update(event.type, (step) => {
        consume(step);
        step.deliver(actor, event);
      });
    };

    const running: Running = { row, controller, done: Promise.resolve() };
    this.#running.set(actor, running);
    const { signal } = controller;
    const whenHeld: Task['whenHeld'] = () =>
      (untilHeld(this.#fence, signal) ?? this.#loop.reservation(agent))?.then(whenHeld);
    const interruptOnLapse = (): void => {
      running.endsWithLease = true;
    };
    const begin = (): Promise<unknown> =>
      (this.#handlers[effect.kind] as EffectHandler)({
        row,
        signal,
        recovering,
        whenHeld,
        interruptOnLapse,
        update,
        report,
      });

    running.done = (untilHeld(this.#fence, signal)?.then(begin) ?? begin())
      .catch((error: unknown) => {
        if (isAbandoned() || this.#stopped || this.#loop.isClosed) return undefined;
        this.#logger.error({ agent, actor, effect: effect.kind, err: error }, 'effect failed');
        return report({ type: 'fault', reason: messageOf(error) } as AnyEvent);
      })
      .catch(() => undefined)
      .finally(forget);
  }

  /** Starts nothing more, and aborts all but the effects to `spare`. Resolves when those have ended. */
  async drain(spare: (row: OutboxRow) => boolean): Promise<void> {
    // A batch that was not parked must have its effects begun, or nobody could tell that they were not.
    const unparked = this.#loop.park();
    if (unparked) await unparked;
    this.#stopped = true;
    const spared: Promise<unknown>[] = [];
    for (const { row, controller, done } of [...this.#running.values()]) {
      if (spare(row)) spared.push(done);
      else controller.abort();
    }
    await Promise.all(spared);
  }
}
