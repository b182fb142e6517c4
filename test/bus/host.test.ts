import { describe, test } from 'vitest';
import { hasNats } from '../support/nats.ts';
import { card, gate, textOf, verdict } from '../support/script.ts';
import { fixtures, until } from './support.ts';

const VERIFIED = { status: 'verified' };
/** The longest that lost work may take to run again. */
const RECOVERY_MS = 15_000;

/** A worker that follows docs/worker-protocol.md with nothing but a NATS client. */
async function outsider(open, url) {
  const client = await open.client(url);
  const stream = client.manager.jetstream();
  return {
    ...client,
    report: (result) => stream.publish('pinhold.results', JSON.stringify(result)),
    async take(role) {
      const message = await (await stream.consumers.get('pinhold_jobs', role)).next();
      const { v, job, token } = message.json();
      const claim = JSON.stringify({ v, job, token, claim: 'mine', renew: false });
      const answer = await client.connection.request('pinhold.claims', claim, { timeout: 30_000 });
      const { request, memo } = answer.json();
      return { message, result: (step) => ({ v, job, token, memo, reply: step(request) }) };
    },
  };
}

/** A host whose writer's job is in a worker's hands, held there until `writer.open()`. */
async function midJob({ onTestFinished, expect }, data) {
  const open = fixtures(onTestFinished);
  const nats = await open.server();
  const writer = gate(card('a'));
  const { host, ask } = await open.host(nats.url, { data });
  const worker = await open.worker(nats.url, { writer });
  const asked = await ask();
  await until(() => expect(worker.model.counts()).toEqual({ writer: 1 }));
  return { open, nats, host, worker, writer, asked };
}

