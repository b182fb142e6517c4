/** A damaged database stops the host with a plain report, and not one byte of it changes. */

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { cp, readFile, rm, writeFile } from 'node:fs/promises';
import Database from 'better-sqlite3';
import { answering } from '../../processes/site.ts';

const PAGE = 4_096;

const noise = (dice, length) => Buffer.from(Array.from({ length }, () => dice.between(0, 255)));
const overwrite = (bytes, page, other) => bytes.fill(other, (page - 1) * PAGE, page * PAGE);

/** `page` is in use. What lies there is chosen by the seed, and is seldom read at the start. */
const DAMAGE = {
  'a page of noise': (bytes, page, dice) => overwrite(bytes, page, noise(dice, PAGE)),
  'a page of zeros': (bytes, page) => overwrite(bytes, page, 0),
  'a file cut short': (bytes, page) => bytes.subarray(0, (page - 1) * PAGE),
  'a file cut to nothing': () => Buffer.alloc(0),
  'another kind of file': () => Buffer.from('This is not a database.\n'.repeat(500)),
};

/** The pages of tables and indexes, less those that the log holds a newer copy of. */
async function pagesInUse(file) {
  const log = existsSync(`${file}-wal`) ? await readFile(`${file}-wal`) : Buffer.alloc(0);
  const [HEADER, FRAME] = [32, 24 + PAGE];
  const logged = new Set();
  for (let at = HEADER; at + FRAME <= log.length; at += FRAME) logged.add(log.readUInt32BE(at));

  const database = new Database(file, { readonly: true });
  const sql = "SELECT pageno FROM dbstat WHERE pagetype <> 'overflow' AND pageno > 1";
  const pages = database.prepare(sql).pluck().all();
  database.close();
  return pages.filter((page) => !logged.has(page));
}

/** The `-shm` file is an index of the log that any reader rebuilds, and an empty log is no log. */
function contentsOf(file) {
  return Promise.all([readFile(file), readFile(`${file}-wal`).catch(() => Buffer.alloc(0))]);
}

/** Two sound folders: one that was closed, and one that a killed host left with its log. */
async function soundFolders(stage) {
  const { data } = stage.site;
  const service = stage.keepHost();
  const load = stage.startLoad(service);
  await stage.progress(8);
  await stage.audit(service, load);
  await cp(data, `${data}-closed`, { recursive: true });

  const host = await answering(stage.startHost());
  await host.request('/host/stop', { reason: 'So that the log holds a commit' });
  await host.kill('SIGKILL');
  await cp(data, `${data}-killed`, { recursive: true });
  return [`${data}-closed`, `${data}-killed`];
}

export async function run(stage, dice, size) {
  const { site, database } = stage;
  const folders = await soundFolders(stage);
  const kinds = Object.entries(DAMAGE);
  const copies = Math.max(kinds.length, Math.ceil(size / 5));

  for (let copy = 0; copy < copies; copy++) {
    await rm(site.data, { recursive: true });
    await cp(folders[copy % folders.length], site.data, { recursive: true });
    const [kind, damage] = kinds[copy % kinds.length];
    const page = dice.pick(await pagesInUse(database));
    await writeFile(database, damage(await readFile(database), page, dice));
    const before = await contentsOf(database);
    const what = `With ${kind} (page ${page}, copy ${copy})`;

    const running = stage.startHost();
    const hasStarted = await answering(running).then(Boolean, () => false);
    assert(!hasStarted, `${what}, the host started`);
    const { code, stderr } = await running.ended;
    assert.equal(code, 1, `${what}: ${stderr}`);
    assert.match(stderr, /^error: The database in .* is damaged .*Restore a backup.*\n$/, what);

    const after = await contentsOf(database);
    assert(
      after.every((bytes, index) => bytes.equals(before[index])),
      `${what}, the files were changed`,
    );
  }
  return { damagedCopies: copies };
}
