/** An agent from outside, whichever of a cluster's hosts serves it. */

import { once } from 'node:events';
import { matchesState, toObserver } from 'xstate';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import { callSubscriber } from '../../../host/engine/observers.ts';
import { hostClosed, PinholdError } from '../../../host/kernel/errors.ts';
import { sleep } from '../../../host/kernel/ports.ts';
import type { Operations } from '../../../host/operations/index.ts';
import { type AgentRef, type AgentSnapshot, senderTo } from '../host/agent-ref.ts';
import { askCluster } from './ask.ts';
import { clusterChat } from './chat.ts';
import type { Front, Served } from './shard.ts';

type Sent = Omit<AgentSnapshot, 'matches'>;

export const agentServices: Services<Served> = {
  async snapshots({ host }, id: string, { signal, emit }) {
    const agent = host.agent(id);
    const send = ({ matches: _, ...snapshot }: AgentSnapshot): void => emit(snapshot);
    send(agent.getSnapshot());
    const subscription = agent.subscribe(send);
    if (!signal.aborted) await once(signal, 'abort');
    subscription.unsubscribe();
  },
};

/** Gives `agent`. Whether there is such an agent shows only when it is used. */
export function clusterAgents(front: Front, operations: Operations): (id: string) => AgentRef {
  const { cluster, plan, closing } = front;
  const latest = new Map<string, AgentSnapshot>();

  const subscriberTo =
    (id: string): AgentRef['subscribe'] =>
    (given) => {
      const observer = toObserver(given);
      const watching = new AbortController();
      const { signal } = watching;
      const unsubscribe = (): void => watching.abort();
      const complete = (): void => {
        unsubscribe();
        callSubscriber(plan.logger, observer.complete, undefined);
      };
      const onItem = (sent: Sent): void => {
        const snapshot: AgentSnapshot = {
          ...sent,
          matches: (value) => matchesState(value, sent.value),
        };
        latest.set(id, snapshot);
        if (!signal.aborted) callSubscriber(plan.logger, observer.next, snapshot);
      };
      const onError = async (error: unknown): Promise<void> => {
        if (!(error instanceof PinholdError && error.code === 'not_found'))
          return sleep(plan.clock, SECOND_MS, signal);
        unsubscribe();
        callSubscriber(plan.logger, observer.error, error);
      };

      async function follow(): Promise<void> {
        while (!signal.aborted && !closing.aborted)
          await cluster
            .call(cluster.shardOf(id), 'snapshots', id, { signal, onItem })
            .catch(onError);
      }
      closing.addEventListener('abort', complete, { signal });
      void follow();
      return { unsubscribe };
    };

  return (id) => {
    if (closing.aborted) throw hostClosed();
    return {
      ...clusterChat(cluster, id, closing),
      id,
      ask: (question) => askCluster(front, id, question) as never,
      send: senderTo(id, operations, plan.logger),
      subscribe: subscriberTo(id),

      getSnapshot() {
        const snapshot = latest.get(id);
        if (snapshot) return closing.aborted ? { ...snapshot, status: 'stopped' } : snapshot;
        throw new PinholdError(
          'not_allowed',
          'In a cluster the agent may be on another host, so this gives the last snapshot that a subscriber got. Subscribe first, or await host.getAgent().',
        );
      },
    };
  };
}
