import type { ActorKind } from '../../../actors/kernel/transaction.ts';
import { messageOf } from '../../kernel/errors.ts';
import { Recent } from '../../kernel/recent.ts';
import type { Store } from '../../record/port.ts';
import { SNAPSHOT_VERSION } from '../../record/tables.ts';
import { restore, type Snapshot } from './interpreter.ts';

export interface Actor {
  id: string;
  agent: string;
  kind: ActorKind;
  parent: string | null;
  snapshot: Snapshot;
}

export interface Unreadable {
  agent: string;
  unreadable: string;
}

const GENERATION_SIZE = 1_024;

/** Recently used actors. The rest are read from the store when they are needed. */
export class ActorCache {
  readonly #store: Store;
  readonly #recent: Recent<Actor> = new Recent(GENERATION_SIZE);

  constructor(store: Store) {
    this.#store = store;
  }

  load(id: string): Actor | Unreadable | undefined {
    const recent = this.#recent.get(id);
    if (recent) return recent;

    const actor = this.#read(id);
    if (actor && 'snapshot' in actor) this.keep(actor);
    return actor;
  }

  #read(id: string): Actor | Unreadable | undefined {
    const row = this.#store.get('actors', { id });
    if (!row) return undefined;
    if (row.version !== SNAPSHOT_VERSION) {
      return {
        agent: row.agent,
        unreadable: `its snapshot is of version ${row.version}, and this release reads version ${SNAPSHOT_VERSION}`,
      };
    }

    const { agent, kind, parent } = row;
    try {
      return { id, agent, kind, parent, snapshot: restore(kind, row.snapshot) };
    } catch (error) {
      return { agent, unreadable: `its snapshot cannot be read: ${messageOf(error)}` };
    }
  }

  keep(actor: Actor): void {
    this.#recent.set(actor.id, actor);
  }

  drop(id: string): void {
    this.#recent.delete(id);
  }

  /** After a rollback, since it may hold snapshots that were never committed. */
  clear(): void {
    this.#recent.clear();
  }
}
