import { headers } from '@nats-io/transport-node';
import { describe, test } from 'vitest';
import { hasNats } from '../support/nats.ts';
import { hang } from '../support/tools.ts';
import { fixtures, ticket, until } from './support.ts';

async function setUp({ onTestFinished }) {
  const open = fixtures(onTestFinished);
  const { url } = await open.server();
  const bus = await open.bus(url);
  const host = (result = async () => {}) => bus.host({ claim: async () => ({}), result });
  return { open, url, bus, host, ...(await open.client(url)) };
}

function part(value) {
  const header = headers();
  header.set('Pinhold-Part', value);
  return { headers: header };
}

describe.runIf(hasNats()).concurrent('over NATS', () => {
  test('a ticket held past its ack deadline is not delivered again', async (context) => {
    const { bus, host, manager } = await setUp(context);
    await bus.work({ roles: ['writer', 'helper'], slots: 4, ticket: hang });
    const delivered = async (role) =>
      (await manager.consumers.info('pinhold_jobs', role)).delivered.consumer_seq;

    const end = await host();
    end.offer(ticket('held', 'writer'));
    await until(async () => context.expect(await delivered('writer')).toBe(1));

    // A later ticket that nobody extends shows when the deadline has passed.
    end.offer(ticket('abandoned', 'verifier'));
    const verifiers = await manager.jetstream().consumers.get('pinhold_jobs', 'verifier');
    await verifiers.next();
    context.expect((await verifiers.next()).redelivered).toBe(true);
    context.expect(await delivered('writer')).toBe(1);
  });

  test('a full worker has pulled no more than it holds', async (context) => {
    const { bus, host, manager, stored } = await setUp(context);
    const end = await host();
    const roles = ['writer', 'verifier', 'helper'];
    for (const role of roles) for (const n of [1, 2, 3]) end.offer(ticket(`${role}${n}`, role));
    await until(async () => context.expect(await stored('pinhold_jobs')).toBe(9));

    let held = 0;
    await bus.work({ roles, slots: 2, ticket: () => new Promise(() => held++) });
    await until(() => context.expect(held).toBe(2));

    const consumers = await manager.consumers.list('pinhold_jobs').next();
    const sum = (field) => consumers.reduce((total, info) => total + field(info), 0);
    context.expect(sum((info) => info.delivered.consumer_seq)).toBe(2);
    context.expect(sum((info) => info.num_waiting)).toBe(0);
  });

  test('with no host, a ticket is claimed once and then left for the host to offer', async (context) => {
    const { bus, manager, stored } = await setUp(context);
    await manager.jetstream().publish('pinhold.jobs.writer.x', JSON.stringify(ticket('a')));
    let claims = 0;
    await bus.work({ roles: ['writer'], slots: 1, ticket: (_, line) => line.claim(++claims) });

    await until(async () => context.expect(await stored('pinhold_jobs')).toBe(0));
    context.expect(claims).toBe(1);
  });

  test('results reach the host while their queue delivers nothing', async (context) => {
    const { host, manager, stored } = await setUp(context);
    await manager.consumers.update('pinhold_results', 'host', { max_ack_pending: 1 });
    await manager.jetstream().publish('pinhold.results', '"stuck"');
    const stuck = await (await manager.jetstream().consumers.get('pinhold_results', 'host')).next();
    const keeping = setInterval(() => stuck.working(), 250);
    context.onTestFinished(() => clearInterval(keeping));

    const results = [];
    await host(async (result) => void results.push(result));
    await manager.jetstream().publish('pinhold.results', '"whole"');
    await manager.jetstream().publish('pinhold.results', '"in ', part('a 1/2'));
    await manager.jetstream().publish('pinhold.results', 'parts"', part('a 2/2'));

    await until(() => context.expect(results).toEqual(['whole', 'in parts']), 10_000);
    context.expect(await stored('pinhold_results')).toBe(4);
  });

  test('a result stays in its stream until the host has committed it', async (context) => {
    const { open, host, manager, stored } = await setUp(context);
    const commits = [];
    await host(() => new Promise((resolve, reject) => commits.push({ resolve, reject })));
    await manager.jetstream().publish('pinhold.results', '{}');

    const deliveries = async () =>
      (await manager.consumers.info('pinhold_results', 'host')).delivered.consumer_seq;
    await until(async () => context.expect(await deliveries()).toBeGreaterThan(1));
    context.expect(commits).toHaveLength(1);

    commits[0].reject(new Error('the disk is full'));
    await until(() => context.expect(commits).toHaveLength(2));
    context.expect(await stored('pinhold_results')).toBe(1);

    commits[1].reject(new Error('the disk is full'));
    await until(() => context.expect(commits).toHaveLength(3));
    context.expect(open.log().match(/result not committed/g)).toHaveLength(1);

    commits[2].resolve();
    await until(async () => context.expect(await stored('pinhold_results')).toBe(0));
  });

  test('parts are joined in order though they come mixed, and across a restart of the host', async (context) => {
    const { host, manager, stored } = await setUp(context);
    const first = await host();
    await manager.jetstream().publish('pinhold.results', '"b"]', part('x 2/2'));
    await manager.jetstream().publish('pinhold.results', '["c",', part('y 1/2'));
    await until(async () => {
      const info = await manager.consumers.info('pinhold_results', 'host');
      context.expect(info.num_ack_pending).toBe(2);
    });
    await first.close();

    const results = [];
    await host(async (result) => void results.push(result.join('')));
    await manager.jetstream().publish('pinhold.results', '["a",', part('x 1/2'));
    await manager.jetstream().publish('pinhold.results', '"d"]', part('y 2/2'));
    await until(() => context.expect(results.toSorted()).toEqual(['ab', 'cd']));
    await until(async () => context.expect(await stored('pinhold_results')).toBe(0));
  });

  test('undecodable messages are logged and dropped', async (context) => {
    const { open, bus, host, connection, stored } = await setUp(context);
    const seen = [];
    const see = async (message) => void seen.push(message);
    await host(see);
    await bus.work({ roles: ['writer'], slots: 1, ticket: see });

    connection.publish('pinhold.jobs.writer.x', 'secret, not JSON');
    connection.publish('pinhold.results', Uint8Array.of(0x22, 0xff, 0x22));
    connection.publish('pinhold.results', '');
    connection.publish('pinhold.results', '{}', part('x 3/2'));
    const grant = await connection.request('pinhold.claims', '{', { timeout: 30_000 });

    context.expect(grant.json()).toMatchObject({ status: 'refused' });
    await until(async () => {
      context.expect(open.log().match(/undecodable message dropped/g)).toHaveLength(5);
      context.expect((await stored('pinhold_jobs')) + (await stored('pinhold_results'))).toBe(0);
    });
    context.expect(seen).toEqual([]);
    context.expect(open.log()).not.toContain('secret');
  });
});
