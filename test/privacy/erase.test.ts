import { expect, test } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { DAY, rig } from '../support/rig.ts';
import { call, calls, card, commit, say } from '../support/script.ts';
import { hang, look, note, notebook, pin, reply, spawn } from '../support/tools.ts';
import { MARKER, onPlatform, storeOnDisk } from './support.ts';

const erase = (host, conversation = 'main') =>
  host.host.eraseConversation({ agent: 'default', conversation, by: 'dpo', reason: 'on request' });

test('no word of it is left in any file, and who closed what, and when, stays', async () => {
  const { store, files } = storeOnDisk();
  const host = await rig({
    ports: { store },
    agent: { tools: notebook().tools, capture: 'shadow' },
    script: {
      agent: [
        calls(
          commit(`${MARKER}-1`, MARKER),
          pin(MARKER, MARKER),
          note(MARKER),
          look(),
          spawn(MARKER),
        ),
        say(MARKER),
        say(MARKER),
        calls(
          commit(`${MARKER}-2`),
          call('wait_on', { key: `${MARKER}-2`, reason: 'human_input', question: MARKER }),
        ),
        say(MARKER),
        hang,
        say('Fresh.'),
      ],
      helper: [pin(MARKER, MARKER), reply(MARKER)],
      writer: card(MARKER),
      classifier: call('classify', { kind: 'request', confidence: 1, work: [{ summary: MARKER }] }),
    },
  });
  await host.say(MARKER, { context: { MARKER }, attachments: [MARKER] });
  await host.say(MARKER);
  await host.say(MARKER);
  expect((await host.commitments()).map(({ status }) => status)).toEqual([
    'completed',
    'in_progress',
  ]);
  expect(files()).toContain(MARKER);

  await erase(host);
  await host.settle();
  expect(files()).not.toContain(MARKER);

  const [done, open] = [await host.commitment(0), await host.commitment(1)];
  expect(JSON.stringify([done, open])).not.toContain(MARKER);
  expect(done).toMatchObject({ status: 'completed', closedAt: expect.any(String) });
  expect(open.history.at(-1)).toMatchObject({ status: 'cancelled', by: 'dpo' });

  await host.crash();
  expect(await (await host.say('Hello')).reply).toBe('Fresh.');
  await host.advance(30 * DAY);
  expect(await host.host.health()).toMatchObject({ ok: true });
});

test('other conversations keep their own, and lose what they drew from it', async () => {
  const host = await onPlatform();
  await host.tell('direct', 'Plan trip');
  await host.tell('team', `Plan ${MARKER}`);
  await host.tell('direct', 'List');
  await erase(host, 'team');

  expect(await host.shown('direct')).toContain('Plan trip');
  expect(await host.shown('direct')).not.toContain(MARKER);
  expect(await host.statuses()).toEqual(['waiting', 'cancelled']);
});

test('a message that was erased is still not taken twice', async () => {
  const host = await rig();
  await host.say('Hello', { id: 'one' });
  await erase(host);
  await host.say('Hello', { id: 'one' });
  expect(host.model.counts()).toEqual({ agent: 1 });
});

test('it is refused, and nothing changes, while a write has no result', async () => {
  const host = await rig({
    agent: { tools: notebook({ ready: hang }).tools },
    script: { agent: [commit(), note('x')] },
  });
  await host.say('Write');
  await expect(erase(host)).rejects.toThrow(/has no result yet/);
  expect((await host.messages())[0].text).toBe('Write');
});

test.each([
  ['paused', {}, new ModelError('credentials', 'invalid key')],
  ['daily cap', { daily: { tokens: 1 } }, { ...say('Hi.'), usage: { inputTokens: 9 } }],
])(
  'after each erasure, people who are kept waiting are told anew: %s',
  async (why, agent, step) => {
    const host = await rig({ agent, script: { agent: step } });
    const told = async () => (await host.notices()).filter((text) => text.includes(why));
    await host.say('Hello');

    for (let erasures = 0; erasures < 3; erasures++) {
      await host.say('Anyone there?');
      await host.say('Hello?');
      expect(await told()).toHaveLength(1);
      await erase(host);
      expect(await told()).toEqual([]);
    }
  },
);
