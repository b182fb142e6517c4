/** Real PostgreSQL servers for tests. */

import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll } from 'vitest';
import { findPostgres, HOW_TO_INSTALL, launchPostgres } from '../../scripts/postgres-server.ts';

/** For `describe.runIf(hasPostgres())`. Without the program it warns, or under CI=true it throws. */
export function hasPostgres() {
  if (findPostgres()) return true;
  if (/^(true|1)$/i.test(process.env.CI ?? '')) throw new Error(HOW_TO_INSTALL);
  process.stderr.write(`\nTHE TESTS THAT NEED POSTGRESQL ARE NOT BEING RUN. ${HOW_TO_INSTALL}\n\n`);
  return false;
}

/** A server for the tests of one `describe`. It does not sync its disk, which only a power cut would show. */
export function usePostgres() {
  const server = {} as Awaited<ReturnType<typeof launchPostgres>>;
  beforeAll(async () => {
    Object.assign(server, await launchPostgres({ settings: { fsync: 'off' } }));
  }, 60_000);
  afterAll(() => server.stop());

  return Object.assign(server, {
    /** Gives the URL of an empty database. */
    async newDatabase(clauses = '') {
      const name = `t${randomUUID().slice(0, 8)}`;
      await server.query(`CREATE DATABASE ${name} ${clauses}`);
      return server.url.replace(/postgres$/, name);
    },
  });
}
