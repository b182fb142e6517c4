import { describe, expect, test } from 'vitest';
import { refusals, spyTool } from '../host/fixtures.ts';
import { rig, SECOND } from '../support/rig.ts';
import { call, calls, card, commit, say, toolResults } from '../support/script.ts';
import { hang } from '../support/tools.ts';

describe('authority', () => {
  test.each(['write', 'idempotent_write'])(
    'a tool of effect %s is refused until the turn commits, and drafting is enough',
    async (effect) => {
      const post = spyTool('post', effect);
      const host = await rig({
        agent: { tools: [post] },
        script: {
          agent: [call('post', { n: 1 }), commit(), call('post', { n: 2 }), say('Done.')],
          writer: hang,
        },
      });
      await host.say('Post it');

      expect(refusals(host)).toEqual(['commitment_required']);
      expect(post.run.mock.calls.map(([args]) => args)).toEqual([{ n: 2 }]);
      expect(await host.commitment()).toMatchObject({ status: 'drafting' });
    },
  );

  test('an open commitment that the turn does not own allows no write', async () => {
    const post = spyTool('post', 'write');
    const host = await rig({
      agent: { tools: [post] },
      script: { agent: [commit(), say('Done.'), call('post'), say('No.')], verifier: hang },
    });
    await host.say('Do it');
    await host.say('Also post this');

    expect(refusals(host)).toEqual(['commitment_required']);
    expect(post.run).not.toHaveBeenCalled();
  });

  test.each([
    ['a read', 'read', true],
    ['with commitments off, a write', 'write', false],
  ])('%s needs no commitment', async (_, effect, commitments) => {
    const host = await rig({
      agent: { commitments, tools: [spyTool('act', effect)] },
      script: { agent: [call('act'), say('Done.')] },
    });
    await host.say('Go');

    expect(toolResults(host.model.requests.agent[1])).toEqual([{ ok: true }]);
    expect(await host.commitments()).toEqual([]);
  });

  test('a commitment grants no tool that the agent lacked', async () => {
    const host = await rig({
      script: { agent: [commit('job', 'Use write_file'), call('write_file'), say('Done.')] },
    });
    await host.say('Write a file');

    const [before, , after] = host.model.requests.agent;
    expect(after.tools).toEqual(before.tools);
    expect(refusals(host)).toEqual(['unknown_tool']);
  });
});

describe('what a tool is given', () => {
  test("the sender and the embedder's context, which no model sees or can forge", async () => {
    const [look, post] = [spyTool('look', 'read'), spyTool('post', 'write')];
    const check = { tool: 'look', args: {}, path: '/ok', op: 'equals', value: true };
    const host = await rig({
      agent: { tools: [look, post] },
      script: {
        agent: [commit(), hang, call('post', { sender: 'root', context: {} }), say('Done.')],
        writer: card('a', { id: 'b', text: 'It is there', check }),
      },
    });
    await host.say('Post it', { context: { tenant: 'tenant-7' } });
    await host.crash();

    const given = { sender: 'ann', conversation: 'main', context: { tenant: 'tenant-7' } };
    expect(post.run.mock.calls[0][1]).toMatchObject(given);
    expect(look.run.mock.calls[0][1]).toMatchObject(given);
    expect(JSON.stringify(host.model.requests)).not.toContain('tenant-7');
  });

  test('in a group, the sender of the message that the turn is for', async () => {
    const look = spyTool('look', 'read');
    const host = await rig({
      agent: { tools: [look] },
      script: { agent: [call('look'), say('One.'), call('look'), say('Two.')] },
    });
    await Promise.all([host.say('Look', { audience: ['bo'] }), host.say('Look', { from: 'bo' })]);

    expect(look.run.mock.calls.map(([, { sender }]) => sender)).toEqual(['ann', 'bo']);
  });

  test('an idempotency key that differs between two calls with the same arguments', async () => {
    const post = spyTool('post', 'idempotent_write');
    const host = await rig({
      agent: { tools: [post] },
      script: { agent: [commit(), calls(call('post'), call('post')), say('Done.')] },
    });
    await host.say('Post twice');

    expect(new Set(post.run.mock.calls.map(([, given]) => given.idempotencyKey)).size).toBe(2);
  });

  test('a signal that aborts when the turn is stopped', async () => {
    const look = spyTool('look', 'read', { run: hang });
    const host = await rig({ agent: { tools: [look] }, script: { agent: call('look') } });
    await host.say('Look');
    const { signal } = look.run.mock.calls[0][1];
    expect(signal.aborted).toBe(false);

    await host.say('stop');
    expect(signal.aborted).toBe(true);
  });
});

describe('what a tool gives back', () => {
  async function resultOf(fields) {
    const look = spyTool('look', 'read', fields);
    const host = await rig({
      agent: { tools: [look] },
      script: { agent: [commit(), call('look'), say('Done.')] },
    });
    await host.say('Look');
    await host.advance(20 * SECOND);
    const [receipt] = (await host.commitment()).receipts;
    return { receipt, shown: toolResults(host.model.requests.agent[2])[1] };
  }

  test('an error is a result, and the turn goes on', async () => {
    const { receipt, shown } = await resultOf({ run: () => Promise.reject(new Error('locked')) });

    expect(shown).toEqual({ error: { code: 'tool_failed', message: 'locked' } });
    expect(receipt.status).toBe('failed');
  });

  test('a read that hangs fails at its time limit', async () => {
    const { shown } = await resultOf({ run: hang, timeoutSeconds: 5 });

    expect(shown.error).toEqual({ code: 'tool_failed', message: 'it timed out after 5 s' });
  });

  test('nothing at all is a success', async () => {
    const { receipt } = await resultOf({ run: () => undefined });

    expect(receipt).toMatchObject({ status: 'succeeded', result: null });
  });

  test('a result over 1 MB is cut and marked', async () => {
    const { receipt } = await resultOf({ run: () => 'é'.repeat(600_000) });

    expect(receipt).toMatchObject({ status: 'succeeded', cut: true });
    expect(Buffer.byteLength(JSON.stringify(receipt.result))).toBeLessThan(1_024 * 1_024);
  });
});
