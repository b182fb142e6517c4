/** Follows one run: what it spends, what the agent last said, and whether its provider let it down. */

import type { ModelFailure } from '../../actors/core/protocols/model.ts';
import type { Spend } from '../../actors/core/protocols/rows.ts';
import { addSpend, NO_SPEND } from '../../actors/core/tables/accounts.ts';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import {
  checkReply,
  ModelError,
  type ModelFunction,
  standingFor,
} from '../../host/adapters/models/port.ts';
import { type Model, modelFunction } from '../../host/adapters/models/resolve.ts';
import type { Tuning } from '../../host/adapters/models/tuning.ts';
import type { LiveEvent } from '../../host/engine/observers.ts';
import { messageOf } from '../../host/kernel/errors.ts';
import { abortable, deferred } from '../../host/kernel/ports.ts';
import type { Host } from '../library/create-host.ts';

export class Watch {
  spend: Spend = NO_SPEND;
  /** The agent's last final answer, without the host's status line. */
  reply = '';
  /** How long `race` took. */
  seconds = 0;

  /** The provider's last failure, though a retry may since have got past it. */
  #failure: ModelFailure | undefined;
  /** Resolves on a failure that no retry will get past, or at the time limit. */
  readonly #cutShort = deferred<ModelFailure | 'late'>();
  readonly #turns: Set<string> = new Set();
  #onQuiet: () => void = () => {};

  #failed(failure: ModelFailure): void {
    // A history that grew too long is the agent's doing, and the host trims it.
    if (failure.kind === 'context') return;
    this.#failure = failure;
    if (failure.kind !== 'rate_limit' && failure.kind !== 'outage') this.#cutShort.resolve(failure);
  }

  wrap(model: Model | Tuning): ModelFunction {
    const call = modelFunction('model', model);
    const watched: ModelFunction = async (request, options) => {
      try {
        const given = await call(request, options);
        const checked = checkReply(given, '', () => request);
        if ('failure' in checked) {
          this.#failed(checked.failure);
        } else if (request.role === 'agent') {
          const { text, toolCalls, finish } = checked.reply;
          if (toolCalls.length === 0 && finish === 'stop' && text.trim()) this.reply = text;
        }
        return given;
      } catch (error) {
        const kind = error instanceof ModelError ? error.kind : 'rejected';
        if (!options.signal.aborted) this.#failed({ kind, message: messageOf(error) });
        throw error;
      }
    };
    return standingFor(call, watched);
  }

  #see(event: LiveEvent): void {
    if (event.type === 'spend') this.spend = addSpend(this.spend, event.spend);
    if (event.type === 'turn.started') this.#turns.add(event.turn);
    if (event.type !== 'turn.ended') return;

    this.#turns.delete(event.turn);
    if (event.ending === 'unreachable' && this.#failure) this.#cutShort.resolve(this.#failure);
    this.#onQuiet();
  }

  /**
   * Gives what `work` does, unless the provider fails for good or time is up first, and closes the
   * host. Time that a provider may have wasted is not held against the agent.
   */
  async race<End>(
    host: Host,
    { timeoutMs, signal }: { timeoutMs: number; signal: AbortSignal },
    work: () => Promise<End>,
  ): Promise<End | ModelFailure | 'late'> {
    host.subscribe((event) => this.#see(event));
    const startedAt = performance.now();
    const timer = setTimeout(() => this.#cutShort.resolve(this.#failure ?? 'late'), timeoutMs);
    try {
      signal.throwIfAborted();
      return await abortable(Promise.race([this.#cutShort.promise, work()]), signal);
    } finally {
      this.seconds = (performance.now() - startedAt) / SECOND_MS;
      clearTimeout(timer);
      await host.close();
    }
  }

  /** Resolves once no turn is running: an agent may answer while its helpers are still at work. */
  async quiet(): Promise<void> {
    while (this.#turns.size > 0) {
      await new Promise<void>((resolve) => {
        this.#onQuiet = resolve;
      });
    }
  }
}
