import { expect, test, vi } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { rig } from '../support/rig.ts';
import { commit, say } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const message = { type: 'message', id: 'm', conversation: 'main', from: 'ann', text: 'Do it' };

test('send takes a message, and the snapshot shows what came of it', async () => {
  const host = await rig({ script: { agent: [commit(), hang] } });
  const agent = host.host.agent('default');
  await agent.send(message);
  await host.settle();

  expect(agent.getSnapshot()).toMatchObject({
    status: 'active',
    value: { service: 'serving', commitments: 'on' },
    context: { openCommitments: 1, pins: [{ key: 'commitment:job', conversation: 'main' }] },
  });
});

test('send resumes a paused agent', async () => {
  const host = await rig({ script: { agent: [new ModelError('credentials', 'no'), say('Hi.')] } });
  const agent = host.host.agent('default');
  await host.say('Hello');
  expect(agent.getSnapshot().matches({ service: 'paused' })).toBe(true);

  await agent.send({ type: 'resume', reason: 'new key' });
  expect(agent.getSnapshot().matches({ service: 'serving' })).toBe(true);
});

test.each([
  { type: 'verdict' },
  { type: 'credentials.rejected' },
  { type: 'xstate.stop' },
  undefined,
])('send refuses %j, which is not public', async (event) => {
  const agent = (await rig()).host.agent('default');

  expect(() => agent.send(event)).toThrow('not a public event');
});

test('a refused event rejects for a caller who waits, and harms none who does not', async () => {
  const agent = (await rig()).host.agent('default');
  agent.send({ ...message, text: '' });

  await expect(agent.send({ ...message, text: '' })).rejects.toMatchObject({
    code: 'invalid_input',
  });
});

test('subscribers hear each change until they leave, whatever another throws', async () => {
  const host = await rig({ script: { agent: [commit(), say('Done.')] } });
  const agent = host.host.agent('default');
  const open = [];
  agent.subscribe(() => {
    throw new Error('a bug of the embedder');
  });
  const subscription = agent.subscribe(({ context }) => open.push(context.openCommitments));
  await host.say('Do it');
  expect(open.join('')).toMatch(/^0+1+0+$/);

  subscription.unsubscribe();
  open.length = 0;
  await host.say('Hello');
  expect(open).toEqual([]);
});

test('closing the host completes subscribers', async () => {
  const { host } = await rig();
  const [agent, complete] = [host.agent('default'), vi.fn()];
  agent.subscribe({ complete });
  await host.close();

  expect(complete).toHaveBeenCalledOnce();
});

test('an unknown agent is refused with the names of the known', async () => {
  const { host } = await rig();

  expect(() => host.agent('defualt')).toThrow(/no agent "defualt".*default/);
});
