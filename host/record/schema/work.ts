import type { Shape } from './shape.ts';

/** Conversations, commitments and all that goes with them. */
export const SQL = `
  CREATE TABLE conversations (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, name TEXT NOT NULL,
    owner TEXT NOT NULL, audience TEXT NOT NULL, connector TEXT, UNIQUE (agent, name)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE messages (
    conversation TEXT, role TEXT, id TEXT, agent TEXT NOT NULL, ordinal INTEGER NOT NULL,
    at INTEGER NOT NULL, sender TEXT, state TEXT, turn TEXT, reply INTEGER, commitment TEXT,
    statusLine TEXT, extra TEXT, text TEXT NOT NULL,
    PRIMARY KEY (conversation, role, id)
  ) STRICT;
  CREATE INDEX messages_in_order ON messages (conversation, ordinal);
  CREATE INDEX messages_by_turn ON messages (turn, ordinal) WHERE turn IS NOT NULL;
  CREATE INDEX messages_unanswered ON messages (at) WHERE state IN ('queued', 'taken', 'failed');

  CREATE TABLE inbox (
    conversation TEXT, ordinal INTEGER, kind TEXT NOT NULL, sender TEXT,
    ownTurn INTEGER NOT NULL, answers TEXT, body TEXT NOT NULL,
    PRIMARY KEY (conversation, ordinal)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE transcript (
    thread TEXT, "offset" INTEGER, size INTEGER NOT NULL, origin TEXT NOT NULL, entry TEXT NOT NULL,
    PRIMARY KEY (thread, "offset")
  ) STRICT;

  CREATE TABLE pins (
    conversation TEXT, key TEXT, agent TEXT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (conversation, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX pins_live ON pins (agent, conversation);

  CREATE TABLE commitments (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL,
    conversation TEXT NOT NULL, origin TEXT NOT NULL, key TEXT NOT NULL, status TEXT NOT NULL,
    version INTEGER NOT NULL, requester TEXT NOT NULL, createdAt INTEGER NOT NULL, closedAt INTEGER
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX commitments_in_order ON commitments (agent, ordinal);
  CREATE INDEX commitments_open ON commitments (agent, closedAt, ordinal) WHERE closedAt IS NULL;
  CREATE INDEX commitments_open_for ON commitments (origin, ordinal) WHERE closedAt IS NULL;
  CREATE INDEX commitments_open_here ON commitments (conversation, ordinal) WHERE closedAt IS NULL;

  CREATE TABLE history (
    commitment TEXT, version INTEGER, ordinal INTEGER NOT NULL, at INTEGER NOT NULL,
    event TEXT NOT NULL, status TEXT NOT NULL, "by" TEXT, reason TEXT,
    PRIMARY KEY (commitment, version)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE documents (
    owner TEXT, kind TEXT, origin TEXT NOT NULL, body TEXT, PRIMARY KEY (owner, kind)
  ) STRICT;

  CREATE TABLE verdicts (
    commitment TEXT, ordinal INTEGER, at INTEGER NOT NULL, attempt INTEGER NOT NULL,
    verification TEXT NOT NULL, outcome TEXT NOT NULL, "current" INTEGER NOT NULL,
    summary TEXT NOT NULL, findings TEXT NOT NULL,
    PRIMARY KEY (commitment, ordinal)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX verdicts_by_time ON verdicts (at);

  CREATE TABLE receipts (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL, at INTEGER NOT NULL,
    turn TEXT NOT NULL, origin TEXT NOT NULL, tool TEXT NOT NULL, effect TEXT NOT NULL,
    status TEXT NOT NULL, cut INTEGER NOT NULL, reserves TEXT, decidedBy TEXT, args TEXT, result TEXT
  ) STRICT;
  CREATE INDEX receipts_by_turn ON receipts (turn, ordinal);
  CREATE INDEX receipts_by_status ON receipts (agent, status, ordinal);
  CREATE INDEX receipts_reserving ON receipts (agent, reserves) WHERE reserves IS NOT NULL;

  CREATE TABLE parts (
    commitment TEXT, turn TEXT, role TEXT NOT NULL, PRIMARY KEY (commitment, turn)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX parts_by_turn ON parts (turn);

  CREATE TABLE usage (
    turn TEXT PRIMARY KEY, agent TEXT NOT NULL, role TEXT NOT NULL, at INTEGER NOT NULL,
    calls INTEGER NOT NULL, inputTokens INTEGER NOT NULL, outputTokens INTEGER NOT NULL,
    cachedTokens INTEGER NOT NULL, cost REAL NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX usage_by_time ON usage (at);

  CREATE TABLE accounts (
    id TEXT PRIMARY KEY, "limit" TEXT NOT NULL, used TEXT NOT NULL, reserved INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE deliveries (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL, conversation TEXT NOT NULL,
    role TEXT NOT NULL, state TEXT NOT NULL, platformId TEXT, problem TEXT, decidedBy TEXT,
    closedAt INTEGER
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX deliveries_in_order ON deliveries (agent, ordinal);
  CREATE INDEX deliveries_by_platform_id ON deliveries (conversation, platformId);
  CREATE INDEX deliveries_open ON deliveries (agent, closedAt, ordinal) WHERE closedAt IS NULL;
  CREATE INDEX deliveries_open_here ON deliveries (conversation, ordinal) WHERE closedAt IS NULL;

  CREATE TABLE subagents (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, ordinal INTEGER NOT NULL, conversation TEXT NOT NULL,
    role TEXT NOT NULL, label TEXT NOT NULL, commitments TEXT NOT NULL, waitingFor TEXT, outcome TEXT
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX subagents_live ON subagents (agent, conversation) WHERE outcome IS NULL;
  CREATE INDEX subagents_running ON subagents (conversation, ordinal) WHERE outcome IS NULL;
`;