describe.runIf(hasNats()).concurrent('a host with its workers on NATS', () => {
  test('applies a duplicate result once', async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server();
    const { host, ask } = await open.host(url);
    const worker = await outsider(open, url);
    const asked = await ask();

    const writing = await worker.take('writer');
    await Promise.all([1, 2].map(() => worker.report(writing.result(card('a')))));
    const verifying = await worker.take('verifier');
    await worker.report(verifying.result(verdict('pass')));
    await worker.report(verifying.result(verdict('fail')));

    expect(await asked.outcome).toMatchObject(VERIFIED);
    await until(async () => expect(await worker.stored('pinhold_results')).toBe(0));
    const { items } = await host.listMessages({ agent: 'default', conversation: 'main' });
    expect(items.filter(({ role }) => role === 'notice')).toHaveLength(1);
  });

  // As after a server's crash, when its stream holds a ticket that its consumer has passed.
  test('gets past a queued ticket that is never delivered', async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server();
    const { ask } = await open.host(url);
    const asked = await ask();

    const { manager } = await open.client(url);
    const stuck = await (await manager.jetstream().consumers.get('pinhold_jobs', 'writer')).next();
    const keeping = setInterval(() => stuck.working(), 500);
    onTestFinished(() => clearInterval(keeping));

    const worker = await open.worker(url, { writer: card('a'), verifier: verdict('pass') });
    await until(() => expect(worker.model.counts().writer).toBe(1));
    expect(await asked.outcome).toMatchObject(VERIFIED);
  });

  // As after a cluster's loss of a node, when a consumer finds no leader or delivers nothing.
  test('gets past a queue that delivers nothing', async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server();
    const { ask } = await open.host(url);
    const { manager } = await open.client(url);
    await manager.consumers.update('pinhold_jobs', 'writer', { max_ack_pending: 1 });
    const asked = await ask();

    const stuck = await (await manager.jetstream().consumers.get('pinhold_jobs', 'writer')).next();
    const keeping = setInterval(() => stuck.working(), 500);
    onTestFinished(() => clearInterval(keeping));

    const script = { writer: card('a'), verifier: verdict('pass') };
    const workers = [await open.worker(url, script), await open.worker(url, script)];
    const cards = () => workers.reduce((sum, { model }) => sum + (model.counts().writer ?? 0), 0);
    await until(() => expect(cards()).toBe(1), 20_000);
    expect(await asked.outcome).toMatchObject(VERIFIED);
    expect(cards()).toBe(1);
    expect((await manager.consumers.info('pinhold_jobs', 'writer')).delivered.consumer_seq).toBe(1);
  });

  test('ignores forged and malformed results', async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server();
    const { ask } = await open.host(url);
    const worker = await outsider(open, url);
    const asked = await ask();

    const { result } = await worker.take('writer');
    await worker.report({ ...result(card('forged')), token: 'a guess' });
    await worker.report({ ...result(card('too_new')), v: 2 });
    await worker.report({ ...result(card('a')), reply: undefined });
    await worker.report(null);
    await worker.report(result(card('honest')));

    const { model } = await open.worker(url);
    expect(await asked.outcome).toMatchObject(VERIFIED);
    expect(textOf(model.requests.verifier[0])).toContain('honest holds');
    expect(open.log()).toContain('its token is forged');
    expect(open.log().match(/malformed result ignored/g)).toHaveLength(3);
  });

  test('runs the job of a worker that died on another', async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server();
    const { ask } = await open.host(url);
    const doomed = await outsider(open, url);
    const asked = await ask();
    await doomed.take('writer');
    await doomed.connection.close();

    const { model } = await open.worker(url);
    await until(() => expect(model.requests.writer).toHaveLength(1), RECOVERY_MS);
    expect(await asked.outcome).toMatchObject(VERIFIED);
  });

  test('finishes after its streams are deleted', async (context) => {
    const { open, nats, worker, writer, asked } = await midJob(context);
    const { manager } = await open.client(nats.url);
    await manager.streams.delete('pinhold_jobs');
    await manager.streams.delete('pinhold_results');
    writer.open();

    await until(() => context.expect(worker.model.requests.verifier).toHaveLength(1), RECOVERY_MS);
    context.expect(await asked.outcome).toMatchObject(VERIFIED);
  });

  test('finishes after its consumers are deleted', async (context) => {
    const { open, nats, worker, writer, asked } = await midJob(context);
    const { manager } = await open.client(nats.url);
    await manager.consumers.delete('pinhold_jobs', 'verifier');
    await manager.consumers.delete('pinhold_results', 'host');
    writer.open();

    await until(() => context.expect(worker.model.requests.verifier).toHaveLength(1), RECOVERY_MS);
    context.expect(await asked.outcome).toMatchObject(VERIFIED);
  });

  test('says that the server is away, and finishes when it is back empty', async (context) => {
    const { nats, host, worker, writer, asked } = await midJob(context);
    await nats.halt();
    await until(async () => {
      context.expect((await host.health()).problems).toMatchObject([{ code: 'bus_unreachable' }]);
    });
    writer.open();
    await nats.restart({ empty: true });

    await until(() => context.expect(worker.model.requests.verifier).toHaveLength(1), RECOVERY_MS);
    context.expect(await asked.outcome).toMatchObject(VERIFIED);
    context.expect((await host.health()).ok).toBe(true);
  });

  test('offers a waiting job again once the server has forgotten it', async (context) => {
    const open = fixtures(context.onTestFinished);
    const nats = await open.server();
    const asked = await (await open.host(nats.url)).ask();
    const { stored } = await open.client(nats.url);
    await until(async () => context.expect(await stored('pinhold_jobs')).toBe(1));
    await nats.restart({ empty: true });

    const { model } = await open.worker(nats.url);
    await until(() => context.expect(model.requests.writer).toHaveLength(1), RECOVERY_MS);
    context.expect(await asked.outcome).toMatchObject(VERIFIED);
  });

  test('takes a result that came while it was down, with no second call', async (context) => {
    const data = await fixtures(context.onTestFinished).folder();
    const { open, nats, host, worker, writer } = await midJob(context, data);
    await host.close();
    writer.open();
    const { stored } = await open.client(nats.url);
    await until(async () => context.expect(await stored('pinhold_results')).toBe(1));

    const next = await open.host(nats.url, { data, agent: [{ text: 'Done.' }] });
    context.expect(await (await next.ask()).outcome).toMatchObject(VERIFIED);
    context.expect(worker.model.counts()).toEqual({ writer: 1, verifier: 1 });
  });

  test("sends and takes messages above the server's limit", async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server({ config: 'max_payload: 2048' });
    const writer = (request) => ({ ...card('a')(request), text: 'ü'.repeat(20_000) });
    const { model } = await open.worker(url, { writer });

    const text = 'é😀'.repeat(500);
    const asked = await (await open.host(url)).ask(text);
    expect(await asked.outcome).toMatchObject(VERIFIED);
    expect(textOf(model.requests.writer[0])).toContain(text);
    expect(model.counts()).toEqual({ writer: 1, verifier: 1 });
  });

  test('shares a server only under a prefix of its own', async ({ expect, onTestFinished }) => {
    const open = fixtures(onTestFinished);
    const { url } = await open.server();
    const [red, blue] = ['red', 'blue'].map((prefix) => ({ url, prefix }));
    const hosts = { red: await open.host(red), blue: await open.host(blue) };
    await expect(open.host(red)).rejects.toThrow(/nats\.prefix: another host is answering/);

    const { model } = await open.worker(blue);
    const waiting = await hosts.red.ask();
    expect(await (await hosts.blue.ask()).outcome).toMatchObject(VERIFIED);
    expect((await hosts.red.host.health()).bus.has_workers).toBe(false);

    await open.worker(red);
    expect(await waiting.outcome).toMatchObject(VERIFIED);
    expect(model.counts()).toEqual({ writer: 1, verifier: 1 });
  });

  test('is unhealthy while a job waits and no worker is there', async (context) => {
    const open = fixtures(context.onTestFinished);
    const { url } = await open.server();
    const { host, ask } = await open.host(url);
    const noWorker = [{ code: 'no_worker' }];
    context.expect(await host.health()).toMatchObject({ ok: true, warnings: noWorker });

    const asked = await ask();
    await until(async () => context.expect((await host.health()).problems).toMatchObject(noWorker));

    await open.worker(url);
    context.expect(await asked.outcome).toMatchObject(VERIFIED);
    context.expect(await host.health()).toMatchObject({ ok: true, bus: { has_workers: true } });
  });
});
