import { expect, test } from 'vitest';
import { memoryBus } from '../../host/adapters/bus/memory.ts';
import { HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { card, commit, say } from '../support/script.ts';

/** A host with no worker of its own, and a writer's job on its bus. */
async function withJob() {
  const bus = memoryBus();
  const host = await rig({
    options: { workers: 0 },
    ports: { bus },
    script: { agent: [commit(), say('Done.')] },
  });
  await host.say('Do it');

  /** Starts a worker that claims each writer's ticket twice over, then does `work`. */
  async function worker(work = () => {}) {
    const granted = [];
    const ticket = async ({ v, job, token }, line) => {
      for (const claim of ['first', 'repeat']) {
        const grant = await line.claim({ v, job, token, claim, renew: false });
        if (grant.status !== 'granted') continue;
        granted.push(job);
        await work(grant.request, (result) => line.report({ v, job, token, ...result }));
      }
    };
    await bus.work({ roles: ['writer'], slots: 1, ticket });
    await host.settle();
    return granted;
  }
  return { host, worker };
}

test('with no worker the job waits in plain view, is told of once, and uses no try', async () => {
  const { host, worker } = await withJob();
  await host.advance(30 * MINUTE);
  await host.crash();
  await host.advance(30 * MINUTE);

  expect(await host.commitment()).toMatchObject({ status: 'drafting', waitingFor: 'worker' });
  expect(await host.notices()).toEqual([expect.stringContaining('waiting for a worker')]);
  expect(await host.host.health()).toMatchObject({ ok: false, problems: [{ code: 'no_worker' }] });

  const granted = await worker((request, report) => report({ reply: card('a')(request) }));
  expect(granted).toHaveLength(1);
  expect(await host.pins()).toContainEqual(expect.objectContaining({ kind: 'commitment' }));
});

test('a job whose worker vanishes is running again within 15 s', async () => {
  const { host, worker } = await withJob();
  const granted = await worker();
  expect(granted).toHaveLength(1);

  await host.advance(13 * SECOND);
  expect(granted).toEqual([granted[0], granted[0]]);
});

test("repeated tickets, lost workers and the host's restarts share one count of tries", async () => {
  const { host, worker } = await withJob();
  const granted = await worker();
  await host.advance(10 * SECOND);
  await host.crash();
  await host.crash();
  await host.advance(HOUR);

  expect(granted.filter((job) => job === granted[0])).toHaveLength(5);
  expect(granted).toHaveLength(15);
  expect(await host.commitment()).toMatchObject({ status: 'failed' });
});

test("a result needs its job's token, and the first one wins", async () => {
  const { host, worker } = await withJob();
  await worker(async (request, report) => {
    await report({ reply: card('forged')(request), token: 'a guess' });
    await Promise.all(['first', 'second'].map((id) => report({ reply: card(id)(request) })));
  });

  expect((await host.commitment()).card.criteria).toMatchObject([{ id: 'first' }]);
});
