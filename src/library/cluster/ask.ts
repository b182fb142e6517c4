/** `ask`, on a cluster. The owner of the agent follows the message, and the next owner takes over. */

import { randomUUID } from 'node:crypto';
import type { Json } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Call } from '../../../host/adapters/peers/calls.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import type { OutputCheck } from '../../../host/engine/core.ts';
import { checkWith } from '../../../host/engine/effects/output.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { deferred, sleep } from '../../../host/kernel/ports.ts';
import type { Outcome } from '../../../host/operations/outcome.ts';
import {
  type Asked,
  type AskHandle,
  Backlog,
  checkQuestion,
  closedFirst,
  follow,
  withOutput,
} from '../host/ask.ts';
import type { Front, Served } from './shard.ts';

interface Request {
  agent: string;
  message: Asked['message'];
  /** Where the asker's own check of the answer is. Code cannot be sent. */
  checker?: { host: string; key: string };
}

type Item = { duplicate: boolean } | { reply: string } | { event: LiveEvent };

/** The checks of those who have asked through this process, and still wait. */
const checks = new Map<string, OutputCheck>();

export const askHostServices = {
  async checkOutput({ key, value }: { key: string; value: Json }): Promise<string | undefined> {
    const checked = await checkWith(checks.get(key), value);
    return 'problem' in checked ? checked.problem : undefined;
  },
};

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

export const askServices: Services<Served> = { ask: followHere };

export async function askCluster(
  { cluster, plan, closing }: Front,
  agent: string,
  question: Parameters<typeof checkQuestion>[0],
): Promise<AskHandle> {
  const { message, check, signal: given } = await checkQuestion(question);
  const key = randomUUID();
  if (check) checks.set(key, check);
  const request: Request = { agent, message, checker: check && { host: cluster.id, key } };
  const [accepted, reply, outcome] = [deferred<boolean>(), deferred<string>(), deferred<Outcome>()];
  const backlog = new Backlog();
  let isAccepted = false;

  function onItem(item: Item): void {
    if ('reply' in item) reply.resolve(item.reply);
    if ('duplicate' in item) {
      isAccepted = true;
      accepted.resolve(item.duplicate);
    }
    if ('event' in item) backlog.add([item.event]);
  }

  const waiting = new AbortController();
  const stop = (): void => waiting.abort(given?.aborted ? given.reason : closedFirst());
  const { signal } = waiting;
  const shard = cluster.shardOf(agent);

  /** Once the message is stored, it waits through an outage as the work itself does. */
  async function untilOver(): Promise<Outcome> {
    for (;;) {
      try {
        const options = { signal, onItem };
        const ended = await cluster.call<Outcome<Json | undefined>>(shard, 'ask', request, options);
        return await withOutput(ended, (value) => checkWith(check, value));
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
      backlog.end();
      checks.delete(key);
      for (const cause of [given, closing]) cause?.removeEventListener('abort', stop);
    });

  const duplicate = await accepted.promise;
  return {
    id: message.id,
    duplicate,
    stream: backlog.stream(),
    reply: reply.promise,
    outcome: outcome.promise,
  };
}
