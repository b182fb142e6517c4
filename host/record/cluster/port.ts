/**
 * A cluster's record: the current rows of every shard, and who owns each shard.
 *
 * A call that rejects may or may not have taken effect, and may yet do so. Each is therefore safe to
 * repeat, and harmless if it arrives late.
 */

import { z } from 'zod';

/** What is fixed when a cluster is made. */
export interface Charter {
  /** The data format of its rows. */
  format: number;
  shards: number;
  /** Known only to those who can read the record. Hosts seal their messages with it. */
  secret: string;
}

/** What a host says of itself at each heartbeat. */
export const profileSchema = z.object({
  /** For people. */
  name: z.string(),
  /** By agent id, a digest of its definition. */
  definitions: z.record(z.string(), z.string()),
  isLeaving: z.boolean(),
  /** Why other hosts would serve its shards better. */
  problem: z.string().nullable(),
  /** The shards that it has taken and is still reading. */
  loading: z.array(z.int()),
  /** How long its slowest shard has waited for its latest write. */
  lagMs: z.number(),
});

export type Profile = z.output<typeof profileSchema>;

/** One spell of ownership. Whoever takes a shard raises its epoch, which fences the last owner out. */
export interface Tenure {
  shard: number;
  epoch: number;
}

export const rosterSchema = z.object({
  /** Every host that has not left, in order of id. One that died is listed for an hour. */
  hosts: z.array(z.object({ id: z.string(), isLive: z.boolean(), profile: profileSchema })),
  /** Every shard, in order. */
  leases: z.array(
    z.object({
      shard: z.int(),
      epoch: z.int(),
      owner: z.string().nullable(),
      /** By the record's clock. */
      isLive: z.boolean(),
    }),
  ),
  /** The leases that this very heartbeat extended. Only these may be relied on. */
  renewed: z.array(z.object({ shard: z.int(), epoch: z.int() })),
  /** Rises with every change to a shared value. */
  sharedVersion: z.int(),
});

export type Roster = z.output<typeof rosterSchema>;

export interface RecordRow {
  table: string;
  key: string;
  /** The row's values, as JSON. */
  body: string;
}

/** A `null` body removes the row. */
export type RowChange = Omit<RecordRow, 'body'> & { body: string | null };

export interface SharedValue {
  name: string;
  /** 0 before it is first set. */
  version: number;
  value: string | null;
}

export interface ClusterRecord {
  /** For people: which record this is, and where. Holds no credentials. */
  readonly description: string;
  /** Makes the cluster as `wanted` unless there is one, and gives the charter that stands. */
  found(wanted: Charter): Promise<Charter>;

  /** Extends the host's own life and all its leases. */
  beat(host: string, profile: Profile, leaseMs: number): Promise<Roster>;
  /**
   * Takes a shard that is still at the epoch last `seen`, unless another host's lease on it is live.
   * Gives the number of its last write.
   */
  take(
    seen: Tenure,
    host: string,
    leaseMs: number,
  ): Promise<(Tenure & { seq: number }) | undefined>;
  release(tenure: Tenure): Promise<void>;
  leave(host: string): Promise<void>;

  /**
   * Stores all of the changes or none, as the shard's write number `seq`. Gives false if the epoch
   * has passed, or the shard's last write is neither this one nor the one before it.
   */
  write(tenure: Tenure, seq: number, changes: readonly RowChange[]): Promise<boolean>;
  /** The next page of a shard's rows, in order of table and key. Empty at the end. */
  read(shard: number, after: Omit<RecordRow, 'body'>): Promise<RecordRow[]>;

  /** The shard that has a row, if any has. */
  locate(row: Omit<RecordRow, 'body'>): Promise<number | undefined>;

  /** The values that belong to no shard. */
  shared(): Promise<SharedValue[]>;
  /** Stores the value as the version after the given one. Gives false if that is no longer the latest. */
  share(value: SharedValue): Promise<boolean>;

  close(): Promise<void>;
}

/** All of a shard's rows, a page at a time. The next page is on its way while one is in use. */
export async function* pagesOf(
  record: Pick<ClusterRecord, 'read'>,
  shard: number,
): AsyncGenerator<RecordRow[]> {
  let page = await record.read(shard, { table: '', key: '' });
  for (let last = page.at(-1); last; last = page.at(-1)) {
    const next = record.read(shard, last);
    next.catch(() => {});
    yield page;
    page = await next;
  }
}
