/** From format 1 to format 2. It names nothing of today's charts, so that it outlives them. */

import type { Database } from 'better-sqlite3';
import { nameAgents } from './format-2-agents.ts';
import * as attachments from './schema/attachments.ts';
import * as audit from './schema/audit.ts';
import { createSearchIndex } from './search.ts';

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

/** Format 1 kept in these fields of a commitment what is now the state of a region. */
interface Flags {
  unsettled?: boolean;
  verifying?: boolean;
  overtaken?: boolean;
  unsaved?: boolean;
  calls?: Record<string, string>;
  wait?: { reason: string } | null;
  shortOf?: string | null;
  escalation?: string | null;
}

const nameOf = (state: unknown): string =>
  typeof state === 'string' ? state : String(Object.keys(state ?? {})[0]);

const workOf = (value: unknown): Fields | undefined =>
  (value as { active?: { work: Fields } }).active?.work;

function withRegions(value: unknown, flags: Flags): unknown {
  const { active } = value as { active?: Fields };
  if (!active) return value;

  const calls = Object.values(flags.calls ?? {});
  const resting = flags.overtaken ? 'overtaken' : 'idle';
  const regions = {
    attempt: flags.unsettled ? 'unsettled' : 'settled',
    verification: flags.verifying ? 'running' : resting,
    calls: ['uncertain_write', 'approval', 'writing'].find((one) => calls.includes(one)) ?? 'none',
    wait: flags.wait?.reason ?? 'none',
    allowance: flags.shortOf ? 'spent' : 'left',
    escalation: flags.escalation ? 'due' : 'none',
    workspace: flags.unsaved ? 'unsaved' : 'saved',
  };
  return { active: { ...active, ...regions } };
}

function upgradeCommitment({ value, context }: Snapshot): Snapshot {
  const {
    hasCard,
    progressed,
    isOffer,
    overdue,
    unsettled,
    verifying,
    overtaken,
    unsaved,
    ...kept
  } = context;
  const isAtWork = nameOf(workOf(value)) === 'in_progress';
  return {
    value: withRegions(value, {
      ...context,
      unsaved: Boolean(isAtWork ? kept.hasOwnWorkspace : unsaved),
    }),
    context: {
      ...renamed(kept, STAMP),
      verdict: kept.verdict && renamed(kept.verdict as Fields, STAMP),
      cardVersion: 1,
      cameWithCard: hasCard && kept.writers === 0,
      achievedThisAttempt: progressed ? 1 : 0,
    },
  };
}

/** A move in the journal has no context, so it gets only the flags that its state implies. */
function impliedFlags(work: Fields): Flags {
  const state = nameOf(work.waiting ?? work);
  return {
    unsettled: state === 'verifying',
    verifying: work.verifying === 'judging',
    unsaved: state === 'checkpointing',
    calls: { call: state },
    wait: ['human_input', 'access', 'external'].includes(state) ? { reason: state } : null,
    shortOf: state === 'allowance' ? state : null,
    escalation: state === 'escalated' ? state : null,
  };
}

/** These states of a turn have gained states of their own. */
const INNER_STATES: Record<string, string> = { using_tool: 'started', attending: 'waiting' };

function withInnerState(value: unknown): unknown {
  const { running } = value as Fields;
  const inner = typeof running === 'string' && INNER_STATES[running];
  return inner ? { running: { [running]: inner } } : value;
}

const UPGRADES: Record<string, (snapshot: Snapshot) => Snapshot> = {
  conversation: ({ value, context }) => ({
    value,
    context: renamed(context, { errand: 'helperTask', episode: 'triggeringMessage' }),
  }),

  commitment: upgradeCommitment,

  turn: ({ value, context }) => {
    const { owed, role } = context as { owed: Fields | null; role: string };
    const terms = { call: OWED_CALLS[role], mayWait: role !== 'classifier' };
    return {
      value: withInnerState(value),
      context: { ...context, owed: owed && { ...terms, ...owed } },
    };
  },

  verification: ({ value, context }) => ({
    value,
    context: { ...renamed(context, STAMP), objections: [] },
  }),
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
    moves.map(([actor, event, state]) => {
      const work = workOf(state);
      return [
        actor,
        EVENTS[event] ?? event,
        work ? withRegions(state, impliedFlags(work)) : withInnerState(state),
      ];
    }),
  );
}

export function toFormat2(database: Database): void {
  database.function('upgrade_snapshot', upgradeSnapshot);
  database.function('upgrade_moves', upgradeMoves);
  database.exec(attachments.SQL);
  database.exec(audit.SQL);
  database.exec(`
    ALTER TABLE parts RENAME TO commitment_turns;
    ALTER TABLE sightings RENAME TO obligation_exposures;

    ALTER TABLE usage ADD COLUMN cacheWriteTokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE usage ADD COLUMN estimatedTokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE accounts ADD COLUMN estimatedTokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE obligations ADD COLUMN reminder INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX exposures_here ON obligation_exposures (conversation);
    ALTER TABLE timers ADD COLUMN kind TEXT;
    ALTER TABLE verdicts ADD COLUMN objections TEXT NOT NULL DEFAULT '[]';
    CREATE INDEX receipts_here ON receipts (origin, ordinal);
    CREATE INDEX deliveries_open_by_state ON deliveries (conversation, state, closedAt, ordinal)
      WHERE closedAt IS NULL;

    -- So that erasing a conversation reads only its own rows.
    CREATE INDEX commitments_here ON commitments (origin, ordinal);
    -- Without closedAt among its columns, SQLite would now pass it over.
    DROP INDEX commitments_open_for;
    CREATE INDEX commitments_open_for ON commitments (origin, closedAt, ordinal) WHERE closedAt IS NULL;
    -- The same, now that a count also names the agent.
    DROP INDEX commitments_open_here;
    CREATE INDEX commitments_open_here ON commitments (conversation, closedAt, ordinal) WHERE closedAt IS NULL;
    CREATE INDEX documents_here ON documents (origin, kind);
    CREATE INDEX threads_here ON transcript (origin, thread) WHERE NOT "offset";

    INSERT INTO documents (owner, kind, origin, body)
      SELECT id, 'closed_baseline', 'unfinished', json_object('agent', agent) FROM commitments
      WHERE closedAt IS NOT NULL AND EXISTS (
        SELECT 1 FROM documents WHERE owner = commitments.id AND kind = 'baseline');

    -- Format 1 kept only where a cut-off ended, so all that came before it counts as derived.
    INSERT INTO documents (owner, kind, origin, body)
      SELECT conversation, 'withheld_spans', conversation,
        json_array(json_object('after', 0, 'before', max(ordinal)))
      FROM messages WHERE role = 'notice' AND id LIKE 'withheld:%' GROUP BY conversation;

    INSERT INTO documents (owner, kind, origin, body)
      SELECT id, 'predates_search', id, 'true' FROM agents;

    DROP INDEX actors_by_parent;
    CREATE INDEX actors_apart ON actors (parent)
      WHERE parent <> agent AND instr(id, parent || '.') <> 1;

    DROP INDEX actors_foreign;
    UPDATE actors SET snapshot = upgrade_snapshot(kind, snapshot), version = 2 WHERE version = 1;
    CREATE INDEX actors_foreign ON actors (id) WHERE version <> 2;

    UPDATE journal SET moves = upgrade_moves(moves) WHERE json_valid(moves);
  `);
  nameAgents(database);
  createSearchIndex(database);
}
