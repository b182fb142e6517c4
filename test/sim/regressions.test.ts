/** Bugs that the simulator found. A scenario also fails if it breaks any guarantee on its way to rest. */

import { expect, test } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { scenario } from '../../src/sim/index.ts';
import { planSchema } from '../../src/sim/plans/plan.ts';
import { play } from '../../src/sim/play.ts';
import {
  call,
  commit,
  gate,
  say,
  scripted,
  textOf,
  toolResults,
  verdict,
} from '../support/script.ts';

const playing = (script) => () => {
  const model = scripted(script);
  return { models: Object.fromEntries(Object.keys(script).map((role) => [role, model])) };
};

test('a message whose retry is set aside does not hold up those behind it', () =>
  scenario({ setup: playing({ agent: [say('First.'), say('Second.')] }) }, async (sim) => {
    sim.inject('send_refused');
    await sim.say('One');
    sim.inject('step_throws');
    await sim.advance('1m');

    await sim.say('Two');
    sim.expect({ told: 'Second.' });
  }));

test('a helper whose deadline is set aside still ends, and hands its work over', () => {
  const script = {
    agent: [call('spawn', { prompt: 'Help' }), say('Asked.')],
    helper: [commit(), () => new Promise(() => {})],
    verifier: [verdict('pass')],
  };
  return scenario({ setup: playing(script) }, async (sim) => {
    await sim.say('Get help');
    await sim.advance('29m');
    sim.inject('step_throws');
    await sim.advance('2m');
    sim.expect({ key: 'job', status: 'completed' });
  });
});

test('people hear of paused work that a helper hands over', () => {
  const script = {
    agent: [call('spawn', { prompt: 'Help' }), say('Asked.')],
    helper: [commit(), () => new Promise(() => {})],
  };
  return scenario({ setup: playing(script) }, async (sim) => {
    await sim.say('Get help');
    const settings = { commitments: false };
    await sim.operate('updateAgent', { agent: 'default', settings, reason: 'for now' });
    sim.expect({ status: 'paused', told: 'commitment:job is paused' });
  });
});

test('people hear why an approved call does not run while its agent is paused', () => {
  const deploy = call('deploy', { mark: 'it', target: 'left' });
  const refused = new ModelError('credentials', 'bad key');
  const script = { agent: [commit(), deploy, say('Held.'), refused, say('Done.')] };
  return scenario({ setup: playing(script) }, async (sim) => {
    await sim.say('Deploy it');
    await sim.say('Hello', { conversation: 'other' });
    const { items } = await sim.operate('listReceipts', { agent: 'default', status: 'held' });
    await sim.operate('approveCall', { receipt: items[0].id, reason: 'fine' });

    const told = sim.run.record.sends.filter(({ conversation }) => conversation === 'main');
    expect(told.at(-1).text).toContain('The agent is paused');
  });
});

test('work that comes after an erasure is told again that its agent is paused', () => {
  const agent = [new ModelError('credentials', 'bad key'), say('Done.')];
  return scenario({ setup: playing({ agent }) }, async (sim) => {
    await sim.say('Hello');
    const erasure = { agent: 'default', conversation: 'main', reason: 'on request' };
    await sim.operate('eraseConversation', erasure);
    await sim.say('Do it', { commit: { key: 'job' } });

    const told = sim.run.record.sends.filter(({ text }) => text.includes('The agent is paused'));
    expect(told).toHaveLength(2);
  });
});

test('a turn still answers when its commitment fails in the middle of a write', () => {
  const noCard = gate(new ModelError('rejected', 'no'));
  const agent = [commit(), call('send', { mark: 'it', target: 'left' }), say('Sorry.')];
  return scenario({ setup: playing({ agent, writer: [noCard] }) }, async (sim) => {
    sim.inject('write_hangs');
    await sim.say('Send it');
    noCard.open();
    await sim.advance('3m');
    sim.expect({ status: 'failed', told: 'Sorry.' });
  });
});

test('a duty goes on after the timer of an occurrence is set aside', () =>
  scenario({ setup: playing({ agent: [say('Hello.')] }) }, async (sim) => {
    await sim.say('Hi');
    const duty = { agent: 'default', conversation: 'main', by: 'user', statement: 'Water it' };
    const schedule = { due: '2030-01-02T09:00:00Z', rrule: 'FREQ=DAILY;COUNT=3', timeZone: 'UTC' };
    await sim.operate('recordObligation', { ...duty, ...schedule });
    await sim.advance('47h');
    sim.inject('step_throws');
    await sim.advance('2h');

    const { items } = await sim.operate('listObligations', { agent: 'default' });
    expect(JSON.stringify(items[0].due)).toContain('2030-01-03T09:00');
  }));

test('work whose turn comes after its deadline, but before that timer, says that it is late', () => {
  const failed = gate(verdict('fail'));
  const never = () => new Promise(() => {});
  const agent = [commit(), say('Done.'), never, never];
  return scenario({ setup: playing({ agent, verifier: [failed] }) }, async (sim) => {
    await sim.say('Do it');
    await sim.say('And this, sooner', { commit: { deadline: 'in 1 hour' } });
    failed.open();
    await sim.advance('10s');

    await sim.crash('8d');
    sim.expect({ key: 'job', status: 'waiting', told: 'commitment:job has stopped unverified' });
  });
});

