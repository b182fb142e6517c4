/**
 * A cluster's health, as one host sees it. It never waits for PostgreSQL or for a shard that is moving.
 * What is wrong with another host is a warning, until it has kept a shard out of service for long.
 */

import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { count } from '../../../actors/kernel/text.ts';
import { differencesIn } from '../../../host/control/cluster/definitions.ts';
import { hostClosed } from '../../../host/kernel/errors.ts';
import { atMost, type Clock } from '../../../host/kernel/ports.ts';
import type { ClusterHealth, Health, HealthFinding } from '../../../host/runtime/health.ts';
import { mergeHealth } from '../../../host/runtime/merged-health.ts';
import type { HostCluster, Served } from './shard.ts';

/** Another host has time to give up on a shard of its own and still answer. */
const SHARD_MS = 1.5 * SECOND_MS;
const HOST_MS = 2 * SECOND_MS;
const STALE_MS = 5 * MINUTE_MS;
const UNSERVED_MS = MINUTE_MS;
const MOST_DIFFERENCES = 10;

interface Part {
  health: Health;
  shards: number[];
}

/** Each shard's report that is being made, and its last. */
const reports = new WeakMap<Served, { next?: Promise<void>; last?: Health; lastAt?: number }>();

/** A shard that is too large to report in time gives the last report that it finished. */
async function latestOf(served: Served, clock: Clock): Promise<Health | undefined> {
  const report = reports.get(served) ?? {};
  reports.set(served, report);
  report.next ??= served.host.health().then(
    (last) => void Object.assign(report, { next: undefined, last, lastAt: clock.now() }),
    () => void reports.delete(served),
  );
  await atMost(clock, SHARD_MS, report.next);
  const { last, lastAt = 0 } = reports.get(served) ?? {};
  return clock.now() - lastAt < STALE_MS ? last : undefined;
}

/** Of the shards that this host serves. */
export async function ownPart({ member }: HostCluster, clock: Clock): Promise<Part> {
  const asked = member.shards.map(async ({ state, trouble, served, tenure: { shard } }) => {
    const health = state === 'serving' && !trouble && served && (await latestOf(served, clock));
    return health ? [{ health, shard }] : [];
  });
  const answers = (await Promise.all(asked)).flat();
  return {
    health: mergeHealth(answers.map(({ health }) => health)),
    shards: answers.map(({ shard }) => shard),
  };
}

/** Why a load balancer should send this host no requests. */
export function obstaclesOf(cluster: HostCluster): HealthFinding[] {
  const { isLeaving, outage, shards } = cluster.member;
  const trouble =
    outage ?? shards.find(({ state, trouble }) => state === 'serving' && trouble)?.trouble;
  return [
    isLeaving && { code: 'leaving', message: 'This host is leaving the cluster. Use another.' },
    trouble && { code: 'store_unavailable', message: `Nothing can be stored: ${trouble}.` },
    cluster.isCutOff && {
      code: 'peers_unreachable',
      message: 'This host cannot reach the others: it is not connected to NATS.',
    },
  ].filter((finding) => typeof finding === 'object');
}

function standingOf({ id: self, member, shards }: HostCluster): ClusterHealth {
  const { hosts, leases } = member.roster;
  const isReplaced = (lost: (typeof hosts)[number]): boolean =>
    hosts.some(
      ({ id, isLive, profile }) => isLive && id > lost.id && profile.name === lost.profile.name,
    );
  const ownLagMs = Math.max(0, ...member.shards.map(({ lagMs }) => lagMs));

  return {
    host: self,
    shards: shards.length,
    unserved: [...member.unserved.keys()],
    hosts: hosts
      .filter((host) => host.isLive || !isReplaced(host))
      .map(({ id, isLive, profile: { name, isLeaving, problem, lagMs } }) => ({
        id,
        name,
        state: isLive ? (isLeaving ? 'leaving' : 'serving') : 'lost',
        shards: leases.filter((one) => one.isLive && one.owner === id).map(({ shard }) => shard),
        lag_ms: isLive ? Math.round(id === self ? ownLagMs : lagMs) : null,
        problem: isLive ? problem : null,
      })),
  };
}

function hostWarnings({ hosts }: ClusterHealth): HealthFinding[] {
  return hosts.flatMap(({ name, state, problem }) => {
    if (state === 'lost') {
      const message = `Host "${name}" is gone without a handover. The others take its shards.`;
      return { code: 'host_lost', message };
    }
    return problem ? { code: 'host_trouble', message: `Host "${name}": ${problem}.` } : [];
  });
}

/** `expected` are the shards that the parts should cover. */
function reportOf(cluster: HostCluster, clock: Clock, parts: Part[], expected: number[]): Health {
  const { member } = cluster;
  const health = mergeHealth(parts.map((part) => part.health));
  const standing = standingOf(cluster);
  const problems = [...obstaclesOf(cluster), ...health.problems];
  const warnings = [...health.warnings, ...hostWarnings(standing)];

  const heard = new Set(parts.flatMap(({ shards }) => shards));
  const silent = expected.filter((shard) => !heard.has(shard));
  if (silent.length > 0) {
    warnings.push({
      code: 'shards_silent',
      message: `This report leaves out the agents of ${count(silent.length, 'shard')} that did not answer, as while moving between hosts.`,
    });
  }
  const stuck = [...member.unserved].filter(([, since]) => clock.now() - since > UNSERVED_MS);
  if (stuck.length > 0 && member.outage === undefined) {
    problems.push({
      code: 'shards_unserved',
      message: `No host has served ${count(stuck.length, 'shard')} for over a minute, so their agents do no work. See the hosts' logs.`,
    });
  }
  for (const message of differencesIn(member.roster).slice(0, MOST_DIFFERENCES))
    warnings.push({ code: 'definitions_differ', message });

  return { ...health, ok: problems.length === 0, problems, warnings, cluster: standing };
}

/** Its figures are of this host's shards alone, so that those of all hosts add up. */
export async function ownHealth(cluster: HostCluster, clock: Clock): Promise<Health> {
  return reportOf(cluster, clock, [await ownPart(cluster, clock)], []);
}

export async function clusterHealth(cluster: HostCluster, clock: Clock): Promise<Health> {
  if (cluster.isClosed) throw hostClosed();
  const others = cluster.isCutOff ? [] : cluster.others;
  const parts: Part[][] = [];
  const asked = [cluster.id, ...others].map(async (host, place) => {
    parts[place] = [await cluster.callHost<Part>(host, 'health')];
  });
  await atMost(clock, HOST_MS, Promise.allSettled(asked));
  return reportOf(cluster, clock, parts.flat(), cluster.shards);
}
