import { describe, expect, test } from 'vitest';
import { DAY, MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, calls, card, commit, gate, say, textOf, verdict } from '../support/script.ts';
import {
  chat,
  hang,
  look,
  note,
  notebook,
  pin,
  release,
  reply,
  spawn,
  subagents,
  verify,
} from '../support/tools.ts';

const UNVERIFIED = 'Done.\n\n[pinhold] Not verified yet: commitment:job.';

describe('messages', () => {
  test('those that arrive together share one turn, and all stay on record', async () => {
    const host = await rig({ script: { agent: say('Got them.') } });
    const asked = await Promise.all(['One', 'Two', 'Three'].map((text) => host.say(text)));

    expect(host.model.requests.agent.map(textOf)).toEqual(['One\nTwo\nThree']);
    expect(await chat(host)).toEqual(['user: One', 'user: Two', 'user: Three', 'agent: Got them.']);
    for (const handle of asked) expect(await handle.reply).toBe('Got them.');
  });

  test('one that arrives mid-turn steers that turn at its next step, once', async () => {
    const step = gate(look());
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: [step, look(), say('In blue.')] },
    });
    await host.say('Draw it');
    const steer = await host.say('Make it blue');
    await release(host, step);

    const shown = host.model.requests.agent.map(
      (request) => textOf(request).match(/blue/g)?.length,
    );
    expect(shown).toEqual([undefined, 1, 1]);
    expect(await steer.reply).toBe('In blue.');
    expect(await chat(host)).toEqual(['user: Draw it', 'user: Make it blue', 'agent: In blue.']);
  });

  test.each([
    ['the same context', { tenant: 1, trace: undefined }, 'Drawn.'],
    ['another context', { tenant: 2 }, 'In blue.'],
  ])('one steers only a turn whose context it shares: %s', async (_, context, reply) => {
    const step = gate(look());
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: [step, say('Drawn.'), say('In blue.')] },
    });
    await host.say('Draw it', { context: { tenant: 1 } });
    const steer = await host.say('Make it blue', { context });
    await release(host, step);

    expect(await steer.reply).toBe(reply);
  });

  test("one that misses the turn's last step gets the next turn", async () => {
    const answer = gate(say('Drawn.'));
    const host = await rig({ script: { agent: [answer, say('In blue.')] } });
    const [first, second] = [await host.say('Draw it'), await host.say('Make it blue')];
    await release(host, answer);

    expect([await first.reply, await second.reply]).toEqual(['Drawn.', 'In blue.']);
  });

  test('one that was shown to a call that died is shown again after the restart', async () => {
    const step = gate(look());
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: [step, hang, say('In blue.')] },
    });
    await host.say('Draw it');
    await host.say('Make it blue');
    await release(host, step);
    await host.crash();

    expect(textOf(host.model.requests.agent[2]).match(/blue/g)).toHaveLength(1);
    expect((await chat(host)).at(-1)).toBe('agent: In blue.');
  });

  test("another person's waits for a turn of its own", async () => {
    const step = gate(look());
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: [step, say('For Ann.'), say('For Bob.')] },
    });
    const ann = await host.say('Draw it', { audience: ['bob'] });
    const bob = await host.say('Make it blue', { from: 'bob' });
    await release(host, step);

    expect(textOf(host.model.requests.agent[1])).not.toContain('blue');
    expect([await ann.reply, await bob.reply]).toEqual(['For Ann.', 'For Bob.']);
  });

  test('one that steers a background attempt is answered, and shown to the verifier', async () => {
    const step = gate(look());
    const host = await rig({
      agent: { tools: notebook().tools },
      script: {
        agent: [commit(), say('Done.'), step, say('Done.')],
        verifier: [verdict('fail'), verdict('pass')],
      },
    });
    await host.say('Draw it');
    await host.advance(SECOND);
    const steer = await host.say('Make it blue');
    await release(host, step);

    expect(await steer.reply).toBe(UNVERIFIED);
    expect(textOf(host.model.requests.verifier[1])).toContain('Make it blue');
  });
});

