/** The cluster's record, on PostgreSQL. */

import pg from 'pg';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import {
  type Charter,
  type ClusterRecord,
  type RecordRow,
  rosterSchema,
  type SharedValue,
  type Tenure,
} from './port.ts';
import * as sql from './postgres-sql.ts';

/** Shards write side by side on so many connections. Heartbeats have one more, so they never queue. */
const CONNECTIONS = 6;
/** A large write gets longer, at a rate that any network between a host and its record exceeds. */
const SLOWEST_BYTES_PER_MS = 1_000;
const PAGE_MS = 30_000;

const STATEMENTS = { ...sql };

function poolOn(connectionString: string, max: number, timeoutMs: number): pg.Pool {
  const pool = new pg.Pool({
    connectionString,
    max,
    fallback_application_name: 'pinhold',
    keepAlive: true,
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs,
    // Or each try that is given up would leave a server process waiting behind the first. It is no
    // parameter of the connection, since PgBouncer refuses those that it does not know.
    onConnect: (client) =>
      client.query(`${sql.SESSION}; SET lock_timeout = ${Math.ceil(timeoutMs)}`),
  });
  // An idle connection that breaks is dropped by the pool, and the next statement opens another.
  return pool.on('error', () => {});
}

export function describe(url: string): string {
  try {
    // This also reads the certificate files that the URL names.
    const { host, port, database } = new pg.Client({ connectionString: url });
    return `PostgreSQL at ${host}:${port}/${database}`;
  } catch (cause) {
    throw new PinholdError('bad_config', `cluster: the URL cannot be used: ${messageOf(cause)}.`);
  }
}

export interface Survey {
  hasTables: boolean;
  encoding: string;
}

/** Refuses a database that cannot hold all text. */
export function hasTables(survey: Survey | undefined, description: string): boolean {
  if (survey?.encoding === 'UTF8') return survey.hasTables;
  throw new PinholdError(
    'bad_config',
    `cluster: ${description} stores text as ${survey?.encoding}. Give Pinhold a database that was made with ENCODING 'UTF8'.`,
  );
}

export function unusable(cause: unknown, description: string): PinholdError {
  if (cause instanceof PinholdError) return cause;
  const problem = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
  return new PinholdError(
    'store_unavailable',
    `cluster: cannot use ${description}: ${problem}. Check the URL, that the server is up, and that this user may create a schema there.`,
    { cause },
  );
}

/** A statement that has no answer after `timeoutMs` is given up, with its connection. */
export function postgresRecord(url: string, timeoutMs: number): ClusterRecord {
  const description = describe(url);
  const rows = poolOn(url, CONNECTIONS, timeoutMs);
  const leases = poolOn(url, 1, timeoutMs);

  async function run<Row extends object>(
    pool: pg.Pool,
    name: keyof typeof sql,
    values: unknown[] = [],
    extraMs: number = 0,
  ): Promise<Row[]> {
    const query = { name, text: STATEMENTS[name], values, query_timeout: timeoutMs + extraMs };
    return (await pool.query<Row>(query)).rows;
  }

  async function found({ format, shards, secret }: Charter): Promise<Charter> {
    const [survey] = await run<Survey>(leases, 'SURVEY');
    if (!hasTables(survey, description)) await leases.query(sql.SCHEMA);
    await run(leases, 'FOUND', [format, shards, secret]);
    return (await run<Charter>(leases, 'CHARTER'))[0] as Charter;
  }

  return {
    description,

    found: (wanted) =>
      found(wanted).catch((cause: unknown) => Promise.reject(unusable(cause, description))),

    async beat(id, profile, leaseMs) {
      const [roster] = await run(leases, 'BEAT', [id, JSON.stringify(profile), leaseMs]);
      return rosterSchema.parse(roster);
    },

    async take({ shard, epoch }, id, leaseMs) {
      const values = [id, shard, leaseMs, epoch];
      return (await run<Tenure & { seq: number }>(leases, 'TAKE', values))[0];
    },

    release: async ({ shard, epoch }) => void (await run(leases, 'RELEASE', [shard, epoch])),
    leave: async (id) => void (await run(leases, 'LEAVE', [id])),

    async write({ shard, epoch }, seq, changes) {
      const columns = (['table', 'key', 'body'] as const).map((name) =>
        changes.map((change) => change[name]).join('\n'),
      );
      const bytes = changes.reduce((sum, { body }) => sum + (body?.length ?? 0), 0);
      const values = [shard, epoch, seq, ...columns];
      return (await run(rows, 'WRITE', values, bytes / SLOWEST_BYTES_PER_MS)).length > 0;
    },

    read: (shard, { table, key }) => run<RecordRow>(rows, 'READ', [shard, table, key], PAGE_MS),

    locate: async ({ table, key }) =>
      (await run<{ shard: number }>(rows, 'LOCATE', [table, key]))[0]?.shard,

    shared: () => run<SharedValue>(leases, 'SHARED'),

    share: async ({ name, version, value }) =>
      (await run(rows, 'SHARE', [name, version, value])).length > 0,

    close: async () => void (await Promise.all([rows.end(), leases.end()])),
  };
}
