import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { openHost } from '../../src/library/create-host.ts';
import { call, commit, say, scripted } from '../support/script.ts';
import { folder } from './folder.ts';

const PATIENT = { timeout: 30_000 };
const write = (path, content) => call('write_file', { path, content });

async function project(agent) {
  const files = folder({
    answer: 'wrong\n',
    guard: 'kept\n',
    bulk: randomBytes(50_000).toString('hex'),
  });
  const agents = [{ id: 'default', workspace: files.root, protect: ['guard'] }];
  const { host, runtime } = await openHost(
    { data: ':memory:', model: scripted({ agent }), agents },
    {},
  );
  onTestFinished(() => host.close());

  const { store } = runtime.core;
  return {
    ...files,
    host,
    ask: async (conversation) =>
      (await host.agent('default').ask({ id: 'm', conversation, from: 'ann', text: 'Fix it' }))
        .outcome,
    sizeOf: (owner) => JSON.stringify(store.find('documents', { owner })).length,
    copies: () => store.count('documents', { kind: 'baseline' }),
  };
}

test('a closed commitment keeps what it changed, and no copy of the workspace', async () => {
  const { host, ask, sizeOf, copies, ...files } = await project([
    commit(),
    write('answer', 'right\n'),
    say('Done.'),
  ]);
  const [{ id, status }] = (await ask('main')).commitments;
  await expect.poll(copies, PATIENT).toBe(0);
  expect([status, sizeOf(id) < 3_000]).toEqual(['completed', true]);

  files.write('answer', 'changed by somebody else\n');
  expect((await host.getChanges({ id })).diff).toContain('-wrong\n+right');
});

test('unverified work keeps the old text of what it changed, until later work has answered for it', async () => {
  const { host, ask, sizeOf, copies } = await project([
    commit(),
    write('answer', 'half\n'),
    call('wait_on', { key: 'job', reason: 'human_input', question: 'More?' }),
    say('Asked.'),
    commit(),
    say('Done.'),
  ]);
  const [{ id, version }] = (await ask('first')).commitments;
  expect(sizeOf(id)).toBeGreaterThan(50_000);
  await host.cancelCommitment({ id, version, reason: 'no' });
  await expect.poll(() => sizeOf(id), PATIENT).toBeLessThan(3_000);

  const [later] = (await ask('second')).commitments;
  await expect.poll(copies, PATIENT).toBe(0);
  expect((await host.getChanges({ id: later.id })).diff).toContain('-wrong\n+half');
});
