import { SECOND_MS } from '../../actors/kernel/limits.ts';
import { beginTerm } from '../../host/control/cluster/lease.ts';
import { type Clock, sleep } from '../../host/kernel/ports.ts';
import type { HostCluster } from './cluster-shard.ts';
import type { Membership } from './membership.ts';

/** After its handover, a host answers on while a load balancer notices, and while its last shards are being read. */
const LINGER_MS = { least: 2 * SECOND_MS, most: 20 * SECOND_MS };
const LOOK_MS = 100;

export function membershipIn(cluster: HostCluster, description: string, clock: Clock): Membership {
  const { member } = cluster;
  const hasHeirs = (): boolean =>
    member.outage === undefined &&
    member.roster.hosts.some(({ isLive, profile }) => isLive && !profile.isLeaving);

  return {
    description,
    values: cluster.shared,
    get isLeaving() {
      return member.isLeaving;
    },
    async resign() {
      const least = beginTerm(clock, LINGER_MS.least);
      await cluster.resign();
      const most = beginTerm(clock, LINGER_MS.most);
      while (hasHeirs() && most() > 0 && (least() > 0 || cluster.unserved.length > 0))
        await sleep(clock, LOOK_MS);
    },
  };
}
