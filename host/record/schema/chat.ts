import type { Shape } from './shape.ts';

/** What capture decided, and who may see what. */
export const SQL = `
  CREATE TABLE captures (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL, at INTEGER NOT NULL,
    conversation TEXT NOT NULL, role TEXT NOT NULL, message TEXT NOT NULL, sender TEXT NOT NULL,
    mode TEXT NOT NULL, state TEXT NOT NULL, decision TEXT, problem TEXT, closedAt INTEGER
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX captures_in_order ON captures (agent, ordinal);
  CREATE INDEX captures_open_here ON captures (conversation, ordinal) WHERE closedAt IS NULL;

  CREATE TABLE identities (
    agent TEXT, identity TEXT, person TEXT NOT NULL, code TEXT, codeAt INTEGER,
    PRIMARY KEY (agent, identity)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX identities_by_person ON identities (person);

  CREATE TABLE shares (
    commitment TEXT, conversation TEXT, "by" TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (commitment, conversation)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE borrowed (
    origin TEXT, clears INTEGER, kind TEXT, id TEXT, agent TEXT NOT NULL, lender TEXT NOT NULL,
    ordinal INTEGER NOT NULL, turn TEXT,
    PRIMARY KEY (origin, clears, kind, id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX borrowed_from ON borrowed (lender, ordinal);
`;

export const SHAPES = {
  captures: { key: ['id'], order: 'ordinal', json: ['decision'] },
  identities: { key: ['agent', 'identity'], order: 'identity' },
  shares: { key: ['commitment', 'conversation'], order: 'conversation' },
  borrowed: { key: ['origin', 'clears', 'kind', 'id'], order: 'ordinal' },
} satisfies Record<string, Shape>;
