import { describe, expect, test } from 'vitest';
import { defineAgent } from '../../src/index.ts';
import { refusals, spyTool } from '../host/fixtures.ts';
import { HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, calls, card, commit, gate, say, textOf, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const looking = (fields) => ({ tools: [spyTool('look', 'read')], ...fields });
const using = (step, usage) => async (request) => ({
  ...(typeof step === 'function' ? step(request) : step),
  usage,
});

describe('after a crash', () => {
  test('a turn carries on from its last result, and repeats only the call that was cut off', async () => {
    const [look, post] = [spyTool('look', 'read'), spyTool('post', 'write')];
    const host = await rig({
      agent: { tools: [look, post] },
      script: { agent: [commit(), calls(call('look'), call('post')), hang, say('Done.')] },
    });
    await host.say('Post it');
    await host.crash();

    const [, , lost, repeated] = host.model.requests.agent;
    expect(repeated.messages.slice(0, -1)).toEqual(lost.messages.slice(0, -1));
    expect(look.run).toHaveBeenCalledOnce();
    expect(post.run).toHaveBeenCalledOnce();
    expect(host.model.counts()).toEqual({ agent: 4, writer: 1, verifier: 1 });
    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      allowance: { used: { attempts: 1, calls: 4 } },
    });
  });

  test.each(['writer', 'verifier'])('a %s that was cut off is asked again', async (role) => {
    const reply = role === 'writer' ? card('a') : verdict('pass');
    const host = await rig({ script: { agent: [commit(), say('Done.')], [role]: [hang, reply] } });
    await host.say('Do it');
    await host.crash();

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1, verifier: 1, [role]: 2 });
    expect(await host.notices()).toHaveLength(1);
  });

  test('a turn keeps its old limit, whatever the new settings say', async () => {
    const host = await rig({
      agent: looking({ turn: { calls: 5 }, allowance: { attempts: 1 } }),
      script: { agent: [commit(), hang, call('look')] },
    });
    await host.say('Do it');
    await host.crash({ agent: looking({ turn: { calls: 120 } }) });

    expect(host.model.counts().agent).toBe(5);
  });

  test('restarts alone cannot make a turn call the model without end', async () => {
    const host = await rig({ script: { agent: hang } });
    await host.say('Hello');
    for (let restarts = 0; restarts < 24; restarts++) await host.crash();

    expect(host.model.counts()).toEqual({ agent: 20 });
    expect(await host.notices()).toEqual([expect.stringContaining('could not answer')]);
  });

  test('a turn has only the tools of the new host', async () => {
    const [look, post] = [spyTool('look', 'read', { run: hang }), spyTool('post', 'write')];
    const host = await rig({
      agent: { tools: [look, post] },
      script: { agent: [commit(), calls(call('look'), call('post')), say('Done.')] },
    });
    await host.say('Post it');
    await host.crash({ agent: { tools: [spyTool('look', 'read')] } });
    await host.advance(SECOND);

    expect(post.run).not.toHaveBeenCalled();
    expect(refusals(host)).toEqual(['unknown_tool']);
  });

  test('a turn that was stopped stays stopped', async () => {
    const host = await rig({ script: { agent: [commit(), hang] } });
    await host.say('Do it');
    await host.say('stop');
    await host.crash();
    await host.advance(HOUR);

    expect(host.model.counts().agent).toBe(2);
  });

  test('the time that the host was down is not held against the turn', async () => {
    const answer = gate(say('Hello.'));
    const host = await rig({ script: { agent: [hang, answer] } });
    await host.say('Hello');
    await host.crash({ downMs: 5 * HOUR });
    await host.advance(MINUTE);
    answer.open();

    expect(await (await host.say('Hello', { id: 'm1' })).reply).toBe('Hello.');
  });
});

