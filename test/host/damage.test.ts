import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { tempFolder } from './fixtures.ts';

const PAGE = 4_096;

const addAgent = (store, id) =>
  store.transaction(() =>
    store.apply({ op: 'put', table: 'agents', row: { id, seq: 0, ordinal: 0, hosted: true } }),
  );

/** `spoil` ruins the table of verdicts, which no start reads. */
function sound() {
  const data = tempFolder();
  const file = join(data, DATABASE_FILE);
  openStore(data).close();
  const database = new Database(file);
  const sql = "SELECT rootpage FROM sqlite_schema WHERE name = 'verdicts'";
  const page = database.prepare(sql).pluck().get();
  database.close();

  function spoil() {
    const descriptor = openSync(file, 'r+');
    writeSync(descriptor, 'x'.repeat(PAGE), (page - 1) * PAGE);
    closeSync(descriptor);
  }
  return { data, file, spoil };
}

test('damage in a table that no start reads is found before anything is written', () => {
  const { data, file, spoil } = sound();
  spoil();
  const before = readFileSync(file);

  expect(() => openStore(data)).toThrow(expect.objectContaining({ code: 'data_damaged' }));
  expect(readFileSync(file).equals(before)).toBe(true);
});

test('a database that has been cut to nothing is not taken for a new one', () => {
  const { data, file } = sound();
  writeFileSync(file, '');

  expect(() => openStore(data)).toThrow(/damaged \(its file is empty\)/);
  expect(readFileSync(file)).toHaveLength(0);
});

test('a first start that was cut off does not leave a damaged database', () => {
  const data = tempFolder();
  writeFileSync(join(data, `${DATABASE_FILE}.new`), '');
  const store = openStore(data);
  expect(addAgent(store, 'first')).toBe(1);
  store.close();
});

test('damage that a step meets later stops all writing, and closing changes nothing', () => {
  const { data, file, spoil } = sound();
  const store = openStore(data);
  addAgent(store, 'before');
  spoil();
  const files = () => Buffer.concat([readFileSync(file), readFileSync(`${file}-wal`)]);
  const before = files();

  expect(() => store.transaction(() => store.find('verdicts', {}))).toThrow(/damaged.*backup/);
  expect(() => addAgent(store, 'after')).toThrow(/damaged.*backup/);
  store.close();
  expect(files().equals(before)).toBe(true);
});
