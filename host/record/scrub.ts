/**
 * Leaves no copy of deleted text in a database's files, a few megabytes at a time.
 *
 * `secure_delete` zeroes a deleted row, but not the copies of it in the unallocated middle of pages
 * that were once rebalanced. VACUUM would, but it holds up every commit for as long as it takes to
 * rewrite the file. So this zeroes that part of each page, as sqlite.org/fileformat.html defines it.
 * SQLite never reads those bytes, so a write that is torn or lost harms nothing. It touches the file
 * only while the write-ahead log is empty, when no other connection has anything to write there.
 */

import { closeSync, fsync, openSync, readFileSync, readSync, writeSync } from 'node:fs';
import { promisify } from 'node:util';
import type { Database } from 'better-sqlite3';
import { PinholdError } from '../kernel/errors.ts';
import { systemClock } from '../kernel/ports.ts';
import { inSlices } from '../kernel/slices.ts';
import { purgeIndex } from './search.ts';

const PAGES_PER_SLICE = 512;
/** Any other page begins with a page's number, whose first byte is 0 or 1 in a file of so many. */
const MOST_PAGES = 2 ** 25;
/** By the first byte of a b-tree page. */
const HEADER_BYTES: Record<number, number | undefined> = { 2: 12, 5: 12, 10: 8, 13: 8 };
const FILE_HEADER_BYTES = 100;
const LOG = { headerBytes: 32, frameHeaderBytes: 24 };

const READER_WAIT = { ms: 100, times: 50 };

/** Zeroes what lies between a b-tree page's cell pointers and its cells. Gives that, if it held anything. */
function clearGap(page: Buffer, number: number, zeroes: Buffer): Buffer | undefined {
  const at = number === 1 ? FILE_HEADER_BYTES : 0;
  const headerBytes = HEADER_BYTES[page.readUInt8(at)];
  if (headerBytes === undefined) return undefined;

  const start = at + headerBytes + 2 * page.readUInt16BE(at + 3);
  const gap = page.subarray(start, page.readUInt16BE(at + 5) || 65_536);
  return gap.equals(zeroes.subarray(0, gap.length)) ? undefined : gap.fill(0);
}

/** The end of a transaction that is being kept open, if there is one. */
export type Pending = () => Promise<void> | undefined;

export class Scrubber {
  readonly #database: Database;
  readonly #pending: Pending;
  /** Closing it would drop SQLite's locks on the file, so it stays open until the database is closed. */
  #file: number | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(database: Database, pending: Pending = () => undefined) {
    this.#database = database;
    this.#pending = pending;
  }

  #setting(name: string): number {
    return this.#database.pragma(name, { simple: true }) as number;
  }

  /** Says whether it could, which is not while another program reads the database. */
  #emptyLog(): boolean {
    const patience = this.#setting('busy_timeout');
    this.#database.pragma('busy_timeout = 0');
    try {
      return this.#setting('wal_checkpoint(TRUNCATE)') === 0;
    } finally {
      this.#database.pragma(`busy_timeout = ${patience}`);
    }
  }

  /** SQLite may give a page that is yet to be cleared the number of one that has been. */
  #loggedPages(pageBytes: number): number[] {
    const log = readFileSync(`${this.#database.name}-wal`);
    const numbers: number[] = [];
    for (let at = LOG.headerBytes; at + 4 <= log.length; at += LOG.frameHeaderBytes + pageBytes)
      numbers.push(log.readUInt32BE(at));
    return numbers;
  }

  #clear(file: number, numbers: Iterable<number>, pageBytes: number): void {
    const [page, zeroes] = [Buffer.alloc(pageBytes), Buffer.alloc(pageBytes)];
    for (const number of numbers) {
      const position = (number - 1) * pageBytes;
      if (number < 1 || readSync(file, page, 0, pageBytes, position) < pageBytes) continue;
      const gap = clearGap(page, number, zeroes);
      if (gap) writeSync(file, gap, 0, gap.length, position + gap.byteOffset - page.byteOffset);
    }
    // Or SQLite would write back the copies in its cache.
    this.#database.pragma('shrink_memory');
  }

  async #clearAll(): Promise<void> {
    const pageBytes = this.#setting('page_size');
    this.#file ??= openSync(this.#database.name, 'r+');

    for (let next = 1, waits = 0; ; ) {
      while (this.#pending()) await this.#pending();
      const numbers = new Set(next > 1 ? this.#loggedPages(pageBytes) : []);
      if (!this.#emptyLog()) {
        if (++waits > READER_WAIT.times) {
          throw new PinholdError(
            'store_unavailable',
            'It is erased, but another program is reading the database, so its files may still hold copies. Close that program, and send this again.',
          );
        }
        // Some of the log may have been copied and may then be written over, so it begins again.
        next = 1;
        await new Promise((resolve) => setTimeout(resolve, READER_WAIT.ms));
        continue;
      }

      const count = this.#setting('page_count');
      if (count >= MOST_PAGES || this.#setting('auto_vacuum') !== 0) {
        this.#database.exec('VACUUM');
        this.#emptyLog();
        return;
      }
      for (const end = next + PAGES_PER_SLICE; next < end && next <= count; next++)
        numbers.add(next);
      this.#clear(this.#file, numbers, pageBytes);
      await promisify(fsync)(this.#file);
      if (next > count) return;
    }
  }

  /** Call it outside a transaction. */
  scrub(): Promise<void> {
    const run = async (): Promise<void> => {
      await inSlices(systemClock, purgeIndex(this.#database));
      // The log must show every page that is written in between.
      const threshold = this.#setting('wal_autocheckpoint');
      this.#database.pragma('wal_autocheckpoint = 0');
      try {
        await this.#clearAll();
      } finally {
        if (this.#database.open) this.#database.pragma(`wal_autocheckpoint = ${threshold}`);
      }
    };
    const done = this.#database.memory ? Promise.resolve() : this.#last.then(run);
    this.#last = done.catch(() => {});
    return done;
  }

  /** After the database has been closed. */
  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}
