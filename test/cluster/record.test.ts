/** What any record of a cluster must do: the one in memory, and a real PostgreSQL. */

import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { memoryRecord } from '../../host/record/cluster/memory.ts';
import { pagesOf } from '../../host/record/cluster/port.ts';
import { postgresRecord } from '../../host/record/cluster/postgres.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';

const CHARTER = { format: 2, shards: 3, secret: 'first' };
const PROFILE = {
  name: 'é',
  definitions: {},
  isLeaving: false,
  problem: null,
  loading: [],
  lagMs: 0,
};
const [LONG, SHORT] = [60_000, 1];

const row = (key, body = `[${JSON.stringify(key)}]`, table = 'pins') => ({ table, key, body });

async function rowsOf(record, shard) {
  const rows = [];
  for await (const page of pagesOf(record, shard)) rows.push(...page);
  return rows;
}

function contract(open) {
  async function founded() {
    const record = await open();
    await record.found(CHARTER);
    return record;
  }
  const first = (record, host, leaseMs = LONG) =>
    record.take({ shard: 1, epoch: 0 }, host, leaseMs);

  test('the first charter stands', async () => {
    const record = await founded();
    expect(await record.found({ format: 9, shards: 7, secret: 'second' })).toEqual(CHARTER);
    expect((await record.beat('a', PROFILE, LONG)).leases).toEqual(
      [0, 1, 2].map((shard) => ({ shard, epoch: 0, owner: null, isLive: false })),
    );
  });

  test('of hosts that take a shard at once, one gets it', async () => {
    const record = await founded();
    const taken = await Promise.all(['a', 'b', 'c'].map((host) => first(record, host)));
    expect(taken.filter(Boolean)).toEqual([{ shard: 1, epoch: 1, seq: 0 }]);
  });

  test('a live lease cannot be taken, and one that has run out or been released can', async () => {
    const record = await founded();
    const held = await first(record, 'a');
    expect(await record.take(held, 'b', LONG)).toBeUndefined();

    await record.beat('a', PROFILE, SHORT);
    await setTimeout(5);
    const next = await record.take(held, 'b', LONG);
    await record.release(held);
    expect(await record.take(next, 'c', LONG)).toBeUndefined();

    await record.release(next);
    expect(await record.take(next, 'c', LONG)).toMatchObject({ epoch: 3 });
  });

  test('a heartbeat renews only what the host still owns, and lists the others', async () => {
    const record = await founded();
    await record.take({ shard: 0, epoch: 0 }, 'b', SHORT);
    const lost = await first(record, 'b', SHORT);
    await record.beat('c', PROFILE, SHORT);
    await record.beat('a', PROFILE, LONG);
    await setTimeout(5);
    await record.take(lost, 'a', LONG);

    const roster = await record.beat('b', PROFILE, LONG);
    expect(roster.renewed).toEqual([{ shard: 0, epoch: 1 }]);
    expect(roster.leases.map(({ owner, isLive }) => [owner, isLive])).toEqual([
      ['b', true],
      ['a', true],
      [null, false],
    ]);
    expect(roster.hosts).toEqual(
      [true, true, false].map((isLive, at) => ({ id: 'abc'[at], isLive, profile: PROFILE })),
    );

    await record.leave('a');
    expect((await record.beat('b', PROFILE, LONG)).hosts.map(({ id }) => id)).toEqual(['b', 'c']);
  });

  test('the last owner is fenced out, and the next goes on from its last write', async () => {
    const record = await founded();
    const old = await first(record, 'a', SHORT);
    await record.write(old, 1, [row('kept')]);
    await setTimeout(5);

    expect(await record.take(old, 'b', LONG)).toEqual({ shard: 1, epoch: 2, seq: 1 });
    expect(await record.write(old, 2, [row('late'), row('kept', null)])).toBe(false);
    expect(await rowsOf(record, 1)).toEqual([row('kept')]);
  });

  test('a write may be sent again, but not late or out of turn', async () => {
    const record = await founded();
    const held = await first(record, 'a');
    const writes = [
      [1, 'one'],
      [1, 'one'],
      [3, 'early'],
      [2, 'two'],
      [1, 'one'],
    ];
    const answers = [];
    for (const [seq, body] of writes) answers.push(await record.write(held, seq, [row('k', body)]));

    expect(answers).toEqual([true, true, false, true, false]);
    expect(await rowsOf(record, 1)).toEqual([row('k', 'two')]);
  });

  test('rows come back whole over many pages, less those that were removed', async () => {
    const record = await founded();
    const held = await first(record, 'a');
    const odd = ['"', '\\', 'NULL', '{a,b}', '😀'].map((key) =>
      row(key, JSON.stringify([key, '\0\n']), 'odd'),
    );
    const large = ['a', 'b', 'c'].map((key) => row(key, 'x'.repeat(2_500_000), 'blobs'));
    const many = Array.from({ length: 2_500 }, (_, index) => row(String(index).padStart(4, '0')));
    await record.write(held, 1, [...many, ...odd, ...large]);
    await record.write(held, 2, [row('0000', null), row('never there', null)]);

    const rows = await rowsOf(record, 1);
    expect(rows).toHaveLength(2_507);
    expect(rows.filter(({ table }) => table === 'pins')).toEqual(many.slice(1));
    expect(rows.filter(({ table }) => table !== 'pins')).toEqual(
      expect.arrayContaining([...odd, ...large]),
    );
    expect(await rowsOf(record, 0)).toEqual([]);
    expect([await record.locate(many[1]), await record.locate(many[0])]).toEqual([1, undefined]);
  });

  test('a shared value changes only from its latest version', async () => {
    const record = await founded();
    const share = (version, value) => record.share({ name: 'stop', version, value });
    expect([await share(0, 'a'), await share(0, 'b'), await share(1, null)]).toEqual([
      true,
      false,
      true,
    ]);
    expect(await record.shared()).toEqual([{ name: 'stop', version: 2, value: null }]);
    expect((await record.beat('a', PROFILE, LONG)).sharedVersion).toBe(2);
  });
}

