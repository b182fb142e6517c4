/** What belongs to the whole cluster and to no shard, such as its tokens and its stop. */

import { messageOf } from '../../kernel/errors.ts';
import type { Cancel } from '../../kernel/ports.ts';
import type { Values } from '../../kernel/values.ts';
import type { ClusterRecord, SharedValue } from '../../record/cluster/port.ts';
import { unusable } from '../../record/cluster/postgres.ts';
import { mayBeStored, notStored } from './shard.ts';

/** The value that holds the stop, as JSON. */
export const STOP = 'stop';

export class SharedValues implements Values {
  readonly #record: ClusterRecord;
  readonly #tellAll: () => Promise<void>;
  readonly #values: Map<string, SharedValue> = new Map();
  readonly #listeners: Set<(name: string) => void> = new Set();

  readonly isStale: () => boolean;

  constructor(record: ClusterRecord, tellAll: () => Promise<void>, isStale = (): boolean => false) {
    this.isStale = isStale;
    this.#record = record;
    this.#tellAll = tellAll;
  }

  /** As of the last heartbeat. */
  get(name: string): string | undefined {
    return this.#values.get(name)?.value ?? undefined;
  }

  placeOf(name: string): string {
    return `The value "${name}" in ${this.#record.description}`;
  }

  onChange(listener: (name: string) => void): Cancel {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Reads the values again, unless they are known to be at that version. */
  async refresh(version?: number): Promise<void> {
    if (version === [...this.#values.values()].reduce((sum, one) => sum + one.version, 0)) return;
    for (const latest of await this.#record.shared()) {
      if (latest.version === this.#values.get(latest.name)?.version) continue;
      this.#values.set(latest.name, latest);
      for (const listener of this.#listeners) listener(latest.name);
    }
  }

  /**
   * Resolves once the record has the new value, and every host that can be reached has read it.
   * `change` runs again if another host got there first, and may throw to refuse.
   */
  async update(
    name: string,
    change: (value: string | undefined) => string | undefined,
  ): Promise<void> {
    for (let isStored = false; !isStored; ) {
      await this.refresh().catch((error) => Promise.reject(notStored(messageOf(error))));
      const value = change(this.get(name));
      if (value === this.get(name)) break;

      const version = this.#values.get(name)?.version ?? 0;
      isStored = await this.#record
        .share({ name, version, value: value ?? null })
        .catch((error) => Promise.reject(mayBeStored(messageOf(error))));
    }
    await this.#tellAll();
  }
}

/** For what is opened before the cluster is. Other hosts learn of a change at their next heartbeat. */
export async function valuesBeforeJoining(record: ClusterRecord): Promise<SharedValues> {
  const values = new SharedValues(record, async () => {});
  await values.refresh().catch((error) => Promise.reject(unusable(error, record.description)));
  return values;
}
