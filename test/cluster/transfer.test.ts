/** Moving a data folder into a cluster and back out. The compatibility tests drive its work on afterwards. */

import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HOST, stopIn } from '../../actors/core/agent/block.ts';
import { newCharter } from '../../host/control/cluster/charter.ts';
import { exportFolder, importFolder } from '../../host/control/cluster/transfer.ts';
import { hostChange } from '../../host/operations/define/change.ts';
import { memoryRecord } from '../../host/record/cluster/memory.ts';
import { postgresRecord } from '../../host/record/cluster/postgres.ts';
import { postgresWhole } from '../../host/record/cluster/postgres-whole.ts';
import { keyOf, layoutsOf, listed } from '../../host/record/cluster/rows.ts';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { exportData, importData } from '../../src/cli/cluster/transfer.ts';
import { FIXTURES, unpacked } from '../compatibility/stored.ts';
import { tempFolder } from '../host/fixtures.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';
import { openRig, rig } from '../support/rig.ts';
import { clusterRig, LEASE } from './rig.ts';

const PROFILE = {
  name: 'north',
  definitions: {},
  isLeaving: false,
  problem: null,
  loading: [],
  lagMs: 0,
};
const FILES = { 'operator-token': 'ph_one', 'tokens.json': '[]', 'mcp/default.é.json': '[{}]' };

/** Every row in the order of its rowid or key, without the numbers that an export gives anew. */
function rowsIn(data) {
  openStore(data).close();
  const database = new Database(join(data, DATABASE_FILE));
  const tables = layoutsOf(database).map(({ table, columns }) => {
    const kept = columns.filter((name) => name !== 'rowid' && `${table}.${name}` !== 'journal.id');
    const order = columns.includes('rowid') ? 'ORDER BY rowid' : '';
    return [table, database.prepare(`SELECT ${listed(kept)} FROM ${table} ${order}`).all()];
  });
  database.close();
  return Object.fromEntries(tables);
}

function opened(data) {
  const store = openStore(data);
  onTestFinished(() => store.close());
  return store;
}

/** A stopped host's folder, with an exchange, tokens and a tool list. */
async function used() {
  const data = tempFolder();
  const host = await openRig({ ports: { store: openStore(data) } });
  await host.say('Hello, 猫');
  await host.host.stopHost({ reason: 'Moving' });
  host.kill();
  host.store.close();
  mkdirSync(join(data, 'mcp'));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(data, name), `${text}\n`);
  return data;
}

