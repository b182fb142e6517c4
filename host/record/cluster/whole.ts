/** A cluster's record taken as a whole, to move data in or out. No running host uses this. */

import type { Charter, ClusterRecord, RecordRow } from './port.ts';

export interface Standing {
  charter: Charter;
  /** Their names. */
  liveHosts: string[];
  /** Whether it has any row or shared value. */
  hasData: boolean;
}

export type Snapshot = Standing & Pick<ClusterRecord, 'read' | 'shared'>;

export type PlacedRow = RecordRow & { shard: number };

export interface Contents {
  /** Each page is asked for once the one before it is on its way. */
  pages: Iterable<PlacedRow[]>;
  shared: ReadonlyMap<string, string>;
}

export interface WholeRecord {
  /** For people: which record this is, and where. Holds no credentials. */
  readonly description: string;
  /** `use` sees every shard as of one moment, or nothing if there is no cluster. */
  snapshot<T>(use: (snapshot: Snapshot | undefined) => Promise<T>): Promise<T>;
  /**
   * Makes the cluster as `wanted` unless there is one, and stores all of the contents or nothing. No
   * host takes a shard in the meantime. `contentsFor` may throw to refuse.
   */
  fill(wanted: Charter, contentsFor: (standing: Standing) => Contents): Promise<void>;
}
