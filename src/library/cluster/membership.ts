/** A cluster's host as its server sees it. */

import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { digestOf, GIVEN_TOKENS } from '../../../host/control/cluster/definitions.ts';
import { beginTerm } from '../../../host/control/cluster/lease.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { type Cancel, type Clock, sleep } from '../../../host/kernel/ports.ts';
import type { Membership } from '../host/membership.ts';
import { obstaclesOf, ownHealth } from './health.ts';
import type { HostCluster, Served } from './shard.ts';

/** After its handover, a host answers on while a load balancer notices, its last shards are read, and its requests end. */
const LINGER_MS = { least: 2 * SECOND_MS, most: 20 * SECOND_MS };
const LOOK_MS = 100;

/** Passes on the events of whichever shards this host serves. It costs nothing until somebody listens. */
export class OwnEvents {
  #listeners: Set<(event: LiveEvent) => void> | undefined;

  subscribe({ member }: HostCluster, listener: (event: LiveEvent) => void): Cancel {
    const isFirst = !this.#listeners;
    const listeners = (this.#listeners ?? new Set()).add(listener);
    this.#listeners = listeners;
    for (const { served } of isFirst ? member.shards : []) if (served) this.follow(served);
    return () => void listeners.delete(listener);
  }

  readonly follow = (served: Served): Served => {
    const listeners = this.#listeners;
    if (!listeners) return served;
    served.host.subscribe((event) => {
      for (const listener of listeners) listener(event);
    });
    return served;
  };
}

interface Parts {
  description: string;
  clock: Clock;
  events: OwnEvents;
  /** As the heartbeat reads them. */
  definitions: Record<string, string>;
  /** Keeps a weak token from being guessed from its digest, which health shows. */
  secret: string;
}

export function membershipIn(
  cluster: HostCluster,
  { description, clock, events, definitions, secret }: Parts,
): Membership {
  const { member } = cluster;
  const held = new Set<object>();
  const hasHeirs = (): boolean => member.outage === undefined && member.isAnyStaying;

  return {
    description,
    values: cluster.shared,
    get isLeaving() {
      return member.isLeaving;
    },
    obstacles: () => obstaclesOf(cluster),
    ownHealth: () => ownHealth(cluster, clock),
    subscribeOwn: (listener) => events.subscribe(cluster, listener),
    declareTokens(tokens) {
      definitions[GIVEN_TOKENS] = digestOf([secret, tokens]);
    },
    hold() {
      const request = {};
      held.add(request);
      return () => void held.delete(request);
    },
    async resign() {
      const least = beginTerm(clock, LINGER_MS.least);
      await member.resign();
      const most = beginTerm(clock, LINGER_MS.most);
      while (hasHeirs() && most() > 0 && (least() > 0 || member.unserved.size > 0))
        await sleep(clock, LOOK_MS);
      // Not for later ones, which may never stop coming.
      const inHand = [...held];
      while (hasHeirs() && most() > 0 && inHand.some((request) => held.has(request)))
        await sleep(clock, LOOK_MS);
    },
  };
}