function contract(open) {
  test.each(FIXTURES)('%s comes back whole, and its own folder is unchanged', async (fixture) => {
    const [record, data, exported] = [await open(), unpacked(fixture), tempFolder()];
    const files = () =>
      ['', '-wal'].map((end) => readFileSync(join(data, DATABASE_FILE + end), 'hex'));
    const before = files();

    const moved = await importFolder(record, data, 5);
    expect(await exportFolder(record, exported)).toMatchObject({ rows: moved.rows, shards: 5 });
    expect([files(), existsSync(join(data, 'importing'))]).toEqual([before, false]);
    expect(moved.leftBehind).toContain(join(data, 'workspaces'));
    expect(rowsIn(exported)).toEqual(rowsIn(data));

    const store = opened(exported);
    const { id, conversation } = store.get('messages', { text: 'Do the completed job' });
    expect(store.search.messagesWith(['completed'], [conversation], 9)[0]).toContainEqual(
      expect.objectContaining({ id }),
    );
  });

  test('so do the stop, its audit entry, tokens and tool lists', async () => {
    const [record, data, exported] = [await open(), await used(), join(tempFolder(), 'new')];
    await importFolder(record, data);
    expect((await record.shared()).map(({ name }) => name).sort()).toEqual(
      [...Object.keys(FILES), 'stop'].sort(),
    );

    expect(await exportFolder(record, exported)).toMatchObject({ stopped: true });
    expect(rowsIn(exported)).toEqual(rowsIn(data));
    for (const [name, text] of Object.entries(FILES)) {
      const file = join(exported, name);
      expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o77]).toEqual([`${text}\n`, 0]);
    }
  });

  test('an import that is cut short leaves nothing, can be run again, and then not a third time', async () => {
    const [record, data] = [await open(), await used()];
    function* cutShort(pages) {
      yield* pages;
      throw new Error('The line went dead');
    }
    const fill = (wanted, contentsFor) =>
      record.fill(wanted, (standing) => {
        const contents = contentsFor(standing);
        return { ...contents, pages: cutShort(contents.pages) };
      });

    await expect(importFolder({ ...record, fill }, data)).rejects.toThrow('went dead');
    await expect(exportFolder(record, tempFolder())).rejects.toThrow('holds no cluster');
    await importFolder(record, data);
    await expect(importFolder(record, data)).rejects.toThrow('already holds data');
  });

  test('running hosts keep out an import, and an export that is no snapshot', async () => {
    const [record, exported] = [await open(), tempFolder()];
    await record.found(newCharter(2));
    await record.beat('a', PROFILE, 60_000);
    const refusal = {
      code: 'data_in_use',
      message: expect.stringContaining('1 running host (north)'),
    };

    await expect(importFolder(record, await used())).rejects.toMatchObject(refusal);
    await expect(exportFolder(record, exported)).rejects.toMatchObject(refusal);
    await exportFolder(record, exported, { isSnapshot: true });
    expect(stopIn(opened(exported))).toMatchObject({ by: 'export' });
  });

  test('an empty cluster keeps its shards, and whoever held one is fenced out', async () => {
    const [record, data] = [await open(), await used()];
    await record.found(newCharter(2));
    const held = await record.take({ shard: 0, epoch: 0 }, 'frozen', 1);

    await expect(importFolder(record, data, 3)).rejects.toThrow('was made with 2');
    expect(await importFolder(record, data)).toMatchObject({ shards: 2 });
    expect(await record.write(held, 1, [])).toBe(false);
  });

  test('a snapshot shows nothing that is written while it is read', async () => {
    const record = await open();
    await record.found(newCharter(1));
    const held = await record.take({ shard: 0, epoch: 0 }, 'a', 60_000);

    const seen = await record.snapshot(async ({ read, shared }) => {
      await record.write(held, 1, [{ table: 'pins', key: 'k', body: '[]' }]);
      await record.share({ name: 'stop', version: 0, value: '{}' });
      return [await read(0, { table: '', key: '' }), await shared()];
    });
    expect(seen).toEqual([[], []]);
  });
}

describe('in memory', () => contract(() => memoryRecord(Date)));

describe.runIf(hasPostgres())('on PostgreSQL', () => {
  const server = usePostgres();

  contract(async () => {
    const url = await server.newDatabase();
    const record = postgresRecord(url, 20_000);
    onTestFinished(record.close);
    return { ...record, ...postgresWhole(url) };
  });

  test('the commands say what they moved', async () => {
    const [cluster, data, exported] = [await server.newDatabase(), await used(), tempFolder()];
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    await importData({ cluster, data, shards: '3' });
    await exportData({ cluster, data: exported });

    expect(write.mock.calls.join('')).toMatch(
      /^Imported (\d+) rows and 3 files into PostgreSQL .* in 3 shards.*Exported \1 rows.*agents are stopped/s,
    );
    await expect(importData({ data })).rejects.toThrow('--cluster: is required');
  });
});

