import { expect, test } from 'vitest';
import { refusals, waitOn } from '../host/fixtures.ts';
import { DAY, HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, gate, say, toolResults } from '../support/script.ts';

const commitBy = (due) => call('commit', { key: 'job', description: 'Do it', due });
const until = (time) => waitOn('external', { until: time });

/** The clock starts on Tuesday 2030-01-01 at 09:00 UTC. */
async function asked(steps, agent = {}) {
  const host = await rig({ agent, script: { agent: [...steps, say('Done.')] } });
  await host.say('Do it');
  return host;
}

const lastRefusal = ({ model }) => toolResults(model.requests.agent.at(-1)).at(-1).error.message;

test.each([
  ['on time', 3 * DAY],
  ['after the host was down for hours', 3 * DAY + 10 * HOUR],
])('work that waits until its due gets its attempt %s', async (_, downMs) => {
  const host = await asked([commitBy('Friday at 9'), until('Friday at 9'), say('Later.')]);
  await host.crash({ downMs });

  expect(await host.commitment()).toMatchObject({ status: 'completed' });
  expect(await host.notices()).toEqual([expect.stringMatching(/^Verified/)]);
});

test('a due and a wait of the same length are one moment, however long the model thought', async () => {
  const slow = gate(until('in 2h'));
  const host = await asked([commitBy('in 2h'), slow, say('Later.')]);
  await host.advance(30 * SECOND);
  slow.open();
  await host.advance(2 * HOUR - 30 * SECOND);

  expect(await host.commitment()).toMatchObject({ status: 'completed' });
});

test('a wait past the default deadline moves it, on the record', async () => {
  const host = await asked([commitBy(), until('10d'), say('Later.')]);
  const { deadline, history } = await host.commitment();
  expect(deadline).toMatch(/^2030-01-18T09:00/);
  expect(history).toContainEqual(expect.objectContaining({ event: 'deadline.moved', by: 'host' }));

  await host.crash({ downMs: 10 * DAY });
  expect(await host.commitment()).toMatchObject({ status: 'completed' });
});

test("it moves no further than the operator's bound, however many waits there are", async () => {
  const steps = [commitBy(), until('10d'), say('Later.'), until('10d')];
  const host = await asked(steps, { maxDeadlineDays: 15 });
  expect((await host.commitment()).deadline).toMatch(/^2030-01-16T09:00/);

  await host.crash({ downMs: 10 * DAY });
  expect(lastRefusal(host)).toMatch(/2030-01-16 at 09:00 .* operator must move the deadline/);
});

test("a wait past a person's deadline is refused with the way forward, and moves nothing", async () => {
  const host = await asked([commitBy('Friday at 9'), until('Friday at 10')]);

  expect(lastRefusal(host)).toMatch(/Friday 2030-01-04 at 09:00 .* earlier time.*human_input/);
  expect((await host.commitment()).deadline).toMatch(/^2030-01-04T09:00/);
});

test("a person's deadline gives way only once", async () => {
  const host = await asked([commitBy('1h'), until('1h'), say('Later.'), until('1h')]);
  await host.advance(HOUR + MINUTE);

  expect(refusals(host)).toEqual(['unprocessable']);
  expect((await host.commitment()).deadline).toMatch(/^2030-01-01T11:00/);
});

test('a deadline that an operator has moved is no longer the default', async () => {
  const host = await asked([commitBy(), until('1h'), say('Later.'), until('3d')]);
  await host.operate('raiseCommitment', { deadline: '2d' });
  await host.advance(HOUR);

  expect(lastRefusal(host)).toContain('the deadline that was set');
});
