import { expect, test } from 'vitest';
import { settingsSchema } from '../../actors/features/composition.ts';
import { zoneAndLocaleOf } from '../../actors/time/zone.ts';
import { DAY, HOUR, MINUTE, rig } from '../support/rig.ts';
import { call, commit, say, toolResults } from '../support/script.ts';
import { hang } from '../support/tools.ts';

// The rig's clock starts at 09:00 UTC on Tuesday 2030-01-01, which is 23:00 on Monday in Honolulu.
const agent = { timeZone: 'Asia/Tokyo', people: { ann: { timeZone: 'Pacific/Honolulu' } } };

const commitBy = (due) => call('commit', { key: 'job', description: 'Do it', due });
const lastResult = (host) => toolResults(host.model.requests.agent.at(-1)).at(-1);

test("commit reads a due in the sender's zone, and echoes it", async () => {
  const host = await rig({ agent, script: { agent: [commitBy('tomorrow at 3'), hang] } });
  await host.say('Do it');

  expect(lastResult(host).due).toBe('Tuesday 2030-01-01 at 15:00 (Pacific/Honolulu)');
  expect((await host.commitment()).deadline).toBe('2030-01-02T01:00:00.000Z');
});

test('a due counts from its message, however late the model gets to it', async () => {
  const host = await rig({ agent, script: { agent: [hang, commitBy('tomorrow'), hang] } });
  await host.say('Do it');
  await host.crash({ downMs: 8 * HOUR });

  expect(lastResult(host).due).toBe('Tuesday 2030-01-01, end of day (Pacific/Honolulu)');
});

test('an ambiguous due is refused to the model, and nothing is opened', async () => {
  const host = await rig({ script: { agent: [commitBy('03/04/2030'), say('Which month?')] } });
  await host.say('Do it');

  expect(lastResult(host).error.message).toMatch(/^due: .*ambiguous/);
  expect(await host.commitments()).toEqual([]);
});

test("a wait is read in the requester's zone, echoed, and ends then", async () => {
  const wait = call('wait_on', { key: 'job', reason: 'external', until: 'Tuesday at 9am' });
  const host = await rig({ agent, script: { agent: [commit(), wait, say('Later.'), hang] } });
  await host.say('Do it');
  expect(lastResult(host).until).toBe('Tuesday 2030-01-01 at 09:00 (Pacific/Honolulu)');

  await host.advance(10 * HOUR - 1);
  expect((await host.commitment()).status).toBe('waiting');
  await host.advance(MINUTE);
  expect((await host.commitment()).status).not.toBe('waiting');
});

test("a message's deadline is read in its sender's zone, and an operator's in theirs", async () => {
  const host = await rig({ agent, script: { agent: hang } });
  await host.say('Do it', { commit: { deadline: 'Friday' } });
  const deadline = async () => Date.parse((await host.commitment()).deadline) + 1;
  expect(await deadline()).toBe(Date.parse('2030-01-04T00:00-10:00') + DAY);

  await host.operate('raiseCommitment', { deadline: 'end of next week' });
  expect(await deadline()).toBe(Date.parse('2030-01-11T00:00+09:00') + DAY);
});

test("a person has the agent's zone and locale, except for what their entry gives", () => {
  const settings = settingsSchema.parse({ ...agent, locale: 'en_gb' });
  expect(zoneAndLocaleOf(settings, ' Ann')).toEqual({
    timeZone: 'Pacific/Honolulu',
    locale: 'en-GB',
  });
  expect(zoneAndLocaleOf(settings, 'constructor')).toEqual({
    timeZone: 'Asia/Tokyo',
    locale: 'en-GB',
  });
});

test.each([{ timeZone: 'Berlin' }, { people: { ann: { locale: 'British English' } } }])(
  'the settings %j are refused with an example',
  (settings) => {
    expect(settingsSchema.safeParse(settings).error.issues[0].message).toMatch(/such as/);
  },
);
