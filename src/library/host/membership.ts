/** What the server needs of a cluster's host, beyond what any host offers. */

import type { Cancel } from '../../../host/kernel/ports.ts';
import type { Values } from '../../../host/kernel/values.ts';
import type { Health, HealthFinding } from '../../../host/runtime/health.ts';
import type { Host } from './host.ts';

export interface Membership {
  /** For people: this host's name, and the cluster's record. */
  readonly description: string;
  readonly values: Values;
  readonly isLeaving: boolean;
  /** Why it should be sent no requests. It answers at once. */
  obstacles(): HealthFinding[];
  /** Its figures are of this host's shards alone. */
  ownHealth(): Promise<Health>;
  /** Hears the events of this host's shards alone. */
  subscribeOwn: Host['subscribe'];
  /** Tells the other hosts which tokens this one was given, so that a difference is reported. */
  declareTokens(tokens: unknown): void;
  /** Has `resign` wait a while for a request that cannot simply be sent again. Call the result at its end. */
  hold(): Cancel;
  /** Hands its shards over, and resolves once requests may stop coming. It answers them until it is closed. */
  resign(): Promise<void>;
}

export const MEMBERSHIP = Symbol();

/** Nothing, for a single host. */
export function membershipOf(host: Host): Membership | undefined {
  return (host as Host & { [MEMBERSHIP]?: Membership })[MEMBERSHIP];
}