describe('limits', () => {
  test('a question has twenty calls, a warning, and a last one that can only answer', async () => {
    const agent = ({ tools }) => (tools.length > 0 ? call('look') : say('This is what I found.'));
    const host = await rig({ agent: looking(), script: { agent } });
    const asked = await host.say('Look around');

    const notes = host.model.requests.agent.map(({ messages }) => messages.at(-1).text);
    expect(notes.slice(17)).toEqual([
      undefined,
      expect.stringContaining('commit now to keep working'),
      expect.stringContaining('You must answer now'),
    ]);
    expect(await asked.reply).toBe('This is what I found.');
    expect(await asked.outcome).toMatchObject({ status: 'answered' });
  });

  const costing = (inputTokens) => using(call('look'), { inputTokens, outputTokens: 0 });
  test.each([
    ['tokens', {}, costing(900_000), 6],
    ['tokens at a stroke', { turn: { conversationCalls: 3 } }, costing(900_000), 2],
    ['tool calls', { turn: { conversationCalls: 3 } }, calls(...Array(25).fill(call('look'))), 2],
  ])('a question that runs out of %s is answered too', async (_, settings, look, made) => {
    const agent = (request) => {
      if (request.tools.length === 0) return say('This is what I found.');
      return typeof look === 'function' ? look(request) : look;
    };
    const host = await rig({ agent: { ...looking(), ...settings }, script: { agent } });

    expect(await (await host.say('Look around')).reply).toBe('This is what I found.');
    expect(host.model.counts().agent).toBe(made);
  });

  test('the person is told if even the last call is no answer', async () => {
    const host = await rig({ agent: looking(), script: { agent: call('look') } });
    const asked = await host.say('Look around');

    expect(await asked.reply).toMatch(/could not answer.*limit.*20 model calls/);
    expect(await asked.outcome).toMatchObject({ status: 'not_verified' });
  });

  test('a commit on the last of them gives the turn its sixty at once', async () => {
    const look = call('look');
    const host = await rig({
      agent: looking(),
      script: { agent: [look, look, look, commit(), look], verifier: hang },
    });
    const asked = await host.say('Do it');

    expect(host.model.counts().agent).toBe(60);
    expect(await asked.reply).toMatch(/60 model calls.*still open/);
    expect((await host.commitment()).allowance.used).toMatchObject({ attempts: 1, calls: 60 });
  });

  test('a commit that is refused does not', async () => {
    const host = await rig({ script: { agent: commit('not a key!') } });
    await host.say('Do it');

    expect(host.model.counts()).toEqual({ agent: 20 });
  });

  test('after 1,800 s the call is aborted and the person is told', async () => {
    let signal: AbortSignal;
    const watched = (_, options) => {
      signal = options.signal;
      return hang();
    };
    const host = await rig({ script: { agent: watched } });
    const asked = await host.say('Hello');
    await host.advance(1_799 * SECOND);
    expect(signal.aborted).toBe(false);

    await host.advance(SECOND);
    expect(signal.aborted).toBe(true);
    expect(await asked.reply).toContain('ran out of time after 1800 s');
  });

  test.each([
    [2, 16],
    [4, 32],
  ])('a turn of %i model calls may make %i tool calls', async (conversationCalls, most) => {
    const agent = looking({ turn: { conversationCalls } });
    const host = await rig({ agent, script: { agent: calls(...Array(50).fill(call('look'))) } });
    const asked = await host.say('Look around');

    expect(agent.tools[0].run).toHaveBeenCalledTimes(most);
    expect(await asked.reply).toContain('limit');
  });

  test.each([
    [4, 2],
    [8, 4],
  ])(
    'a turn of %i calls runs out of tokens after %i huge ones',
    async (conversationCalls, made) => {
      const host = await rig({
        agent: looking({ turn: { conversationCalls } }),
        script: { agent: using(call('look'), { inputTokens: 500_000 }) },
      });
      await host.say('Look around');

      expect(host.model.counts().agent).toBe(made);
    },
  );

  test.each([
    ['calls', 2, 120],
    ['seconds', 60, 14_400],
  ])('turn.%s ranges from %i to %i', (field, least, most) => {
    const define = (value) => () => defineAgent({ id: 'a', turn: { [field]: value } });

    for (const value of [least, most]) expect(define(value)).not.toThrow();
    for (const value of [least - 1, most + 1]) expect(define(value)).toThrow(`turn.${field}`);
  });
});

