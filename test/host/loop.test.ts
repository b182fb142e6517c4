import { describe, expect, test, vi } from 'vitest';
import { StoreFailure } from '../../host/record/port.ts';
import { MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, commit, gate, say, toolResults } from '../support/script.ts';
import { hang } from '../support/tools.ts';
import { spyTool, waitOn } from './fixtures.ts';

const message = (id) => ({ agent: 'default', id, conversation: id, from: 'ann', text: 'Hello' });

/** Makes every transaction fail after its steps have run, until restored. */
function fillDisk({ store }) {
  const transaction = store.transaction.bind(store);
  return vi.spyOn(store, 'transaction').mockImplementation((work) =>
    transaction(() => {
      work();
      throw new StoreFailure('database or disk is full');
    }),
  );
}

describe('group commit', () => {
  test('inputs that are ready together share one transaction', async () => {
    const host = await rig({ script: { agent: hang } });
    const transaction = vi.spyOn(host.store, 'transaction');
    await Promise.all(
      Array.from({ length: 50 }, (_, n) => host.host.sendMessage(message(`m${n}`))),
    );

    expect(transaction).toHaveBeenCalledOnce();
    expect(host.store.count('messages', {})).toBe(50);
  });

  test('a step sees the steps before it in its batch', async () => {
    const host = await rig();
    const sent = await Promise.all([1, 2].map(() => host.host.sendMessage(message('same'))));
    await host.settle();

    expect(sent.map(({ duplicate }) => duplicate)).toEqual([false, true]);
    expect(host.model.counts()).toEqual({ agent: 1 });
  });

  test("a step is refused if the agent's sequence number moved under it", async () => {
    const host = await rig();
    const stepping = host.core.loop.submit({
      agent: 'default',
      cause: 'test',
      run(step) {
        host.store.apply({
          op: 'patch',
          table: 'agents',
          where: { id: 'default' },
          fields: { seq: 99 },
        });
        step.setAside('default', 'test', 'so that the step changes something');
      },
    });

    await expect(stepping).rejects.toThrow('has moved on');
    expect(host.store.get('agents', { id: 'default' }).seq).not.toBe(99);
  });
});

describe('a failed commit', () => {
  test("refuses a caller even when the host's own inputs fill the batch", async () => {
    const host = await rig();
    host.clock.slice = () => () => true;
    fillDisk(host);
    const own = { actor: 'default', consume() {} };
    void host.core.loop.submit({ agent: 'default', cause: 'test', own, run() {} });

    const refusals = [];
    host.say('One').catch(({ code }) => refusals.push(code));
    await host.advance(MINUTE);
    expect(refusals).toEqual(['store_unavailable']);
  });

  test('acknowledges nothing, starts nothing, tells nobody and leaves no trace', async () => {
    const host = await rig();
    await host.say('One');
    const heard = vi.fn();
    host.host.subscribe(heard);
    const disk = fillDisk(host);

    await expect(host.say('Two', { id: 'two' })).rejects.toMatchObject({
      code: 'store_unavailable',
    });
    await host.advance(MINUTE);
    expect(heard).not.toHaveBeenCalled();
    expect(host.model.counts()).toEqual({ agent: 1 });
    expect((await host.host.health()).problems).toMatchObject([{ code: 'store_unavailable' }]);

    disk.mockRestore();
    expect(await host.say('Two', { id: 'two' })).toMatchObject({ duplicate: false });
    expect((await host.messages()).map(({ text }) => text)).toEqual([
      'One',
      'Done.',
      'Two',
      'Done.',
    ]);
    expect((await host.host.health()).ok).toBe(true);
  });

  test("keeps a model's reply for later, and holds back the write that it asks for", async () => {
    const [post, reply] = [spyTool('post', 'write'), gate(call('post'))];
    const host = await rig({
      agent: { tools: [post] },
      script: { agent: [commit(), reply, say('Done.')] },
    });
    await host.say('Post it');
    const disk = fillDisk(host);
    reply.open();
    await host.advance(MINUTE);
    expect(post.run).not.toHaveBeenCalled();

    disk.mockRestore();
    await host.advance(SECOND);
    expect(post.run).toHaveBeenCalledOnce();
    expect(host.model.counts()).toEqual({ agent: 3, writer: 1, verifier: 1 });
  });

  test('keeps a timer, which then fires once', async () => {
    const host = await rig({
      script: { agent: [commit(), waitOn('external', { until: '1m' }), say('Done.')] },
    });
    await host.say('Do it');
    const disk = fillDisk(host);
    await host.advance(3 * MINUTE);
    disk.mockRestore();
    await host.advance(MINUTE);

    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      allowance: { used: { attempts: 2 } },
    });
  });
});

test('a crash after any commit loses nothing, and repeats no write, reply or notice', async () => {
  const steps = [commit(), call('post'), waitOn('external', { until: '1m' })];
  const script = { agent: (request) => steps[toolResults(request).length] ?? say('Done.') };

  for (let fatal = 1, hasCrashed = true; hasCrashed; fatal++) {
    const post = spyTool('post', 'write');
    const host = await rig({ agent: { tools: [post] }, script });
    let commits = 0;
    host.core.loop.onCommit(() => ++commits === fatal && host.kill());
    await host.say('Post it');
    await host.advance(2 * MINUTE);
    hasCrashed = commits >= fatal;
    await host.crash();
    await host.advance(2 * MINUTE);
    for (const { id: receipt } of host.store.find('receipts', { status: 'uncertain' }))
      await host.host.recordResult({ receipt, happened: true, reason: 'seen' });
    await host.advance(2 * MINUTE);

    const said = (await host.messages()).filter(({ text }) => !text.includes('not known'));
    expect(
      said.map(({ role }) => role),
      `after commit ${fatal}`,
    ).toEqual(['user', 'agent', 'notice']);
    expect(await host.commitments()).toMatchObject([{ status: 'completed' }]);
    expect(post.run).toHaveBeenCalledOnce();
    if (!hasCrashed) expect(fatal).toBeGreaterThan(6);
  }
});
