import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { HOST, stopIn } from '../../actors/core/agent/block.ts';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { unpacked } from './stored.ts';

/** By table: today's name, and a column that names an actor. */
const UNNAMED = {
  history: ['history', 'commitment'],
  inbox: ['inbox', 'conversation'],
  mentions: ['mentions', 'note'],
  note_parts: ['note_parts', 'note'],
  obligation_changes: ['obligation_changes', 'obligation'],
  occurrences: ['occurrences', 'obligation'],
  parts: ['commitment_turns', 'commitment'],
  shares: ['shares', 'conversation'],
  sightings: ['obligation_exposures', 'conversation'],
  transcript: ['transcript', 'origin'],
  verdicts: ['verdicts', 'commitment'],
};

function migrated(prepare) {
  const data = unpacked('format-1.tar.gz');
  const database = new Database(join(data, DATABASE_FILE));
  const prepared = prepare(database);
  database.close();
  const store = openStore(data);
  onTestFinished(() => store.close());
  return [store, prepared];
}

test('every row of format 1 is kept, and gets the agent of what it refers to', () => {
  const [store, before] = migrated((database) =>
    Object.fromEntries(
      [...Object.keys(UNNAMED), 'accounts', 'documents'].map((table) => [
        table,
        database.prepare(`SELECT * FROM ${table}`).all(),
      ]),
    ),
  );
  const agentOf = (table, id) => store.get(table, { id }).agent;

  for (const [old, [table, column]] of Object.entries(UNNAMED)) {
    const rows = store.find(table, {});
    expect(rows, table).toHaveLength(before[old].length);
    for (const row of rows) expect(row.agent, table).toBe(agentOf('actors', row[column]));
  }
  for (const { id } of before.accounts)
    expect(agentOf('accounts', id)).toBe(
      id.startsWith('e_') ? 'visiting' : agentOf('actors', id.split(/[./]/)[0]),
    );
  for (const { owner, kind, origin } of before.documents)
    expect(store.get('documents', { owner, kind }).agent).toBe(agentOf('actors', origin));
  expect(store.find('documents', { agent: HOST })).toEqual([]);
});

test("the stop becomes the host's, and so does a row that refers to nothing", () => {
  const stop = { id: 's_1', at: 1, by: 'ann', reason: 'Outage' };
  const [store] = migrated((database) => {
    database
      .prepare(`INSERT INTO documents VALUES ('*', 'stop', '*', ?)`)
      .run(JSON.stringify(stop));
    // A helper's turn, as erasure leaves it: with no actor.
    database.exec(`
      INSERT INTO usage VALUES ('h_erased.1', 'resting', 'helper', 1, 1, 1, 1, 0, 0);
      INSERT INTO accounts VALUES ('h_erased.1', '{}', '{}', 0), ('h_nowhere.1', '{}', '{}', 0)`);
  });

  expect(stopIn(store)).toEqual(stop);
  expect(store.get('documents', { kind: 'stop' }).agent).toBe(HOST);
  expect(['h_erased.1', 'h_nowhere.1'].map((id) => store.get('accounts', { id }).agent)).toEqual([
    'resting',
    HOST,
  ]);
});
