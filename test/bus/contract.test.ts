import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SUBAGENT_ROLES } from '../../actors/features/composition.ts';
import { hasNats, startNats } from '../support/nats.ts';
import { fixtures, newPrefix, ticket, until } from './support.ts';

const RENEWED = { status: 'renewed' };

async function openEnds(setting, hostHandlers = {}) {
  const bus = await fixtures().bus(setting);
  const host = await bus.host({ claim: async () => RENEWED, result() {}, ...hostHandlers });

  /** A worker that holds each ticket until the test lets it go. */
  async function holder({ slots = 1, roles = SUBAGENT_ROLES } = {}) {
    const taken = [];
    const releases = [];
    const end = await bus.work({
      roles,
      slots,
      ticket(message) {
        taken.push(message.job);
        return new Promise((resolve) => releases.push(resolve));
      },
    });
    return { end, taken, release: () => releases.shift()() };
  }

  async function line() {
    let given: unknown;
    const take = async (_, hostLine) => {
      given = hostLine;
    };
    await bus.work({ roles: ['helper'], slots: 1, ticket: take });
    host.offer(ticket('line', 'helper'));
    await until(() => expect(given).toBeDefined());
    return given;
  }

  return { bus, host, holder, line };
}

function contract(setting) {
  test('a ticket that is offered before any worker comes waits for one, unchanged', async () => {
    const { bus, host } = await openEnds(setting());
    const odd = ticket('a.b *>\r\nPUB é😀');
    host.offer(odd);

    const taken = [];
    await bus.work({ roles: ['writer'], slots: 1, ticket: async (got) => void taken.push(got) });
    await until(() => expect(taken).toEqual([odd]));
  });

  test('a waiting ticket that is offered again is there once, and keeps its place', async () => {
    const { host, holder } = await openEnds(setting());
    for (const job of ['a', 'b', 'a', 'a', 'c']) host.offer(ticket(job));

    const worker = await holder({ slots: 8 });
    await until(() => expect(worker.taken).toEqual(['a', 'b', 'c']));
  });

  test("a job's next ticket is delivered while its last is still in hand", async () => {
    const { host, holder } = await openEnds(setting());
    const worker = await holder({ slots: 2 });
    host.offer(ticket('a'));
    await until(() => expect(worker.taken).toEqual(['a']));

    host.offer({ ...ticket('a'), token: 'next' });
    await until(() => expect(worker.taken).toEqual(['a', 'a']));
  });

  test('a worker takes only its own roles', async () => {
    const { host, holder } = await openEnds(setting());
    const verifier = await holder({ slots: 4, roles: ['verifier'] });
    host.offer(ticket('w', 'writer'));
    host.offer(ticket('v', 'verifier'));
    await until(() => expect(verifier.taken).toEqual(['v']));

    const writer = await holder({ roles: ['writer'] });
    await until(() => expect(writer.taken).toEqual(['w']));
  });

  test('a full worker leaves the tickets of every role to others', async () => {
    const { host, holder } = await openEnds(setting());
    const roles = SUBAGENT_ROLES.slice(0, 4);
    for (const role of roles) host.offer(ticket(role, role));
    const first = await holder({ slots: 2 });
    await until(() => expect(first.taken).toHaveLength(2));

    const second = await holder({ slots: 1 });
    await until(() => expect(second.taken).toHaveLength(1));
    expect(first.taken).toHaveLength(2);

    first.release();
    await until(() => expect(first.taken).toHaveLength(3));
    expect([...first.taken, ...second.taken].sort()).toEqual(roles.toSorted());
  });

  test('each of many tickets goes to one of several workers', async () => {
    const { bus, host } = await openEnds(setting());
    const taken = [];
    const take = async ({ job }) => void taken.push(job);
    for (const slots of [1, 3, 8]) await bus.work({ roles: SUBAGENT_ROLES, slots, ticket: take });

    const jobs = Array.from({ length: 400 }, (_, index) => `job${index}`);
    for (const [index, job] of jobs.entries()) host.offer(ticket(job, SUBAGENT_ROLES[index % 4]));
    await until(() => expect(taken.toSorted()).toEqual(jobs.toSorted()));
  });

  test('a ticket whose handler rejects frees its slot, and can be offered again', async () => {
    const { bus, host } = await openEnds(setting());
    let tries = 0;
    const fail = () => Promise.reject(new Error(`try ${++tries}`));
    await bus.work({ roles: ['writer'], slots: 1, ticket: fail });

    await until(() => {
      host.offer(ticket('a'));
      expect(tries).toBeGreaterThan(1);
    });
  });

  test('draining waits for the ticket in hand and takes no other', async () => {
    const { host, holder } = await openEnds(setting());
    const leaving = await holder({ slots: 2 });
    host.offer(ticket('a'));
    await until(() => expect(leaving.taken).toEqual(['a']));

    let isDrained = false;
    const drained = leaving.end.drain().then(() => {
      isDrained = true;
    });
    host.offer(ticket('b'));
    const staying = await holder();
    await until(() => expect(staying.taken).toEqual(['b']));
    expect(isDrained).toBe(false);

    leaving.release();
    await drained;
    expect(leaving.taken).toEqual(['a']);
  });

  test('claims, grants and results arrive whole at any size', async () => {
    const results = [];
    const { line } = await openEnds(setting(), {
      claim: async ({ size }) => ({ status: 'refused', reason: '😀'.repeat(size) }),
      result: async (result) => void results.push(result),
    });
    const host = await line();

    for (const size of [1, 262_144, 800_000]) {
      const text = '😀'.repeat(size);
      expect((await host.claim({ size })).reason === text).toBe(true);
      await host.report({ text });
      await until(() => expect(results).toHaveLength(1));
      expect(results.pop().text === text).toBe(true);
    }
  });

  test('a claim is rejected once the host has gone', async () => {
    const { host, line } = await openEnds(setting());
    const toHost = await line();
    expect(await toHost.claim({})).toEqual(RENEWED);

    await host.close();
    await expect(toHost.claim({})).rejects.toThrow();
  });

  test('the status counts a busy worker, and not one that is draining', async () => {
    const { host, holder } = await openEnds(setting());
    expect(await host.status()).toEqual({ connected: true, hasWorkers: false });

    const worker = await holder();
    host.offer(ticket('a'));
    await until(() => expect(worker.taken).toEqual(['a']));
    expect(await host.status()).toEqual({ connected: true, hasWorkers: true });

    worker.end.drain();
    expect(await host.status()).toEqual({ connected: true, hasWorkers: false });
  });
}

describe('the in-process bus', () => contract(() => 'off'));

describe.runIf(hasNats())('the NATS bus', () => {
  let nats: Awaited<ReturnType<typeof startNats>>;
  beforeAll(async () => {
    nats = await startNats();
  });
  afterAll(() => nats.stop());

  contract(() => ({ url: nats.url, prefix: newPrefix() }));
});
