/** Runs each committed effect, and turns its result into the next step. The first result wins. */

import type { Logger } from 'pino';
import type { Effect } from '../../../actors/kernel/transaction.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { OutboxRow } from '../../record/tables.ts';
import type { Loop } from './loop.ts';
import type { AnyEvent, Step } from './step.ts';

/** Why an effect's signal was aborted, when its result is still wanted. */
export const INTERRUPTED: Error = new Error('its turn was stopped');

export interface Task {
  row: OutboxRow;
  signal: AbortSignal;
  /** Whether an earlier host may already have begun it. */
  recovering: boolean;
  /** Runs a step on its behalf, if it is still wanted. Resolves, once committed, to whether it was. */
  update(cause: string, run: (step: Step) => void): Promise<boolean>;
  /** Commits its result. */
  report(event: AnyEvent): Promise<boolean>;
}

/** Ends by calling `report`, unless aborted first. If it throws, its actor is told of a fault. */
export type EffectHandler = (task: Task) => Promise<unknown>;

interface Running {
  row: OutboxRow;
  controller: AbortController;
  done: Promise<unknown>;
}

export class Outbox {
  readonly #loop: Loop;
  readonly #handlers: Record<Effect['kind'], EffectHandler>;
  readonly #logger: Logger;
  readonly #running: Map<string, Running> = new Map();
  #stopped: boolean = false;

  constructor(loop: Loop, handlers: Record<Effect['kind'], EffectHandler>, logger: Logger) {
    this.#loop = loop;
    this.#handlers = handlers;
    this.#logger = logger;

    loop.onCommit((batch) => {
      // Only an actor's last word in the batch counts, so an effect withdrawn at once never starts.
      for (const [actor, row] of new Map(batch.flatMap(({ effects }) => [...effects]))) {
        this.#running.get(actor)?.controller.abort();
        this.#running.delete(actor);
        if (row) this.#start(row, false);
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

    const update: Task['update'] = (cause, run) =>
      this.#loop.submit({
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
      if (this.#running.get(actor)?.row === row) this.#running.delete(actor);
    };
    const isAbandoned = (): boolean =>
      controller.signal.aborted && controller.signal.reason !== INTERRUPTED;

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
    running.done = this.#handlers[effect.kind]({
      row,
      signal: controller.signal,
      recovering,
      update,
      report,
    })
      .catch((error: unknown) => {
        if (isAbandoned() || this.#stopped) return undefined;
        this.#logger.error({ agent, actor, effect: effect.kind, err: error }, 'effect failed');
        return report({ type: 'fault', reason: messageOf(error) } as AnyEvent);
      })
      .catch(() => undefined)
      .finally(forget);
  }

  /** Starts nothing more, and aborts all but the effects to `spare`. Resolves when those have ended. */
  async drain(spare: (row: OutboxRow) => boolean): Promise<void> {
    this.#stopped = true;
    this.#loop.park();
    const spared: Promise<unknown>[] = [];
    for (const { row, controller, done } of [...this.#running.values()]) {
      if (spare(row)) spared.push(done);
      else controller.abort();
    }
    await Promise.all(spared);
  }
}
