import { expect, test } from 'vitest';
import { ModelError } from '../../host/adapters/models/port.ts';
import { asker } from '../dashboard/cast.ts';
import { rig } from '../support/rig.ts';
import { call, gate, reporting, verdict } from '../support/script.ts';

const agent = 'default';
const reason = 'For the test';
const card = { criteria: [{ id: 'a', text: 'It is done' }] };
const pin = call('pin', { key: 'note', body: 'x' });

test.each([
  ['stopped', /stopped all agents/, ({ host }) => host.stopHost({ reason })],
  ['agent_disabled', /disabled/, ({ host }) => host.updateAgent({ agent, enabled: false, reason })],
  [
    'daily_cap',
    /daily cap/,
    ({ host }) => host.updateAgent({ agent, settings: { daily: { tokens: 1 } }, reason }),
  ],
  ['agent_paused', /paused/, () => {}, new ModelError('credentials', 'Bad key')],
  ['provider_failing', /provider is failing/, () => {}, new ModelError('outage', 'Overloaded')],
])(
  'nothing says that the agent is working while health warns of %s',
  async (code, words, hinder, then = pin) => {
    const first = gate(reporting({ inputTokens: 5, outputTokens: 5 })(pin));
    const host = await rig({ script: { agent: [first, then] } });
    const holdup = async () =>
      (await host.host.getConversation({ agent, conversation: 'main' })).holdup;
    await host.say('Do it', { card });
    expect(await holdup()).toBeNull();

    await hinder(host);
    first.open();
    await host.advance(2_000);
    expect(await holdup()).toMatch(words);
    expect((await host.commitment()).next).toMatch(words);
    expect((await host.host.health()).warnings.map((warning) => warning.code)).toEqual([code]);
  },
);

test('work that cannot be resumed says which limit is spent, until that one is raised', async () => {
  const host = await rig({
    script: { verifier: verdict('fail') },
    agent: { nudge: { escalateAfter: 1 }, allowance: { attempts: 1 } },
  });
  await host.say('Do it', { card });
  expect((await host.host.listNeeds({})).items).toMatchObject([{ spent: 'attempts' }]);
  expect(await host.operate('raiseCommitment', { allowance: { calls: 500 } })).toMatchObject({
    spent: 'attempts',
  });
  expect(await host.operate('raiseCommitment', { allowance: { attempts: 3 } })).toMatchObject({
    spent: null,
  });
});

test("an operator's answer shows in the conversation", async () => {
  const host = await rig({ model: asker().model });
  await host.say('Do it', { card, commit: { key: 'job' } });
  const { id, version } = await host.commitment();
  await host.host.answerCommitment({ id, version, answer: 'The blue one' });
  expect(await host.notices()).toContain(
    'operator answered the question about commitment:job: The blue one',
  );
});