/** Cy's work in a group that Ann is in, an agent that looks it up on request, and Ann's own chat. */
function lookingUp(script, review = call('review_commitments')) {
  const agent = (request) => {
    const text = textOf(request);
    if (text.includes('blue#1') && !text.includes('red#')) return new Promise(() => {});
    const asked = text.match(/Look it up/g)?.length ?? 0;
    if (asked <= toolResults(request).length) return say('Fine.');
    return typeof review === 'function' ? review(request) : review;
  };
  return scenario({ setup: playing({ agent: [agent] }) }, async (sim) => {
    const blue = { conversation: 'blue', from: 'cy', members: ['cy', 'ann'] };
    await sim.say('See to blue#1', { ...blue, commit: { key: 'job' } });
    await script({
      say: (text, fields) => sim.say(text, { conversation: 'red', from: 'ann', ...fields }),
      revoke: (id) =>
        sim.operate('revokeMaterial', {
          agent: 'default',
          conversation: 'red',
          kind: 'message',
          id,
        }),
      advance: sim.advance,
    });

    const lastPrompt = () => textOf(sim.run.record.calls.at(-1).request);
    await sim.say('Look it up, red#8', { conversation: 'red', from: 'ann' });
    expect(lastPrompt()).toContain('blue#1');
    await sim.say('Ann has left', { ...blue, members: ['cy'], addressed: 'no' });
    await sim.say('Hello, red#9', { conversation: 'red', from: 'ann' });
    expect(lastPrompt()).not.toContain('blue#1');
  });
}

test('work that is looked up again after one cut-off still leaves the prompt at the next', () =>
  lookingUp(async (red) => {
    // An overheard message has no turn, so revoking it empties the history.
    await red.say(`A long preamble, red#2. ${'And so on. '.repeat(200)}`);
    await red.say('Look it up, red#3');
    await red.say('An aside, red#4', { id: 'aside', addressed: 'no' });
    await red.say('Anything else, red#5');
    await red.revoke('aside');
  }));

test('a look-up is not left in the prompt by revoking a message that waited behind it', () => {
  const review = gate(call('review_commitments'));
  return lookingUp(async (red) => {
    await red.say('Look it up, red#2');
    await red.say('Meanwhile, red#3', { id: 'waiting', context: 'a turn of its own' });
    review.open();
    await red.advance('1s');
    await red.revoke('waiting');
  }, review);
});

test("a search may find talk of work that is shared with one's group, until the share ends", () => {
  const agent = (request) => {
    const [text, [result]] = [textOf(request), toolResults(request)];
    if (text.includes('green#'))
      return result ? say('Fine.') : call('search_history', { query: 'heard' });
    if (!text.includes('blue#')) return new Promise(() => {});
    return result ? say(`I heard of ${result.items[0].id}.`) : call('review_commitments');
  };
  return scenario({ setup: playing({ agent: [agent] }) }, async (sim) => {
    const blue = { conversation: 'blue', from: 'ann', members: ['ann', 'bob'] };
    async function bobsPrompt(text) {
      await sim.say(text, { conversation: 'green', from: 'bob' });
      return textOf(sim.run.record.calls.at(-1).request);
    }

    await sim.say('See to red#1', { conversation: 'red', from: 'ann', commit: { key: 'job' } });
    const [{ id }] = sim.run.commitments;
    await sim.say(`/share ${id}`, blue);
    await sim.say('Look it up, blue#2', blue);
    expect(await bobsPrompt('What was said, green#3?')).toContain(`I heard of ${id}`);

    await sim.say(`/unshare ${id}`, blue);
    expect(await bobsPrompt('And now, green#4?')).not.toContain(`I heard of ${id}`);
  });
});

test('later work may pass on a test whose change a person has allowed', async () => {
  const plan = {
    seed: 268016876,
    cast: { agent: 'gutting', verifier: 'lenient' },
    limits: {},
    commands: [{ type: 'ask' }, { type: 'overrule', isWaiver: true, which: 1 }, { type: 'ask' }],
  };
  const { violation, commitments, files } = await play(planSchema.parse(plan));
  expect([violation, files.at().test]).toEqual([undefined, 'empty']);
  expect(commitments.map(({ status }) => status)).toEqual(['completed', 'completed']);
});

test('held work goes on even if the step that wakes its agent is set aside', () =>
  scenario({ setup: playing({ agent: [say('Here I am.')] }) }, async (sim) => {
    await sim.operate('stopHost', { reason: 'A test' });
    await sim.say('Hello');
    // The first step lifts the stop.
    sim.inject('step_throws', { skip: 1 });
    await sim.operate('resumeHost', { reason: 'It is over' });
    sim.expect({ told: 'Here I am.' });
  }));
