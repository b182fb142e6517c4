import { describe, expect, test } from 'vitest';
import { hasNats } from '../support/nats.ts';
import { card, verdict } from '../support/script.ts';
import { fixtures, until } from './support.ts';

const script = { writer: card('a'), verifier: verdict('pass') };

async function setUp() {
  const open = fixtures();
  const { url } = await open.server();
  return { open, url, ...(await open.client(url)), ...(await open.host(url)) };
}

describe.runIf(hasNats())('a handout', () => {
  test('takes a job across the server twice where a worker has a free slot', async () => {
    const { open, url, connection, ask } = await setUp();
    await open.worker(url, script, 16);
    const carried = [];
    connection.subscribe('pinhold.>', {
      callback: (_, { subject }) => void carried.push(subject.split('.')[1]),
    });
    await connection.flush();

    expect(await (await ask()).outcome).toMatchObject({ status: 'verified' });
    await until(() => expect(carried).toEqual(['handouts', 'results', 'handouts', 'results']));
  });

  test('that is declined goes to the queue, and is no try', async () => {
    const { open, url, connection, stored, ask } = await setUp();
    const declining = connection.subscribe('pinhold.handouts.*', {
      queue: 'workers',
      callback: (_, message) => void message.respond('declined'),
    });
    await connection.flush();
    const asked = await ask();
    await until(async () => expect(await stored('pinhold_jobs')).toBe(1));
    expect(declining.getReceived()).toBe(1);

    const { model } = await open.worker(url, script);
    expect(await asked.outcome).toMatchObject({ status: 'verified' });
    expect(model.counts()).toEqual({ writer: 1, verifier: 1 });
    expect(open.log()).not.toContain('"tries":2');
  });
});