describe('spend and prompts', () => {
  test('calls and tokens are recorded by role, by turn and for the commitment', async () => {
    const usage = (inputTokens) => ({ inputTokens, outputTokens: 1, cachedTokens: 2 });
    const host = await rig({
      script: {
        agent: [commit(), say('Done.')].map((step) => using(step, usage(100))),
        writer: using(card('a'), usage(10)),
        verifier: [verdict('fail'), verdict('pass')].map((step) => using(step, usage(20))),
      },
    });
    await host.say('Do it');
    await host.advance(SECOND);

    const { total, byRole, byTurn } = (await host.commitment()).spend;
    expect(total).toMatchObject({ calls: 6, inputTokens: 350, outputTokens: 6, cachedTokens: 12 });
    expect(byRole).toMatchObject({
      agent: { calls: 3, inputTokens: 300 },
      writer: { calls: 1, inputTokens: 10 },
      verifier: { calls: 2, inputTokens: 40 },
    });
    expect(byTurn.filter(({ role }) => role === 'agent').map((turn) => turn.calls)).toEqual([2, 1]);
  });

  test('each prompt begins with the whole of the one before, though pins change', async () => {
    const pin = (body) => call('pin', { key: 'goal', body });
    const host = await rig({
      agent: looking(),
      script: { agent: [commit(), pin('one'), call('look'), pin('two'), say('Done.')] },
    });
    await host.say('Do it');
    await host.advance(MINUTE);
    await host.say('Thanks');

    const requests = host.model.requests.agent;
    expect(requests.length).toBeGreaterThan(5);
    for (const [index, later] of requests.slice(1).entries()) {
      const { system, tools, messages } = requests[index];

      expect([later.system, later.tools]).toEqual([system, tools]);
      expect(later.messages.slice(0, messages.length)).toEqual(messages);
    }
  });

  test('history is fitted to its budget, and the question is always there', async () => {
    const host = await rig({ agent: { turn: { historyTokens: 1_000 } } });
    for (let n = 0; n < 30; n++) await host.say(`question ${n}: ${'x'.repeat(500)}`);

    const prompt = textOf(host.model.requests.agent.at(-1));
    expect(prompt.length).toBeLessThan(4_000);
    expect(prompt).toContain('question 29:');
    expect(prompt).not.toContain('question 0:');
  });
});

describe('side by side', () => {
  test('a slow conversation does not hold up another of the same agent', async () => {
    const host = await rig({ script: { agent: [hang, say('Hello.')] } });
    await host.say('Think hard', { conversation: 'slow' });

    expect(await (await host.say('Hello')).reply).toBe('Hello.');
  });

  test("under the host's cap, a busy agent does not starve a quiet one", async () => {
    const started = [];
    const modelOf = (id) => () => new Promise((resolve) => started.push({ id, resolve }));
    const agents = ['default', 'quiet'].map((id) => ({ id, model: modelOf(id) }));
    const host = await rig({ options: { agents, modelCalls: 2 } });
    for (let n = 0; n < 10; n++) await host.say('Hello', { conversation: `busy-${n}` });
    await host.host.agent('quiet').ask({ id: 'q', conversation: 'c', from: 'bo', text: 'Hello' });
    await host.settle();
    expect(started).toHaveLength(2);

    for (const { resolve } of [...started]) resolve(say('Hello.'));
    await host.settle();
    expect(started.map(({ id }) => id)).toEqual(['default', 'default', 'default', 'quiet']);
  });
});
