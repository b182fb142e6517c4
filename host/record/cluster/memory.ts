/** The cluster's record, in memory, for simulations and tests. It passes PostgreSQL's contract suite. */

import { HOUR_MS } from '../../../actors/kernel/limits.ts';
import type { Clock } from '../../kernel/ports.ts';
import type { Charter, ClusterRecord, Profile, RecordRow, SharedValue } from './port.ts';
import type { Standing, WholeRecord } from './whole.ts';

const ROWS_PER_PAGE = 2_000;

interface Shard {
  shard: number;
  owner: string | null;
  epoch: number;
  seq: number;
  expiresAt: number;
  rows: Map<string, RecordRow>;
}

const placeOf = ({ table, key }: Omit<RecordRow, 'body'>): string => `${table} ${key}`;

const inOrder = <T>(map: Map<string, T>): [string, T][] =>
  [...map].sort(([a], [b]) => (a < b ? -1 : 1));

function pageOf(rows: Shard['rows'] | undefined, after: Omit<RecordRow, 'body'>): RecordRow[] {
  if (!rows) return [];
  const last = placeOf(after);
  const places = [...rows.keys()].filter((place) => place > last).sort();
  return places.slice(0, ROWS_PER_PAGE).flatMap((place) => rows.get(place) ?? []);
}

export function memoryRecord(clock: Pick<Clock, 'now'>): ClusterRecord & WholeRecord {
  const hosts = new Map<string, { profile: Profile; expiresAt: number }>();
  const shared = new Map<string, SharedValue>();
  const shards: Shard[] = [];
  let charter: Charter | undefined;

  const at = (shard: number, epoch: number): Shard | undefined =>
    shards[shard]?.epoch === epoch ? shards[shard] : undefined;

  function found(wanted: Charter): Charter {
    charter ??= wanted;
    while (shards.length < charter.shards) {
      const unowned = { owner: null, epoch: 0, seq: 0, expiresAt: -Infinity };
      shards.push({ shard: shards.length, ...unowned, rows: new Map() });
    }
    return charter;
  }

  const standing = (charter: Charter): Standing => ({
    charter,
    liveHosts: inOrder(hosts)
      .filter(([, { expiresAt }]) => expiresAt > clock.now())
      .map(([, { profile }]) => profile.name),
    hasData: shared.size > 0 || shards.some(({ rows }) => rows.size > 0),
  });

  return {
    description: 'a record in memory',

    found: async (wanted) => found(wanted),

    async beat(host, profile, leaseMs) {
      const now = clock.now();
      hosts.set(host, { profile, expiresAt: now + leaseMs });
      for (const [id, { expiresAt }] of hosts) if (expiresAt < now - HOUR_MS) hosts.delete(id);
      const own = shards.filter(({ owner }) => owner === host);
      for (const shard of own) shard.expiresAt = now + leaseMs;

      return {
        hosts: inOrder(hosts).map(([id, { profile, expiresAt }]) => ({
          id,
          isLive: expiresAt > now,
          profile,
        })),
        leases: shards.map(({ shard, epoch, owner, expiresAt }) => ({
          shard,
          epoch,
          owner,
          isLive: expiresAt > now,
        })),
        renewed: own.map(({ shard, epoch }) => ({ shard, epoch })),
        sharedVersion: [...shared.values()].reduce((sum, { version }) => sum + version, 0),
      };
    },

    async take({ shard, epoch }, host, leaseMs) {
      const lease = at(shard, epoch);
      if (!lease || (lease.owner !== host && lease.expiresAt > clock.now())) return undefined;
      Object.assign(lease, { owner: host, epoch: epoch + 1, expiresAt: clock.now() + leaseMs });
      return { shard, epoch: lease.epoch, seq: lease.seq };
    },

    async release({ shard, epoch }) {
      Object.assign(at(shard, epoch) ?? {}, { owner: null, expiresAt: -Infinity });
    },

    leave: async (host) => void hosts.delete(host),

    async write({ shard, epoch }, seq, changes) {
      const lease = at(shard, epoch);
      if (!lease || (lease.seq !== seq - 1 && lease.seq !== seq)) return false;
      lease.seq = seq;
      for (const { table, key, body } of changes) {
        if (body === null) lease.rows.delete(placeOf({ table, key }));
        else lease.rows.set(placeOf({ table, key }), { table, key, body });
      }
      return true;
    },

    read: async (shard, after) => pageOf(shards[shard]?.rows, after),

    locate: async (row) => shards.find(({ rows }) => rows.has(placeOf(row)))?.shard,

    shared: async () => [...shared.values()],

    async share({ name, version, value }) {
      if ((shared.get(name)?.version ?? 0) !== version) return false;
      shared.set(name, { name, version: version + 1, value });
      return true;
    },

    async snapshot(use) {
      const copies = shards.map(({ rows }) => new Map(rows));
      const values = [...shared.values()];
      return use(
        charter && {
          ...standing(charter),
          read: async (shard, after) => pageOf(copies[shard], after),
          shared: async () => values,
        },
      );
    },

    async fill(wanted, contentsFor) {
      const contents = contentsFor(standing(charter ?? wanted));
      const rows = [...contents.pages].flat();
      found(wanted);
      for (const lease of shards)
        Object.assign(lease, { owner: null, epoch: lease.epoch + 1, expiresAt: -Infinity });
      for (const { shard, ...row } of rows) shards[shard]?.rows.set(placeOf(row), row);
      for (const [name, value] of contents.shared) shared.set(name, { name, version: 1, value });
    },

    async close() {},
  };
}
