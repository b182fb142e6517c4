import type { Shape } from './shape.ts';

/** Images and PDFs, and what refers to them. Format 2 adds these. */
export const SQL = `
  CREATE TABLE blobs (
    agent TEXT NOT NULL, hash TEXT NOT NULL, "offset" INTEGER NOT NULL, data TEXT NOT NULL,
    PRIMARY KEY (agent, hash, "offset")
  ) STRICT;

  CREATE TABLE attachments (
    agent TEXT, ordinal INTEGER, position INTEGER, origin TEXT NOT NULL, name TEXT NOT NULL,
    mediaType TEXT NOT NULL, hash TEXT NOT NULL, bytes INTEGER NOT NULL, isSeen INTEGER NOT NULL,
    PRIMARY KEY (agent, ordinal, position)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX attachments_here ON attachments (origin, ordinal);
  CREATE INDEX attachments_by_hash ON attachments (agent, hash);
`;

export const SHAPES = {
  blobs: { key: ['agent', 'hash', 'offset'], order: 'offset' },
  attachments: {
    key: ['agent', 'ordinal', 'position'],
    order: 'ordinal',
    groups: ['origin'],
    flags: ['isSeen'],
  },
} satisfies Record<string, Shape>;
