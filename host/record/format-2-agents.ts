/** Part of the way to format 2: gives every row the name of its agent. */

import type { Database } from 'better-sqlite3';

/** Format 1's tables that have no `agent` column, with the columns that tell whose a row is. */
const REFERENCES = {
  accounts: ['id'],
  commitment_turns: ['commitment', 'turn'],
  documents: ['owner', 'origin'],
  history: ['commitment'],
  inbox: ['conversation'],
  mentions: ['obligation', 'note'],
  note_parts: ['note'],
  obligation_changes: ['obligation'],
  obligation_exposures: ['obligation', 'conversation'],
  occurrences: ['obligation'],
  shares: ['commitment', 'conversation'],
  transcript: ['origin', 'thread'],
  verdicts: ['commitment'],
};

/** Where an id stands beside its agent. Erasure removes actors, but leaves a row in one of the others. */
const KNOWN_IDS = {
  actors: 'id',
  commitments: 'id',
  conversations: 'id',
  notes: 'id',
  obligations: 'id',
  subagents: 'id',
  usage: 'turn',
};

/** The host's own: the stop, and any row that refers to nothing that is left. */
const HOST = '*';

/** The id that this one is derived from, by a dot or a slash. */
const rootOf = (id: string): string => id.split(/[./]/, 1)[0] as string;

/** Makes the table anew, since a column that is added comes last, behind text that may be long. */
function addAgent(database: Database, table: string, references: readonly string[]): void {
  const [create = '', ...indexes] = database
    .prepare<[string], string>(
      `SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type DESC, name`,
    )
    .pluck()
    .all(table);
  const agents = references.map(
    (column) => `(SELECT agent FROM owners WHERE owners.root = root_of(unnamed."${column}"))`,
  );

  database.exec(`
    ALTER TABLE ${table} RENAME TO unnamed;
    ${create.replace('(', '(agent TEXT NOT NULL, ')};
    INSERT INTO ${table} SELECT coalesce(${agents.join(', ')}, '${HOST}'), * FROM unnamed;
    DROP TABLE unnamed;
    ${indexes.join(';')}`);
}

export function nameAgents(database: Database): void {
  database.function('root_of', { deterministic: true }, rootOf);
  database.exec(`
    CREATE TEMP TABLE owners (root TEXT PRIMARY KEY, agent TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO owners SELECT id, id FROM agents;`);
  for (const [table, id] of Object.entries(KNOWN_IDS))
    database.exec(`INSERT OR IGNORE INTO owners SELECT root_of(${id}), agent FROM ${table}`);
  // The account of an outside agent's session is named only in the snapshots of those who spend from it.
  database.exec(`
    INSERT OR IGNORE INTO owners SELECT atom, agent
    FROM actors, json_tree(iif(instr(snapshot, '"e_') AND json_valid(snapshot), snapshot, '0'))
    WHERE atom GLOB 'e_*'`);

  for (const [table, references] of Object.entries(REFERENCES))
    addAgent(database, table, references);
  database.exec('DROP TABLE owners');
}
