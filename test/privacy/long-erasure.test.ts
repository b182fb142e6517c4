import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStore } from '../../host/record/open.ts';
import { SHAPES } from '../../host/record/tables.ts';
import { nextTurn } from '../../src/sim/world/clock.ts';
import { tempFolder } from '../host/fixtures.ts';
import { found, ledger } from '../ledger/support.ts';
import { rig } from '../support/rig.ts';
import { call, commit, say } from '../support/script.ts';
import { MARKER, storeOnDisk } from './support.ts';

const everything = ({ store }) =>
  JSON.stringify(Object.keys(SHAPES).map((table) => store.find(table, {})));

const erase = ({ host }) =>
  host.eraseConversation({ agent: 'default', conversation: 'main', by: 'dpo', reason: 'asked' });

/** A conversation with some finished work, on a clock by which long work pauses wherever it can. */
async function busy() {
  const agent = ({ messages }) =>
    messages.findLast(({ volatile }) => !volatile).role === 'tool'
      ? say(MARKER)
      : commit('job', MARKER);
  const opened = await rig({ script: { agent } });
  for (let count = 0; count < 3; count++) await opened.say(MARKER);
  opened.clock.slice = () => () => true;
  return opened;
}

test.each([1, 10, 40])('work that comes %i steps into an erasure is erased too', async (steps) => {
  const opened = await busy();
  let isOver = false;
  const erased = erase(opened).then(() => (isOver = true));
  for (let step = 0; step < steps; step++) await nextTurn();
  const message = { id: 'late', conversation: 'main', from: 'ann', text: MARKER };
  await opened.host.sendMessage({ agent: 'default', ...message });
  expect(isOver).toBe(false);

  await erased;
  await opened.settle();
  expect(everything(opened)).not.toContain(MARKER);
  expect(opened.store.count('transcript', {})).toBe(0);
  expect(await (await opened.say('Again')).outcome).toMatchObject({ status: 'verified' });
});

test('an erasure that a crash cut short is finished by the next host', async () => {
  const opened = await busy();
  erase(opened);
  for (let step = 0; step < 10; step++) await nextTurn();
  expect(everything(opened)).toContain(MARKER);

  await opened.crash();
  expect(everything(opened)).not.toContain(MARKER);
  expect((await opened.notices()).at(-1)).toContain('dpo');
});

test("so is the search for an erased note's words in conversations", async () => {
  const statement = `Wire the ${MARKER} deposit`;
  const opened = await ledger({
    agent: { obligations: { tools: true } },
    script: { reader: [found({ statement })], agent: [call('list_obligations'), say(statement)] },
  });
  const { id } = await opened.note(statement);
  await opened.say('What is owed?');

  opened.clock.slice = () => () => true;
  opened.host.eraseNote({ agent: 'default', id });
  while (opened.store.get('notes', { id })) await nextTurn();
  expect(everything(opened)).toContain(MARKER);

  await opened.crash();
  expect(everything(opened)).not.toContain(MARKER);
});

test('so is the clearing of the files', async () => {
  const { store, files } = storeOnDisk();
  const opened = await rig({ ports: { store } });
  await opened.say(MARKER);
  vi.spyOn(store, 'scrub').mockRejectedValueOnce(new Error('Killed'));
  await expect(erase(opened)).rejects.toThrow('Killed');
  expect(files()).toContain(MARKER);

  await opened.crash();
  await expect
    .poll(() => store.count('documents', { kind: 'unscrubbed' }), { timeout: 30_000 })
    .toBe(0);
  expect(files()).not.toContain(MARKER);
});

/** Rows of uneven size in no order, so that SQLite keeps moving them between pages. */
function churn(store, from, count, textOf) {
  store.transaction(() => {
    for (let n = from; n < from + count; n++) {
      const row = { conversation: 'c', key: `${(n * 7_919) % 100_003}`, agent: 'a' };
      const body = textOf(n).repeat(5 + ((n * 31) % 40));
      store.apply({ op: 'put', table: 'pins', row: { ...row, kind: textOf(n), body } });
    }
  });
}

test('a scrub clears the copies that deleting leaves, while commits go on', async () => {
  const { store, files, folder } = storeOnDisk();
  churn(store, 0, 12_000, (n) => (n % 9 === 0 ? MARKER : 'ordinary'));
  store.transaction(() => store.apply({ op: 'remove', table: 'pins', where: { kind: MARKER } }));
  const other = new Database(join(folder, 'pinhold.db'));
  onTestFinished(() => other.close());
  other.pragma('wal_checkpoint(TRUNCATE)');
  expect(files()).toContain(MARKER);

  let [isOver, commits] = [false, 0];
  const scrubbed = store.scrub().then(() => (isOver = true));
  for (; !isOver && commits < 50; await nextTurn())
    churn(store, 12_000 + 20 * commits++, 20, () => 'ordinary');
  await scrubbed;

  expect(commits).toBeGreaterThan(1);
  expect(files()).not.toContain(MARKER);
  expect(other.pragma('integrity_check', { simple: true })).toBe('ok');
  expect(store.count('pins', {})).toBe(12_000 - 1_334 + 20 * commits);
});

test('a scrub waits for a program that is reading the database', async () => {
  const folder = tempFolder();
  const store = openStore(folder);
  const other = new Database(join(folder, 'pinhold.db'), { readonly: true });
  onTestFinished(() => {
    other.close();
    store.close();
  });
  other.exec('BEGIN; SELECT count(*) FROM pins');
  churn(store, 0, 1, () => 'ordinary');

  const scrubbed = store.scrub().then(() => 'scrubbed');
  expect(await Promise.race([scrubbed, nextTurn().then(nextTurn)])).toBeUndefined();
  other.exec('COMMIT');
  expect(await scrubbed).toBe('scrubbed');
});