export const SHAPES = {
  conversations: { key: ['id'], order: 'id', json: ['audience'] },
  messages: {
    key: ['conversation', 'role', 'id'],
    order: 'ordinal',
    groups: ['conversation', 'turn'],
    json: ['extra'],
  },
  inbox: {
    key: ['conversation', 'ordinal'],
    order: 'ordinal',
    groups: ['conversation'],
    flags: ['ownTurn'],
  },
  transcript: {
    key: ['thread', 'offset'],
    order: 'offset',
    groups: ['thread'],
    json: ['entry'],
  },
  pins: { key: ['conversation', 'key'], order: 'key', groups: ['conversation'] },
  commitments: {
    key: ['id'],
    order: 'ordinal',
    groups: ['conversation', 'origin'],
    closedBy: 'closedAt',
  },
  history: { key: ['commitment', 'version'], order: 'version' },
  documents: {
    key: ['owner', 'kind'],
    order: 'kind',
    groups: ['owner'],
    json: ['body'],
  },
  verdicts: {
    key: ['commitment', 'ordinal'],
    order: 'ordinal',
    groups: ['commitment'],
    json: ['findings', 'objections'],
    flags: ['current'],
  },
  receipts: {
    key: ['id'],
    order: 'ordinal',
    groups: ['turn', 'origin'],
    json: ['args', 'result'],
    flags: ['cut'],
  },
  commitment_turns: {
    key: ['commitment', 'turn'],
    order: 'turn',
    groups: ['commitment', 'turn'],
  },
  usage: { key: ['turn'], order: 'turn' },
  accounts: { key: ['id'], order: 'id', json: ['limit', 'used'] },
  deliveries: { key: ['id'], order: 'ordinal' },
  subagents: {
    key: ['id'],
    order: 'ordinal',
    groups: ['conversation'],
    closedBy: 'outcome',
    json: ['commitments'],
  },
} satisfies Record<string, Shape>;