describe('"stop"', () => {
  test.each(['stop', ' STOP! ', '/stop'])('%j ends the turn without a model', async (text) => {
    const late = gate(note('hello'));
    const { pages, tools } = notebook();
    const host = await rig({
      agent: { tools },
      script: { agent: [calls(pin('goal'), commit()), late] },
    });
    await host.say('Note it');
    const stop = await host.say(text);
    await release(host, late);
    await host.advance(DAY);

    expect(await stop.reply).toBe('Stopped.');
    expect(pages).toEqual([]);
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1 });
  });

  test('a sentence that begins with it is an ordinary message', async () => {
    const host = await rig({ script: { agent: say('Which one?') } });
    expect(await (await host.say('Stop the server')).reply).toBe('Which one?');
  });

  test('it stops the helpers, and nothing wakes the agent', async () => {
    const host = await rig({ script: { agent: [spawn(), say('Asked.')], helper: hang } });
    await host.say('Go');
    await host.say('stop');
    await host.advance(DAY);

    expect(subagents(host)).toEqual(['helper: cancelled']);
    expect(host.model.counts().agent).toBe(2);
  });

  test('what the person said to steer the stopped turn does not start another', async () => {
    const host = await rig({ script: { agent: [hang, say('Deleted.')] } });
    await host.say('Delete the drafts');
    await host.say('And the backups');
    await host.say('stop');
    await host.advance(MINUTE);

    expect(host.model.counts()).toEqual({ agent: 1 });
  });

  test("nor does a helper's reply that the stopped turn had not read", async () => {
    const helper = gate(reply('Found it'));
    const host = await rig({ script: { agent: [spawn(), hang], helper } });
    await host.say('Find it');
    await release(host, helper);
    await host.say('stop');

    expect(host.model.counts().agent).toBe(2);
  });

  test("it leaves another person's commitment alone", async () => {
    const host = await rig({
      script: { agent: [commit(), say('Done.')], verifier: [verdict('fail'), verdict('pass')] },
    });
    await host.say('Do it', { audience: ['bob'] });
    await host.say('stop', { from: 'bob' });
    await host.advance(MINUTE);

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('the status line', () => {
  test('it is under every reply until the work is verified, and is not stored as the text', async () => {
    const pass = gate(verdict('pass'));
    const host = await rig({ script: { agent: [commit(), say('Done.')], verifier: pass } });
    const replies = [await host.say('Do it'), await host.say('Is it done?')];
    await release(host, pass);
    replies.push(await host.say('And now?'));

    expect(await Promise.all(replies.map((handle) => handle.reply))).toEqual([
      UNVERIFIED,
      UNVERIFIED,
      'Done.',
    ]);
    expect(await host.commitment()).toMatchObject({ answer: 'Done.' });
    expect(textOf(host.model.requests.agent.at(-1))).not.toContain('[pinhold]');
  });

  test('it is there while the card is being written, and after an escalation', async () => {
    const writer = gate(card('a'));
    const host = await rig({
      script: { agent: [commit(), say('Done.')], writer, verifier: verdict('fail') },
    });
    expect(await (await host.say('Do it')).reply).toBe(UNVERIFIED);

    await release(host, writer);
    await host.advance(MINUTE);
    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
    expect(await (await host.say('Is it done?')).reply).toBe(UNVERIFIED);
  });

  test('it is left off work that passed before the reply', async () => {
    const [ask, answer] = [gate(verify()), gate(say('Done.'))];
    const host = await rig({ script: { agent: [commit(), ask, answer] } });
    const asked = await host.say('Do it');
    await release(host, ask, answer);

    expect(await asked.reply).toBe('Done.');
    expect(await asked.outcome).toMatchObject({ status: 'verified' });
  });

  test('it is under a "done" whose commitment failed during the turn', async () => {
    const answer = gate(say('Done.'));
    const host = await rig({
      script: { agent: [commit(), answer], writer: call('commitment_card') },
    });
    const asked = await host.say('Do it');
    await release(host, answer);

    expect(await host.commitment()).toMatchObject({ status: 'failed' });
    expect(await asked.reply).toMatch(/^Done\.\n\n\[pinhold\] .*commitment:job/);
  });

  test('it is under a "done" while a helper\'s commitment is unverified', async () => {
    const answer = gate(say('Done.'));
    const host = await rig({ script: { agent: [spawn(), answer], helper: [commit(), hang] } });
    const asked = await host.say('Do it');
    await release(host, answer);

    expect(await asked.reply).toBe(UNVERIFIED);
  });
});
