import type { Shape } from './shape.ts';

/** Assignment sources, and what became of each item that they listed. */
export const SQL = `
  CREATE TABLE sources (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, name TEXT NOT NULL, definition TEXT NOT NULL,
    UNIQUE (agent, name)
  ) STRICT;

  CREATE TABLE assignments (
    agent TEXT, source TEXT, ref TEXT, item TEXT NOT NULL, ordinal INTEGER NOT NULL,
    state TEXT NOT NULL, commitment TEXT, missed INTEGER NOT NULL,
    PRIMARY KEY (agent, ref, source)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX assignments_in_order ON assignments (agent, source, ordinal);
  CREATE INDEX assignments_by_state ON assignments (agent, source, state, ordinal);
`;

export const SHAPES = {
  sources: { key: ['id'], order: 'name', json: ['definition'] },
  assignments: { key: ['agent', 'ref', 'source'], order: 'ordinal', flags: ['missed'] },
} satisfies Record<string, Shape>;
