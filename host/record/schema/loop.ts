import type { Shape } from './shape.ts';

/** What the step loop keeps for every chart. */
export const SQL = `
  CREATE TABLE agents (
    id TEXT PRIMARY KEY, seq INTEGER NOT NULL, ordinal INTEGER NOT NULL, hosted INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE actors (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, kind TEXT NOT NULL, parent TEXT,
    version INTEGER NOT NULL, snapshot TEXT NOT NULL, endedAt INTEGER
  ) STRICT;
  CREATE INDEX actors_live ON actors (agent, kind, id) WHERE endedAt IS NULL;
  CREATE INDEX actors_by_parent ON actors (parent);
  CREATE INDEX actors_foreign ON actors (id) WHERE version <> 1;

  CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    agent TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL,
    cause TEXT NOT NULL, moves TEXT NOT NULL, announcements TEXT NOT NULL
  ) STRICT;

  CREATE TABLE timers (
    actor TEXT, key TEXT, agent TEXT NOT NULL, dueAt INTEGER NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (actor, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX timers_due ON timers (dueAt);

  CREATE TABLE outbox (
    actor TEXT PRIMARY KEY, agent TEXT NOT NULL, token TEXT NOT NULL, effect TEXT NOT NULL,
    at INTEGER NOT NULL, tries INTEGER NOT NULL, note TEXT, parked INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE set_aside (
    actor TEXT, cause TEXT, agent TEXT NOT NULL, at INTEGER NOT NULL, reason TEXT NOT NULL,
    PRIMARY KEY (actor, cause)
  ) STRICT, WITHOUT ROWID;
`;

export const SHAPES = {
  agents: { key: ['id'], order: 'id', flags: ['hosted'] },
  actors: { key: ['id'], order: 'id' },
  journal: { key: [], order: 'id', packed: ['moves', 'announcements'] },
  timers: { key: ['actor', 'key'], order: 'dueAt', groups: ['actor'], json: ['event'] },
  outbox: {
    key: ['actor'],
    order: 'at',
    json: ['effect', 'note'],
    flags: ['parked'],
  },
  set_aside: { key: ['actor', 'cause'], order: 'at' },
} satisfies Record<string, Shape>;
