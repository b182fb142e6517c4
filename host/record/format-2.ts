/** From format 1 to format 2. It names nothing of today's charts, so that it outlives them. */

import type { Database } from 'better-sqlite3';

type Fields = Record<string, unknown>;

interface Snapshot {
  value: unknown;
  context: Fields;
}

function renamed(fields: Fields, names: Record<string, string>): Fields {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [names[name] ?? name, value]),
  );
}

const STAMP = { stamp: 'evidenceVersion' };

const OWED_CALLS: Record<string, string> = {
  writer: 'commitment_card',
  verifier: 'commitment_verdict',
  second_verifier: 'commitment_verdict',
  classifier: 'classify',
  reader: 'note_obligations',
};

const UPGRADES: Record<string, (snapshot: Snapshot) => Snapshot> = {
  conversation: ({ value, context }) => ({
    value,
    context: renamed(context, { errand: 'helperTask', episode: 'triggeringMessage' }),
  }),

  commitment: ({ value, context }) => ({
    value,
    context: {
      ...renamed(context, STAMP),
      verdict: context.verdict && renamed(context.verdict as Fields, STAMP),
    },
  }),

  turn: ({ value, context }) => {
    const { owed, role } = context as { owed: Fields | null; role: string };
    const terms = { call: OWED_CALLS[role], mayWait: role !== 'classifier' };
    return { value, context: { ...context, owed: owed && { ...terms, ...owed } } };
  },

  verification: ({ value, context }) => ({ value, context: renamed(context, STAMP) }),
};

/** A damaged snapshot stays as it is, for the host to set aside and report. */
function upgradeSnapshot(kind: string, stored: string): string {
  const upgrade = UPGRADES[kind];
  try {
    return upgrade ? JSON.stringify(upgrade(JSON.parse(stored))) : stored;
  } catch {
    return stored;
  }
}

const EVENTS: Record<string, string> = {
  'episode.began': 'triggered',
  'hold.placed': 'block.placed',
  'hold.lifted': 'block.lifted',
  'tool.settled': 'tool.ended',
};

function upgradeMoves(stored: string): string {
  const moves = JSON.parse(stored) as [actor: string, event: string, state: unknown][];
  return JSON.stringify(
    moves.map(([actor, event, state]) => [actor, EVENTS[event] ?? event, state]),
  );
}

export function toFormat2(database: Database): void {
  database.function('upgrade_snapshot', upgradeSnapshot);
  database.function('upgrade_moves', upgradeMoves);
  database.exec(`
    ALTER TABLE parts RENAME TO commitment_turns;
    ALTER TABLE sightings RENAME TO obligation_exposures;

    ALTER TABLE usage ADD COLUMN cacheWriteTokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE usage ADD COLUMN estimatedTokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE accounts ADD COLUMN estimatedTokens INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX exposures_here ON obligation_exposures (conversation);
    ALTER TABLE transcript ADD COLUMN at INTEGER;

    DROP INDEX actors_foreign;
    UPDATE actors SET snapshot = upgrade_snapshot(kind, snapshot), version = 2 WHERE version = 1;
    CREATE INDEX actors_foreign ON actors (id) WHERE version <> 2;

    UPDATE journal SET moves = upgrade_moves(moves) WHERE json_valid(moves);
  `);
}
