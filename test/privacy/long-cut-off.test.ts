/** A change of members whose cut-off takes many steps. */

import { expect, test } from 'vitest';
import { SendRefused } from '../../src/index.ts';
import { nextTurn } from '../../src/sim/world/clock.ts';
import { MARKER, onPlatform } from './support.ts';

const message = { agent: 'default', conversation: 'direct', connector: 'chat', from: 'ann' };
const joining = { ...message, id: 'joined', text: 'Hello', members: ['ann', 'eve'] };

/** Ann's chat has drawn on her other one, and eve's arrival is some steps under way. */
async function joined() {
  const host = await onPlatform();
  await host.tell('other', `Plan ${MARKER}`);
  await host.tell('direct', 'List');
  for (const word of ['one', 'two', 'three']) await host.tell('direct', `Do ${word}`);
  expect(host.lastPrompt()).toContain(MARKER);

  host.clock.slice = () => () => true;
  const storing = host.host.sendMessage(joining);
  storing.catch(() => {});
  while (host.store.count('messages', { state: 'withheld' }) === 0) await nextTurn();
  expect(host.store.count('messages', { id: 'joined' })).toBe(0);
  return { host, storing };
}

test('a message that comes meanwhile waits, and no prompt has the source', async () => {
  const { host, storing } = await joined();
  const asked = host.model.requests.agent.length;
  await Promise.all([storing, host.host.sendMessage({ ...message, id: 'late', text: 'Again' })]);
  await host.settle();

  const prompts = JSON.stringify(host.model.requests.agent.slice(asked));
  expect(prompts).toMatch(/Hello.*Again/);
  expect(prompts).not.toContain(MARKER);
  expect(await host.shown('direct')).not.toContain(MARKER);
  expect((await host.notices('direct')).join()).toContain('(4 replies, 3 commitments)');
});

test('one that a crash cut short is finished when the message comes again', async () => {
  const { host } = await joined();
  await host.crash();
  await host.host.sendMessage(joining);
  await host.settle();

  expect(host.lastPrompt()).toContain('Hello');
  expect(host.lastPrompt() + (await host.shown('direct'))).not.toContain(MARKER);
});

test('a message that is let go by one withheld ahead of it is not sent', async () => {
  let isBusy = false;
  const host = await onPlatform({
    beforeSend() {
      if (isBusy) throw new SendRefused('too many requests', { retryAfterMs: 60_000 });
    },
  });
  await host.tell('other', `Plan ${MARKER}`);
  isBusy = true;
  await host.tell('direct', 'List');
  await host.tell('direct', 'Ask me');
  isBusy = false;

  const before = host.sent.length;
  host.clock.slice = () => () => true;
  await host.host.sendMessage(joining);
  await host.settle();
  expect(host.sent.length).toBeGreaterThan(before);
  expect(JSON.stringify(host.sent.slice(before))).not.toContain(MARKER);
});