test('hosts serve what was imported, and what they add comes out in order of time', async () => {
  const agents = ['default', 'bo', 'cy', 'di'];
  const cluster = clusterRig({ agents: agents.map((id) => ({ id })) });
  const [data, exported] = [tempFolder(), tempFolder()];
  const single = await openRig({ ports: { store: openStore(data) } });
  await single.say('Before');
  single.kill();
  single.store.close();

  await importFolder(cluster.record, data, 4);
  const {
    host,
    cluster: { member },
  } = await cluster.start();
  for (const [index, agent] of [...agents, ...agents].entries()) {
    await cluster.advance(1_000);
    const message = { agent, id: `${index}`, conversation: 'main', from: 'ann', text: 'After' };
    await cluster.when(host.sendMessage(message));
    // Each shard numbers the host's own entries for itself.
    const { core } = member.shard(index % 4).served;
    await hostChange(core, 'audit', { action: 'token.created', by: `${index}` });
  }
  await cluster.advance(LEASE);
  await cluster.when(host.close());
  await exportFolder(cluster.record, exported);

  const back = await rig({ ports: { store: opened(exported) } });
  const journal = back.store.find('journal', {}).filter(({ cause }) => cause !== 'host.started');
  const times = journal.map(({ at }) => at);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(back.store.find('journal', {}).at(-1).id).toBe(back.store.count('journal', {}));
  expect((await back.messages()).map(({ text }) => text).join(' ')).toBe(
    'Before Done. After Done. After Done.',
  );
  await hostChange(back.core, 'audit', { action: 'token.created', by: '8' });
  expect(
    back.store
      .find('audit', { agent: HOST })
      .map(({ by }) => by)
      .join(''),
  ).toBe('012345678');
});

test('a stop that was imported holds until the cluster lifts it, and then does not come back out', async () => {
  const [cluster, exported] = [clusterRig(), tempFolder()];
  await importFolder(cluster.record, await used(), 4);
  const { host } = await cluster.start();
  expect(await cluster.when(host.getAgent({ agent: 'default' }))).toMatchObject({
    state: 'stopped',
  });

  await cluster.when(host.resumeHost({ reason: 'Moved' }));
  await cluster.when(host.close());
  await exportFolder(cluster.record, exported);
  const store = opened(exported);
  expect([stopIn(store), ...store.find('audit', {}).map(({ reason }) => reason)]).toEqual([
    undefined,
    'Moving',
    'Moved',
  ]);
});

test('a record of an older format comes out in that format, and a newer one is refused', async () => {
  const [record, data, exported] = [memoryRecord(Date), unpacked('format-1.tar.gz'), tempFolder()];
  const database = new Database(join(data, DATABASE_FILE), { readonly: true });
  const rows = layoutsOf(database).flatMap(({ table, columns }) =>
    database
      .prepare(`SELECT ${listed(columns)} FROM ${table}`)
      .raw()
      .all()
      .map((row) => ({ shard: 0, table, key: keyOf(row), body: JSON.stringify(row) })),
  );
  database.close();
  await record.fill({ ...newCharter(1), format: 1 }, () => ({ pages: [rows], shared: new Map() }));

  expect(await exportFolder(record, exported)).toMatchObject({ format: 1 });
  expect(await importFolder(memoryRecord(Date), exported)).toMatchObject({ format: 2 });
  expect(rowsIn(exported)).toEqual(rowsIn(data));

  const newer = memoryRecord(Date);
  await newer.found({ ...newCharter(1), format: 99 });
  await expect(exportFolder(newer, tempFolder())).rejects.toMatchObject({ code: 'data_too_new' });
});

test('a folder that is in use or missing is not imported, and one that holds anything is not written', async () => {
  const [record, data, taken] = [memoryRecord(Date), await used(), tempFolder()];
  const store = openStore(data);
  await expect(importFolder(record, data)).rejects.toMatchObject({ code: 'data_in_use' });
  store.close();
  await expect(importFolder(record, join(taken, 'none'))).rejects.toMatchObject({
    code: 'not_found',
  });

  await importFolder(record, data);
  writeFileSync(join(taken, 'notes.txt'), 'Mine');
  for (const folder of [taken, data])
    await expect(exportFolder(record, folder)).rejects.toThrow('already holds');
  expect(readdirSync(taken)).toEqual(['notes.txt']);
});

test('an export that is cut short leaves no database, and can be run again', async () => {
  const [record, exported] = [memoryRecord(Date), tempFolder()];
  await importFolder(record, await used());
  const read = () => Promise.reject(new Error('The line went dead'));
  const snapshot = (use) => record.snapshot((whole) => use({ ...whole, read }));

  await expect(exportFolder({ ...record, snapshot }, exported)).rejects.toThrow('went dead');
  expect(readdirSync(exported)).toEqual(['lock']);
  mkdirSync(join(exported, 'exporting'));
  expect(await exportFolder(record, exported)).toMatchObject({ stopped: true });
});
