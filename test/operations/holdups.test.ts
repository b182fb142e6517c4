import { expect, test } from 'vitest';
import { ModelError } from '../../host/adapters/models/port.ts';
import { asker } from '../dashboard/cast.ts';
import { rig } from '../support/rig.ts';
import { call, gate, reporting, say, verdict } from '../support/script.ts';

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

test.each(['agent', 'verifier'])(
  'a model that hangs as the %s is said to be silent',
  async (role) => {
    const answer = gate(role === 'agent' ? say('Done') : verdict('pass'));
    const host = await rig({ script: { [role]: answer } });
    const warnings = async () => (await host.host.health()).warnings.map(({ code }) => code);
    await host.say('Do it', { card });
    await host.advance(30_000);
    expect(await warnings()).toEqual([]);

    await host.advance(role === 'agent' ? 15_000 : 35_000);
    expect(await warnings()).toEqual(['provider_silent']);
    expect((await host.commitment()).next).toMatch(/sent nothing/);
    expect((await host.host.getAgent({ agent })).holdup).toMatch(/sent nothing/);

    answer.open();
    await host.settle();
    expect(await warnings()).toEqual([]);
  },
);

test.each(['agent', 'verifier'])(
  'a wait for a model slot as the %s is not blamed on the provider',
  async (role) => {
    const [done, other, judged] = [gate(say('Done')), gate(say('Hi')), gate(verdict('pass'))];
    const agent = role === 'agent' ? [other, done] : [done, other];
    const host = await rig({ options: { modelCalls: 1 }, script: { agent, verifier: judged } });
    const turns = [() => host.say('Hi', { conversation: 'other' }), () => host.say('Go', { card })];
    for (const turn of role === 'agent' ? turns : turns.toReversed()) await turn();
    if (role === 'verifier') done.open();
    await host.advance(65_000);
    const next = async () => (await host.commitment()).next;
    expect(await next()).toMatch(/waiting its turn/);

    other.open();
    await host.advance(30_000);
    expect(await next()).toMatch(/is working|being verified/);
    await host.advance(35_000);
    expect(await next()).toMatch(/sent nothing/);
  },
);

test.each(['onText', 'onHeard'])('a long call is not silent while it calls %s', async (sign) => {
  let options = {};
  const endless = (_, given) => {
    options = given;
    return new Promise(() => {});
  };
  const host = await rig({ script: { agent: endless } });
  const holdup = async () =>
    (await host.host.getConversation({ agent, conversation: 'main' })).holdup;
  await host.say('Think hard');
  for (let times = 0; times < 8; times++) {
    await host.advance(15_000);
    expect(await holdup()).toBeNull();
    options[sign]('More. ');
  }
  await host.advance(45_000);
  expect(await holdup()).toMatch(/sent nothing/);

  options[sign]('Back again. ');
  await host.advance(1_000);
  expect(await holdup()).toBeNull();
});

test.each([
  [{}, { capture: 'enforce', retraction: true }],
  [{ keepSettings: true }, {}],
])('turning commitments on with %o also sets %o, on the record', async (choice, implied) => {
  const { host } = await rig({ agent: { commitments: false, capture: 'shadow' } });
  const settings = { commitments: true };
  expect((await host.updateAgent({ agent, settings, reason, ...choice })).settings).toMatchObject({
    capture: 'shadow',
    retraction: false,
    ...implied,
  });
  expect((await host.listAudit({})).items[0].details).toEqual({
    settings: { ...settings, ...implied },
  });
});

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
