import type { Shape } from './shape.ts';

/** Obligations, duties and notes. */
export const SQL = `
  CREATE TABLE obligations (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL, origin TEXT NOT NULL,
    requester TEXT NOT NULL, turn TEXT, kind TEXT NOT NULL, provenance TEXT NOT NULL, note TEXT,
    leadMs INTEGER NOT NULL, schedule TEXT, act INTEGER NOT NULL, createdAt INTEGER NOT NULL,
    status TEXT NOT NULL, version INTEGER NOT NULL, due TEXT, review TEXT NOT NULL, basis TEXT,
    successor TEXT, commitment TEXT, problem TEXT, expiresAt INTEGER, closedAt INTEGER,
    erased INTEGER NOT NULL, fingerprint TEXT NOT NULL, owedBy TEXT NOT NULL, owedTo TEXT NOT NULL,
    statement TEXT NOT NULL, passage TEXT, premises TEXT NOT NULL
  ) STRICT;
  CREATE INDEX obligations_in_order ON obligations (agent, ordinal);
  CREATE INDEX obligations_open ON obligations (agent, closedAt, ordinal) WHERE closedAt IS NULL;
  CREATE INDEX obligations_here ON obligations (origin, status, ordinal);
  CREATE INDEX obligations_alike ON obligations (origin, fingerprint, ordinal);

  CREATE TABLE obligation_changes (
    obligation TEXT, version INTEGER, at INTEGER NOT NULL, event TEXT NOT NULL,
    status TEXT NOT NULL, "by" TEXT NOT NULL, reason TEXT,
    PRIMARY KEY (obligation, version)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE occurrences (
    obligation TEXT, dueAt INTEGER, outcome TEXT NOT NULL, at INTEGER NOT NULL,
    "by" TEXT NOT NULL, commitment TEXT,
    PRIMARY KEY (obligation, dueAt)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE cues (
    obligation TEXT, cue TEXT, agent TEXT NOT NULL, origin TEXT NOT NULL, rank INTEGER NOT NULL,
    PRIMARY KEY (obligation, cue)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX cues_ranked ON cues (agent, cue, rank, origin);

  CREATE TABLE sightings (
    obligation TEXT, conversation TEXT, turn TEXT, PRIMARY KEY (obligation, conversation)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX sightings_by_turn ON sightings (turn) WHERE turn IS NOT NULL;

  CREATE TABLE notes (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL, origin TEXT NOT NULL,
    sender TEXT NOT NULL, digest TEXT NOT NULL, trusted INTEGER NOT NULL,
    receivedAt INTEGER NOT NULL, writtenAt INTEGER NOT NULL, timeZone TEXT NOT NULL, locale TEXT,
    status TEXT NOT NULL, problem TEXT, remarks TEXT NOT NULL, title TEXT
  ) STRICT;
  CREATE INDEX notes_in_order ON notes (agent, ordinal);
  CREATE INDEX notes_here ON notes (origin, digest);

  CREATE TABLE note_parts (
    note TEXT, part INTEGER, text TEXT NOT NULL, PRIMARY KEY (note, part)
  ) STRICT;

  CREATE TABLE mentions (
    obligation TEXT, note TEXT, ordinal INTEGER NOT NULL, dueAt INTEGER, question TEXT, wording TEXT,
    PRIMARY KEY (obligation, note)
  ) STRICT;
  CREATE INDEX mentions_by_note ON mentions (note, ordinal);
`;

export const SHAPES = {
  obligations: {
    key: ['id'],
    order: 'ordinal',
    json: ['schedule', 'due', 'review', 'premises'],
    flags: ['act', 'reminder', 'erased'],
  },
  obligation_changes: { key: ['obligation', 'version'], order: 'version' },
  occurrences: { key: ['obligation', 'dueAt'], order: 'dueAt' },
  cues: { key: ['obligation', 'cue'], order: 'rank', groups: ['obligation', 'agent'] },
  obligation_exposures: {
    key: ['obligation', 'conversation'],
    order: 'obligation',
    groups: ['turn', 'conversation'],
  },
  notes: { key: ['id'], order: 'ordinal', json: ['remarks'], flags: ['trusted'] },
  note_parts: { key: ['note', 'part'], order: 'part' },
  mentions: {
    key: ['obligation', 'note'],
    order: 'ordinal',
    groups: ['obligation'],
    json: ['question', 'wording'],
  },
} satisfies Record<string, Shape>;
