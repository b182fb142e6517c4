/**
 * The step loop. Everything that changes state comes through here, in this order:
 *
 * 1. Inputs queue until the event loop comes round.
 * 2. Each runs as a step, as many as fit a slice of time, all in one transaction.
 * 3. The transaction commits: one sync to disk for the whole batch, or in a cluster one write to its
 *    record, behind which later inputs queue.
 * 4. Only then are inputs acknowledged, effects started and observers told.
 */

import type { Logger } from 'pino';
import { HOST } from '../../../actors/core/agent/block.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import type { AgentConfig } from '../../../actors/kernel/transaction.ts';
import { hostClosed, messageOf, PinholdError } from '../../kernel/errors.ts';
import type { Cancel, Clock, Ids } from '../../kernel/ports.ts';
import { pacer } from '../../kernel/slices.ts';
import { type Store, StoreFailure } from '../../record/port.ts';
import type { Change } from '../../record/tables.ts';
import { type Actor, ActorCache } from './actor-cache.ts';
import { type Sources, StoredAgent } from './reader.ts';
import { type AnyEvent, Step, type StepResult } from './step.ts';

/** Bounds the work that a rollback wastes. */
const STEPS_PER_COMMIT = 256;
/** Bounds how long one transaction keeps the event loop from anything else. */
const BATCH_MS = 25;
/** A larger batch is long because the host is busy, and pausing its effects would only split it. */
const FEW_STEPS = 8;
const RETRY_MS = SECOND_MS;

export interface Input<T> {
  agent: string;
  /** For the journal. */
  cause: string;
  /**
   * Set on the host's own inputs (timers and results), which have no caller to send them again:
   * they outlast a failed commit. If the step throws, `consume` runs in its place, so that the
   * input does not come back, and `actor` is told of the fault.
   */
  own?: { actor: string; consume(step: Step): void };
  /** Set on the later steps of work that has reserved its agent. */
  hasReserved?: boolean;
  run(step: Step): T;
}

/** Changes that are stored as they are, and are no agent's step. */
interface Housekeeping extends Omit<Input<never>, 'run'> {
  changes: readonly Change[];
}

type Queued = (Input<unknown> | Housekeeping) & {
  resolve(result: unknown): void;
  reject(error: unknown): void;
};

export interface LoopOptions {
  store: Store;
  clock: Clock;
  ids: Ids;
  logger: Logger;
  config(agent: string): AgentConfig;
}

export class Loop {
  readonly #options: LoopOptions;
  readonly #sources: Sources;
  readonly #listeners: ((batch: StepResult[]) => void)[] = [];
  /** By agent. */
  readonly #deferred: Map<string, () => Promise<unknown>> = new Map();
  /** By agent, the end of its reservation. */
  readonly #reserved: Map<string, Promise<void>> = new Map();
  #queue: Queued[] = [];
  /** Set while a batch waits for a cluster's record. */
  #storing: Promise<void> | undefined;
  #scheduled: boolean = false;
  #closed: boolean = false;
  #cancelRetry: Cancel | undefined;

  /** Why the last commit failed, until one succeeds. */
  trouble: string | undefined;
  /** What this submits goes ahead of all that is queued. */
  beforeBatch: (() => void) | undefined;
  /** An effect awaits this, so that its work is not added to that of a few long steps. */
  pace: (() => Promise<void>) | undefined;

  constructor(options: LoopOptions) {
    this.#options = options;
    this.#sources = {
      store: options.store,
      actors: new ActorCache(options.store),
      isParked: false,
    };
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  onCommit(listener: (batch: StepResult[]) => void): void {
    this.#listeners.push(listener);
  }

  /**
   * From now on effects are stored as never begun, so that the next host runs them afresh. Gives the
   * end of the batch that it came too late for, if there is one.
   */
  park(): Promise<void> | undefined {
    this.#sources.isParked = true;
    return this.#storing;
  }