describe('in memory', () => contract(() => memoryRecord(Date)));

describe.runIf(hasPostgres())('on PostgreSQL', () => {
  const server = usePostgres();

  function recordAt(url) {
    const record = postgresRecord(url, 20_000);
    onTestFinished(record.close);
    return record;
  }
  contract(async () => recordAt(await server.newDatabase()));

  test('hosts that start at once make one cluster', async () => {
    const url = await server.newDatabase();
    const charters = await Promise.all(
      ['a', 'b', 'c'].map((secret) => recordAt(url).found({ ...CHARTER, secret })),
    );
    expect(new Set(charters.map(({ secret }) => secret)).size).toBe(1);
  });

  test("a write waits for a heartbeat, whatever the database's own isolation", async () => {
    const url = await server.newDatabase();
    const name = url.split('/').at(-1);
    await server.query(`ALTER DATABASE ${name} SET default_transaction_isolation = serializable`);
    const record = recordAt(url);
    await record.found(CHARTER);
    const held = await record.take({ shard: 1, epoch: 0 }, 'a', LONG);

    const beat = new pg.Client(url);
    await beat.connect();
    await beat.query('BEGIN; UPDATE pinhold.leases SET expires_at = expires_at');
    const written = record.write(held, 1, [row('k')]);
    await expect.poll(() => server.query('SELECT FROM pg_locks WHERE NOT granted')).toHaveLength(1);
    await beat.query('COMMIT').finally(() => beat.end());
    expect(await written).toBe(true);
  });

  test('a connection has only parameters that PgBouncer takes', async () => {
    const names = [];
    const pooler = createServer((socket) =>
      socket.once('data', (startup) => {
        const words = startup.subarray(8, -2).toString().split('\0');
        names.push(...words.filter((_, at) => at % 2 === 0));
        socket.destroy();
      }),
    );
    await once(pooler.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void pooler.close());
    const record = recordAt(`postgres://app@127.0.0.1:${pooler.address().port}/pinhold`);
    await expect(record.found(CHARTER)).rejects.toThrow();
    expect(names.sort()).toEqual(['application_name', 'client_encoding', 'database', 'user']);
  });

  test('a certificate that cannot be read is named', () => {
    expect(() => recordAt(`${server.url}?sslrootcert=absent.pem`)).toThrow(
      /^cluster: .*absent.pem/,
    );
  });

  test('a database that cannot hold all text is refused', async () => {
    const url = await server.newDatabase("ENCODING 'LATIN1' TEMPLATE template0");
    await expect(recordAt(url).found(CHARTER)).rejects.toThrow(/stores text as LATIN1.*UTF8/);
  });

  test('a refusal names the server and the cause, and not the password', async () => {
    const url = server.url.replace('postgres@', 'postgres:hunter2@').replace(/postgres$/, 'absent');
    const error = await recordAt(url)
      .found(CHARTER)
      .catch((error) => error);
    expect(error.message).toMatch(
      /PostgreSQL at 127.0.0.1:\d+\/absent: database "absent" does not exist/,
    );
    expect(error.message).not.toContain('hunter2');
  });
});
