import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MIGRATIONS } from '../../host/record/migrations.ts';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { RowBuffer } from '../../host/record/row-buffer.ts';
import { createHost } from '../../src/index.ts';
import { MINUTE, rig } from '../support/rig.ts';
import { call, commit, say, scripted, verdict } from '../support/script.ts';
import { spyTool, tempFolder, waitOn } from './fixtures.ts';

const open = (data) => createHost({ data, model: scripted() });
const question = { id: 'm', conversation: 'main', from: 'ann', text: 'Hello' };

/** A closed data folder with one exchange in it. */
async function used() {
  const data = tempFolder();
  const host = await open(data);
  await (await host.agent('default').ask(question)).reply;
  await host.close();
  return { data, file: join(data, DATABASE_FILE) };
}

async function expectExchange(data) {
  const host = await open(data);
  const { items } = await host.listMessages({ agent: 'default', conversation: 'main' });
  await host.close();
  expect(items.map(({ text }) => text)).toEqual(['Hello', 'Done.']);
}

function spyOnDatabase(method) {
  const spy = vi.spyOn(Database.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy.mock;
}

test('the database runs in WAL mode and syncs every commit, also when reopened', async () => {
  const { data, file } = await used();
  const pragma = spyOnDatabase('pragma');
  const store = openStore(data);
  onTestFinished(() => store.close());
  const database = pragma.contexts.find(({ name, open }) => open && name === file);

  expect(database.pragma('journal_mode', { simple: true })).toBe('wal');
  expect(database.pragma('synchronous', { simple: true })).toBe(2);
});

describe('a data folder', () => {
  test('has one host at a time', async () => {
    const { data } = await used();
    const first = await open(data);
    await expect(open(data)).rejects.toMatchObject({
      code: 'data_in_use',
      message: expect.stringContaining(data),
    });

    await first.close();
    await expectExchange(data);
  });

  test('from a newer version is refused untouched', async () => {
    const { data, file } = await used();
    openStore(data, [...MIGRATIONS, 'CREATE TABLE later (id TEXT)']).close();
    const before = readFileSync(file);

    await expect(open(data)).rejects.toMatchObject({ code: 'data_too_new' });
    expect(readFileSync(file).equals(before)).toBe(true);
  });

  test.each([
    ['is no database', (bytes) => bytes.fill('x')],
    ['was cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
    ['has damaged tables', (bytes) => bytes.fill('x', 4_096, 5 * 4_096)],
  ])('whose file %s is refused untouched, and opens once restored', async (_, damage) => {
    const { data, file } = await used();
    const sound = readFileSync(file);
    const damaged = damage(Buffer.from(sound));
    writeFileSync(file, damaged);

    await expect(open(data)).rejects.toMatchObject({ code: 'data_damaged' });
    expect(readFileSync(file).equals(damaged)).toBe(true);
    writeFileSync(file, sound);
    await expectExchange(data);
  });

  test('that is a file is refused by name', async () => {
    const { file } = await used();

    await expect(open(file)).rejects.toMatchObject({
      code: 'store_unavailable',
      message: expect.stringContaining(file),
    });
  });
});

test.each([
  ['commitments', { conversation: 'v', closedAt: null, key: 'k' }, 'commitments_open_here'],
  ['commitments', { origin: 'v', closedAt: null }, 'commitments_open_for'],
  ['subagents', { conversation: 'v', outcome: null }, 'conversation=?'],
  ['pins', { conversation: 'v', kind: 'ordinary' }, 'conversation=?'],
])("an agent's count of %s by %j reads one conversation's rows", async (table, where, plan) => {
  const host = await rig();
  const prepare = spyOnDatabase('prepare');
  host.core.loop.view('default').count(table, where);
  const [sql] = prepare.calls.at(-1);

  const explain = prepare.contexts[0].prepare(`EXPLAIN QUERY PLAN ${sql.replaceAll('?', '1')}`);
  expect(explain.get().detail).toContain(plan);
});

describe('a migration', () => {
  test('first takes a backup, which the older version can open', async () => {
    const { data, file } = await used();
    const migrated = openStore(data, [...MIGRATIONS, 'DELETE FROM messages']);
    expect(migrated.count('messages', {})).toBe(0);
    migrated.close();

    copyFileSync(
      join(
        data,
        readdirSync(data).find((name) => name.endsWith('.backup')),
      ),
      file,
    );
    await expectExchange(data);
  });

  test('that fails half-way changes nothing', async () => {
    const { data } = await used();

    expect(() => openStore(data, [...MIGRATIONS, 'DELETE FROM messages', 'NONSENSE'])).toThrow(
      data,
    );
    await expectExchange(data);
  });
});

test("no query of a commitment's life reads a whole table, or all of an agent's past", async () => {
  // So that every read reaches SQLite, as it would after a restart.
  const select = vi.spyOn(RowBuffer.prototype, 'select').mockReturnValue(undefined);
  onTestFinished(() => select.mockRestore());
  const post = spyTool('post', 'write', { needsApproval: true });
  const host = await rig({
    agent: { tools: [post] },
    script: {
      agent: [
        commit(),
        call('post'),
        say('Asked.'),
        waitOn('access', { question: 'May I?' }),
        say('Done.'),
      ],
      verifier: [verdict('fail'), verdict('pass')],
    },
  });
  const prepare = spyOnDatabase('prepare');
  await host.say('Post it');
  await host.host.approveCall({
    receipt: host.store.get('receipts', { agent: 'default', status: 'held' }).id,
    reason: 'fine',
  });
  await host.settle();
  await host.host.sendSignal({ agent: 'default', signal: 'paid' });
  await host.say('Yes');
  await host.advance(MINUTE);
  host.host.agent('default').getSnapshot();
  const [database] = prepare.contexts;
  const statements = prepare.calls.map(([sql]) => sql);
  expect(await host.commitment()).toMatchObject({ status: 'completed' });

  // Indexes on open rows alone, and on their cues, are bounded by the agent's capacity.
  const isUnbounded = ({ detail }) =>
    /^SCAN (?!sqlite_schema)\w|\(agent=\?( AND id>\?)?\)|\(id>\?\)/.test(detail) &&
    !/INDEX \w+_(open|live|ranked)/.test(detail);
  const slow = statements.flatMap((sql) =>
    database
      .prepare(`EXPLAIN QUERY PLAN ${sql.replaceAll(/\?|[@:$]\w+/g, '1')}`)
      .all()
      .filter(isUnbounded)
      .map(({ detail }) => `${detail}: ${sql}`),
  );
  expect(statements.length).toBeGreaterThan(30);
  expect(slow).toEqual([]);
});
