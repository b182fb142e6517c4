/** `ask`, on a cluster. The owner of the agent follows the message, and the next owner takes over. */

import type { Json } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Call } from '../../../host/adapters/peers/calls.ts';
import type { Service } from '../../../host/control/cluster/cluster.ts';
import type { OutputCheck } from '../../../host/engine/core.ts';
import { checkWith } from '../../../host/engine/effects/output.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { sleep } from '../../../host/kernel/ports.ts';
import type { Outcome } from '../../../host/operations/outcome.ts';
import {
  type Asked,
  type AskHandle,
  BUFFERED_EVENTS,
  checkQuestion,
  closedFirst,
  deferred,
  follow,
  withOutput,
} from '../host/ask.ts';
import type { HostPlan } from '../host/options.ts';
import type { HostCluster, Served } from './shard.ts';

interface Request {
  agent: string;
  message: Asked['message'];
  /** Where the asker's own check of the answer is. Code cannot be sent. */
  checker?: { host: string; key: number };
}

type Item = { duplicate: boolean } | { reply: string } | { event: LiveEvent };

/** The checks of those who have asked through this host, and still wait. */
export class Checkers {
  readonly #checks: Map<number, OutputCheck> = new Map();
  #lastKey: number = 0;

  add(check: OutputCheck): number {
    this.#checks.set(++this.#lastKey, check);
    return this.#lastKey;
  }

  delete(key: number): void {
    this.#checks.delete(key);
  }

  readonly hostServices = {
    checkOutput: async (input: unknown): Promise<string | undefined> => {
      const { key, value } = input as { key: number; value: Json };
      const checked = await checkWith(this.#checks.get(key), value);
      return 'problem' in checked ? checked.problem : undefined;
    },
  };
}

async function followHere(
  { core, cluster }: Served,
  { agent, message, checker }: Request,
  { signal, emit }: Call,
): Promise<Outcome> {
  // If the asker cannot be reached the value passes for now. Its check has the last word anyway.
  const check: OutputCheck | undefined =
    checker &&
    (async (value) => {
      const asked = cluster.callHost(checker.host, 'checkOutput', { key: checker.key, value });
      const problem = await asked.catch(() => undefined);
      return typeof problem === 'string' ? { problem } : { value };
    });

  core.agent(agent);
  const handle = await follow(core, agent, { message, check, signal }, () => () => {});
  emit({ duplicate: handle.duplicate });
  const replied = handle.reply.then(
    (reply) => emit({ reply }),
    () => {},
  );
  for await (const event of handle.stream) emit({ event });
  await Promise.race([replied, handle.outcome]);
  return handle.outcome;
}

export const askServices: Record<string, Service<Served>> = {
  ask: {
    isRepeatable: true,
    run: (served, input, call) => followHere(served, input as Request, call),
  },
};

export interface Asking {
  cluster: HostCluster;
  plan: HostPlan;
  checkers: Checkers;
  closing: AbortSignal;
}

export async function askCluster(
  { cluster, plan, checkers, closing }: Asking,
  agent: string,
  question: Parameters<typeof checkQuestion>[0],
): Promise<AskHandle> {
  const { message, check, signal: given } = await checkQuestion(question);
  const checker = check && { host: cluster.id, key: checkers.add(check) };
  const [accepted, reply, outcome] = [deferred<boolean>(), deferred<string>(), deferred<Outcome>()];
  let events: LiveEvent[] = [];
  let wake = deferred<void>();
  let [isAccepted, isOver] = [false, false];

  function onItem(given: unknown): void {
    const item = given as Item;
    if ('reply' in item) reply.resolve(item.reply);
    if ('duplicate' in item) {
      isAccepted = true;
      accepted.resolve(item.duplicate);
    }
    if ('event' in item && events.push(item.event) > 2 * BUFFERED_EVENTS)
      events = events.slice(-BUFFERED_EVENTS);
    wake.resolve();
  }

  const waiting = new AbortController();
  const stop = (): void => waiting.abort(given?.aborted ? given.reason : closedFirst());
  const { signal } = waiting;

  /** Once the message is stored, it waits through an outage as the work itself does. */
  async function untilOver(): Promise<Outcome> {
    for (;;) {
      try {
        const request: Request = { agent, message, checker };
        const ended = await cluster.call(cluster.shardOf(agent), 'ask', request, {
          signal,
          onItem,
        });
        return await withOutput(ended as Outcome<Json | undefined>, (value) =>
          checkWith(check, value),
        );
      } catch (error) {
        signal.throwIfAborted();
        const isPassing =
          error instanceof PinholdError &&
          ['store_unavailable', 'outcome_unknown'].includes(error.code);
        if (!isAccepted || !isPassing) throw error;
        await sleep(plan.clock, SECOND_MS, signal);
      }
    }
  }

  for (const cause of [given, closing]) cause?.addEventListener('abort', stop);
  if (given?.aborted || closing.aborted) stop();
  void untilOver()
    .then(outcome.resolve, (error) => {
      for (const { reject } of [accepted, reply, outcome]) reject(error);
    })
    .then(() => {
      isOver = true;
      wake.resolve();
      if (checker) checkers.delete(checker.key);
      for (const cause of [given, closing]) cause?.removeEventListener('abort', stop);
    });

  async function* stream(): AsyncGenerator<LiveEvent> {
    while (!isOver || events.length > 0) {
      wake = deferred();
      if (events.length > 0) yield* events.splice(0);
      else await wake.promise;
    }
  }

  const duplicate = await accepted.promise;
  return {
    id: message.id,
    duplicate,
    stream: stream(),
    reply: reply.promise,
    outcome: outcome.promise,
  };
}
