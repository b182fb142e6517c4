/** Moving data into and out of PostgreSQL. Each move is one transaction, so it is whole or is not. */

import pg from 'pg';
import type { RecordRow, SharedValue } from './port.ts';
import { describe, hasTables, type Survey, unusable } from './postgres.ts';
import * as sql from './postgres-sql.ts';
import type { Standing, WholeRecord } from './whole.ts';

const CONNECT_MS = 10_000;

const STANDING = `
  SELECT json_build_object('format', format, 'shards', shards, 'secret', secret) AS charter,
    array(SELECT profile ->> 'name' FROM pinhold.hosts WHERE expires_at > clock_timestamp()
      ORDER BY id) AS "liveHosts",
    EXISTS (TABLE pinhold.rows) OR EXISTS (TABLE pinhold.shared) AS "hasData"
  FROM pinhold.charter`;

/** Every write of a host needs one of these. The limit frees them if the importer's machine is lost. */
const KEEP_HOSTS_OUT = `
  SET LOCAL idle_in_transaction_session_timeout = '5min';
  LOCK pinhold.hosts, pinhold.leases, pinhold.shared IN EXCLUSIVE MODE`;

/** A host that was frozen past its lease may still hold a copy of the empty shard. */
const FENCE = `UPDATE pinhold.leases SET owner = NULL, epoch = epoch + 1, expires_at = '-infinity'`;

const INSERT = `
  INSERT INTO pinhold.rows SELECT * FROM unnest($1::int[], $2::text[], $3::text[], $4::text[])`;

type Query = <Row extends object>(text: string, values?: unknown[]) => Promise<Row[]>;

export function postgresWhole(url: string): WholeRecord {
  const description = describe(url);

  /** Unless `work` commits, the end of the connection rolls it back. */
  async function inTransaction<T>(mode: string, work: (query: Query) => Promise<T>): Promise<T> {
    const client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'pinhold',
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_MS,
    });
    const fail = (cause: unknown): Promise<never> => Promise.reject(unusable(cause, description));
    const query: Query = async (text, values) =>
      (await client.query(text, values).catch(fail)).rows;

    // The next statement reports a connection that has broken.
    await client
      .on('error', () => {})
      .connect()
      .catch(fail);
    try {
      await query(sql.SESSION);
      await query(`BEGIN ${mode}`);
      return await work(query);
    } finally {
      await client.end();
    }
  }

  const isSetUp = async (query: Query): Promise<boolean> =>
    hasTables((await query<Survey>(sql.SURVEY))[0], description);

  return {
    description,

    snapshot: (use) =>
      inTransaction('ISOLATION LEVEL REPEATABLE READ READ ONLY', async (query) => {
        const [standing] = (await isSetUp(query)) ? await query<Standing>(STANDING) : [];
        return use(
          standing && {
            ...standing,
            read: (shard, { table, key }) => query<RecordRow>(sql.READ, [shard, table, key]),
            shared: () => query<SharedValue>(sql.SHARED),
          },
        );
      }),

    fill: ({ format, shards, secret }, contentsFor) =>
      inTransaction('ISOLATION LEVEL READ COMMITTED', async (query) => {
        if (!(await isSetUp(query))) await query(sql.SCHEMA);
        await query(sql.FOUND, [format, shards, secret]);
        await query(KEEP_HOSTS_OUT);
        const { pages, shared } = contentsFor((await query<Standing>(STANDING))[0] as Standing);

        await query(FENCE);
        for (const page of pages) {
          const fields = ['shard', 'table', 'key', 'body'] as const;
          await query(
            INSERT,
            fields.map((field) => page.map((row) => row[field])),
          );
        }
        for (const [name, value] of shared) await query(sql.SHARE, [name, 0, value]);
        await query('COMMIT');
      }),
  };
}