  /** Commits housekeeping that belongs to no agent's step. */
  async tidy(changes: readonly (Change & { table: 'agents' | 'journal' })[]): Promise<void> {
    if (changes.length > 0) await this.#enqueue({ agent: HOST, cause: 'tidy', changes });
  }

  /** Any agent's actor, if its snapshot can be read. */
  actor(id: string): Actor | undefined {
    const actor = this.#sources.actors.load(id);
    return actor && 'snapshot' in actor ? actor : undefined;
  }

  view(agent: string): StoredAgent {
    const { config, clock } = this.#options;
    return new StoredAgent(this.#sources, agent, config(agent), clock.now());
  }

  /** Resolves to what `run` returned, once that is durable. `run` may be called more than once. */
  submit<T>(input: Input<T>): Promise<T> {
    return this.#enqueue(input);
  }

  #enqueue<T>(input: Input<T> | Housekeeping): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.#closed) throw hostClosed();
      this.catchUp(input.agent);
      this.#queue.push(extended(input, { resolve, reject }) as Queued);
      this.#schedule();
    });
  }

  /** Holds back an input that must be the agent's first, until it has another or `catchUp`. */
  defer(agent: string, submit: () => Promise<unknown>): void {
    this.#deferred.set(agent, submit);
  }

  /** Submits the agent's deferred input, if it has one. */
  catchUp(agent: string): Promise<unknown> | undefined {
    const submit = this.#deferred.get(agent);
    this.#deferred.delete(agent);
    return submit?.().catch(() => {});
  }

  /** Called in a step, it keeps the agent's other inputs in the queue until it is cancelled. */
  reserve(agent: string): Cancel {
    let end: () => void;
    this.#reserved.set(agent, new Promise((resolve) => (end = resolve)));
    return () => {
      this.#reserved.delete(agent);
      this.#schedule();
      end();
    };
  }

  /** No prompt may be built and no message sent for the agent until this has ended. */
  reservation(agent: string): Promise<void> | undefined {
    return this.#reserved.get(agent);
  }

  readonly #mustWait = ({ agent, hasReserved }: Queued): boolean =>
    !hasReserved && this.#reserved.has(agent);

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.#options.clock.soon(() => {
      this.#scheduled = false;
      if (!this.#closed && !this.#storing) this.#flush();
    });
  }

  #flush(): void {
    const { store, clock, ids, config } = this.#options;
    const { actors } = this.#sources;
    const queued = this.#queue.length;
    this.beforeBatch?.();
    if (this.#queue.length > queued) this.#queue = this.#queue.splice(queued).concat(this.#queue);

    const waiting = this.#reserved.size > 0 ? this.#queue.filter(this.#mustWait) : [];
    if (waiting.length > 0) this.#queue = this.#queue.filter((input) => !this.#mustWait(input));
    const batch = this.#queue.splice(0, STEPS_PER_COMMIT);
    if (waiting.length > 0) this.#queue = waiting.concat(this.#queue);
    const answers: unknown[] = [];
    const results: StepResult[] = [];
    if (batch.length === 0) return;
    const isOver = clock.slice?.(BATCH_MS);
    this.pace = batch.length <= FEW_STEPS ? pacer(clock) : undefined;

    const run = (input: Queued): unknown => {
      if ('changes' in input) return input.changes.map((change) => store.apply(change));
      const step = new Step(this.#sources, ids, input.agent, config(input.agent), clock.now());
      const answer = input.run(step);
      const result = step.finish(input.cause);
      if (result) results.push(result);
      return answer;
    };
    const work = (): undefined => {
      for (const input of batch) {
        answers.push(run(input));
        // It must wait only if it has just reserved its agent.
        if (isOver?.() || this.#mustWait(input)) break;
      }
      this.#queue.unshift(...batch.splice(answers.length));
    };
    const onStored = (): void => {
      [this.#sources.actors, this.#storing] = [actors, undefined];
      if (results.length > 0) this.trouble = undefined;
      for (const [index, { resolve }] of batch.entries()) resolve(answers[index]);
      for (const listener of this.#listeners) listener(results);
      if (this.#queue.length > 0) this.#schedule();
    };

    let storing: Promise<void> | undefined;
    try {
      storing = store.commit ? store.commit(work, onStored) : store.transaction(work);
    } catch (error) {
      actors.clear();
      if (error instanceof StoreFailure || answers.length === batch.length)
        this.#postpone(batch, error);
      else this.#setAside(batch, answers.length, error);
      return;
    }
    if (!storing) {
      onStored();
      return;
    }

    // Until the batch is stored its snapshots are kept from readers, as its rows are.
    this.#sources.actors = new ActorCache(store);
    this.#storing = storing.catch((error) => {
      this.#storing = undefined;
      for (const { reject } of batch) reject(error);
      this.#refuseTheRest();
    });
  }

  /** Nothing was stored. Callers are told so, and the host's own inputs are tried again. */
  #postpone(batch: Queued[], error: unknown): void {
    this.trouble = messageOf(error);
    this.#options.logger.error({ reason: this.trouble }, 'commit failed');

    const failure = new PinholdError(
      'store_unavailable',
      `Nothing was stored: ${this.trouble}. Send it again later.`,
    );
    // Those behind the batch too: the host's own inputs may fill every batch until the fault is over.
    const waiting = [...batch, ...this.#queue];
    for (const input of waiting) if (!input.own) input.reject(failure);
    this.#queue = waiting.filter(({ own }) => own);

    this.#cancelRetry?.();
    this.#cancelRetry = this.#options.clock.after(RETRY_MS, () => this.#schedule());
  }

  /** One step threw. The batch runs again with a report of the fault in that step's place. */
  #setAside(batch: Queued[], index: number, error: unknown): void {
    const { agent, cause, own, resolve, reject } = batch[index] as Queued;
    const reason = headline(messageOf(error), 400);
    this.#options.logger.error({ agent, actor: own?.actor, cause, err: error }, 'step set aside');

    const report = own && {
      agent,
      cause: 'fault',
      resolve,
      reject,
      ...this.#faultReport(own, cause, reason),
    };
    if (!report)
      reject(
        new PinholdError('set_aside', `Nothing was stored, because the host failed: ${reason}`, {
          cause: error,
        }),
      );

    this.#queue.unshift(
      ...batch.slice(0, index),
      ...(report ? [report] : []),
      ...batch.slice(index + 1),
    );
    this.#schedule();
  }

  /** Tells the actor. If that throws as well, tells its parent, and so on up to nobody. */
  #faultReport(
    own: NonNullable<Queued['own']>,
    cause: string,
    reason: string,
  ): Pick<Input<unknown>, 'own' | 'run'> {
    const isSecondFault = cause === 'fault';
    const actor = isSecondFault
      ? this.#options.store.get('actors', { id: own.actor })?.parent
      : own.actor;
    const consume = (step: Step): void => {
      own.consume(step);
      if (!isSecondFault) step.setAside(own.actor, cause, reason);
    };
    if (!actor) return { run: consume };

    const fault = { type: 'fault', reason, ...(isSecondFault && { child: own.actor }) };
    return {
      own: { actor, consume },
      run(step) {
        consume(step);
        for (const { commitment, role } of step.find('commitment_turns', { turn: actor })) {
          if (step.composition.roles[role].isChore) continue;
          step.send('commitment', commitment, { type: 'fault', reason });
        }
        step.deliver(actor, fault as AnyEvent);
      },
    };
  }

  /** Commits what is queued, and refuses whatever comes later. */
  async close(): Promise<void> {
    for (let rounds = this.#queue.length; rounds > 0 && this.#queue.length > 0; rounds--) {
      while (this.#storing) await this.#storing;
      this.#flush();
    }
    this.#refuseTheRest();
    await this.#storing;
  }

  #refuseTheRest(): void {
    this.#closed = true;
    this.#cancelRetry?.();

    const closed = new PinholdError(
      'host_closed',
      'The host closed before this was stored. Send it again.',
    );
    for (const { reject } of this.#queue.splice(0)) reject(closed);
  }
}
