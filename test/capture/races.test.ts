/** Capture takes time, and the conversation does not stand still meanwhile. */

import { expect, test } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { rig } from '../support/rig.ts';
import { commit, gate, say, textOf } from '../support/script.ts';
import { hang, look, notebook, release, reply, spawn } from '../support/tools.ts';
import { capturing, classify, followUp, other, park, promise, request } from './support.ts';

test('a request at the end of a long burst still becomes a commitment', async () => {
  const slow = gate(other);
  const host = await capturing({ First: slow, 'Write it': request() });
  await host.say('First');
  for (let line = 0; line < 55; line++) await host.say(`Line ${line}`);
  await host.say('Write it');
  await release(host, slow);
  expect(await host.statuses()).toEqual(['commitment:report completed']);
});

test("a request's due is told to its own turn, and not to the one that is running", async () => {
  const busy = gate(look());
  const due = classify('request', { work: [{ key: 'a', summary: 'A', due: '2031-07-01' }] });
  const host = await capturing(
    { 'Write it': due },
    { agent: [busy, say('Hello.'), say('Done.')] },
    { tools: notebook().tools },
  );
  await host.say('Hello');
  await host.say('Write it');
  await release(host, busy);

  const [, running, own] = host.model.requests.agent.map(textOf);
  expect(running).not.toContain('2031-07-01');
  expect(own).toContain('recorded the request as commitment:a. Its due');
});

test('a follow-up that comes while the attempt waits for a helper reaches the verifier', async () => {
  const helping = gate(reply('Sketched'));
  const host = await capturing(
    { 'Draw it': request('draw'), 'In blue': followUp('draw') },
    { agent: [spawn(), say('Waiting.'), say('Will do.'), say('Drawn.')], helper: helping },
  );
  await host.say('Draw it');
  await host.say('In blue');
  await release(host, helping);
  expect(textOf(host.model.requests.verifier[0])).toContain('<later_words>\nIn blue');
});

test('a follow-up that had to be asked about reaches the verifier with its answer', async () => {
  const unsure = classify('follow_up', { about: ['draw'], confidence: 0.5 });
  const host = await capturing(
    { 'Draw it': request('draw'), 'In blue': unsure, 'The drawing': followUp('draw') },
    { agent: [park('draw'), say('Later.'), say('Which one?'), say('Drawn.')] },
  );
  for (const text of ['Draw it', 'In blue', 'The drawing']) await host.say(text);
  expect(textOf(host.model.requests.verifier[0])).toContain(
    '<later_words>\nIn blue\n\nThe drawing',
  );
});

test('a promise that is read only once commitments are off makes no offer', async () => {
  const slow = gate(promise('Look into the crash'));
  const host = await capturing({ 'Done.': slow });
  await host.say('Hello');
  await host.host.updateAgent({ agent: 'default', settings: { commitments: false }, reason: 'x' });
  await release(host, slow);
  expect([await host.commitments(), await host.notices()]).toEqual([[], []]);
});

test.each(['yes, но не сейчас', '不要 yes', 'yes?'])(
  'with the classifier down, "%s" is no plain yes',
  async (text) => {
    const host = await capturing(
      { 'I will.': promise('Look into the crash'), [text]: new ModelError('outage', 'down') },
      { agent: [say('I will.'), say('Fine.')] },
    );
    await host.say('Hello');
    await host.say(text);
    expect(await host.statuses()).toEqual(['commitment:crash proposed']);
  },
);

test('open work keeps its status line under any number of offers', async () => {
  const many = (who) => promise(...Array.from({ length: 8 }, (_, n) => `Do ${who}${n}`));
  const host = await capturing(
    { 'Draw it': request('draw'), 'For ann.': many('a'), 'For bob.': many('b') },
    { agent: [park('draw'), say('For ann.'), say('For bob.'), say('It is all done.')] },
  );
  await host.say('Draw it', { audience: ['bob'] });
  await host.say('Hello', { from: 'bob' });
  expect(await (await host.say('Well?')).reply).toContain('Not verified yet: commitment:draw');
});

test('"stop" leaves alone what a helper has taken on for someone else', async () => {
  const host = await rig({
    agent: { retraction: true },
    script: { agent: [spawn(), say('On it.')], helper: [commit(), hang] },
  });
  await host.say('Do it', { audience: ['bob'] });
  await host.say('stop', { from: 'bob' });
  expect((await host.commitment()).status).toBe('in_progress');

  await host.say('stop');
  expect((await host.commitment()).status).toBe('cancelled');
});
