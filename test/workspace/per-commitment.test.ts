import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { folder, never, sharedWorkspace, toolsOf } from './folder.ts';

const disk = vi.hoisted(() => ({ isFull: false }));

vi.mock('node:fs/promises', async (original) => {
  const real = await original();
  const copyFile = (...args) =>
    disk.isFull ? Promise.reject(new Error('no space left')) : real.copyFile(...args);
  return { ...real, copyFile };
});

const LIVE = 'data/workspaces/c_1';

/** The template holds the data folder and a secret, as a project's own folder would. */
async function trees() {
  const made = folder({ a: 'template', 'data/db': 'private', secret: 'private' });
  const options = { perCommitment: true, template: made.root, commands: { cat: { run: 'cat a' } } };
  const host = { data: made.at('data'), secrets: [made.at('secret')] };
  const tools = toolsOf(await openWorkspace(options, host));
  return {
    ...made,
    ...tools,
    set: (content) => tools.use('write_file', { path: 'a', content }),
    get: async (context) => (await tools.use('read_file', { path: 'a' }, context)).content,
  };
}

test("each commitment works in its own copy of the template, without the host's files", async () => {
  const { use, set, get, read, workspace } = await trees();
  const baseline = await workspace.of('c_1').baseline(['a']);
  await set('mine');

  expect(await use('list_files')).toEqual({ files: ['a'] });
  expect(await get({ commitments: ['c_1', 'c_2'] })).toBe('template');
  expect(read('a')).toBe('template');
  expect((await use('cat')).output).toBe('mine');
  expect((await workspace.of('c_1').runCommand({ command: 'cat a' }, never)).output).toBe('mine');
  expect((await workspace.of('c_1').compare(baseline, ['a'])).touched).toEqual(['a (changed)']);
});

test('a tool cannot leave its tree for another, a checkpoint or the database', async () => {
  const { use } = await trees();
  for (const path of ['../c_2/a', '../../checkpoints/c_1/a', '../../db']) {
    await expect(use('read_file', { path })).rejects.toThrow('outside the workspace');
  }
});

test('with no commitment, reads see the template and writes fail', async () => {
  const { use, get } = await trees();
  const none = { commitments: [] };

  expect(await get(none)).toBe('template');
  await expect(use('read_file', { path: 'data/db' }, none)).rejects.toThrow('belongs to the host');
  await expect(use('write_file', { path: 'a', content: '' }, none)).rejects.toThrow('Commit first');
});

test('with no template and no data folder, trees start empty', async () => {
  const host = { data: undefined, secrets: [] };
  const { use, workspace } = toolsOf(await openWorkspace({ perCommitment: true }, host));
  onTestFinished(() => workspace.discard('c_1'));
  await use('write_file', { path: 'a', content: '' });

  expect(await use('list_files')).toEqual({ files: ['a'] });
  expect(await use('list_files', {}, { commitments: [] })).toEqual({ files: [] });
});

test('a lost tree comes back from its last checkpoint, with modes and links', async () => {
  const { set, get, workspace, remove, link, at } = await trees();
  await set('first');
  await workspace.checkpoint('c_1', never);
  await set('second');
  fs.chmodSync(at(`${LIVE}/a`), 0o755);
  link(`${LIVE}/alias`, 'a');
  execFileSync('mkfifo', [at(`${LIVE}/pipe`)]);
  await workspace.checkpoint('c_1', never);
  await set('unsaved');

  remove(LIVE);
  await workspace.checkpoint('c_1', never);
  expect(await get()).toBe('second');
  expect(fs.statSync(at(`${LIVE}/a`)).mode & 0o777).toBe(0o755);
  expect(fs.readlinkSync(at(`${LIVE}/alias`))).toBe('a');
});

test('a failed checkpoint keeps the live tree and the checkpoint before it', async () => {
  const { set, get, workspace, remove, at } = await trees();
  await set('saved');
  await workspace.checkpoint('c_1', never);
  await set('live');

  disk.isFull = true;
  const failing = workspace.checkpoint('c_1', never).finally(() => {
    disk.isFull = false;
  });
  await expect(failing).rejects.toThrow('no space left');

  expect(fs.readdirSync(at('data/checkpoints'))).toEqual(['c_1']);
  expect(await get()).toBe('live');
  remove(LIVE);
  expect(await get()).toBe('saved');
});

test('a checkpoint that is aborted stops copying, and keeps the one before it', async () => {
  const { set, get, workspace, remove, at } = await trees();
  await set('saved');
  await workspace.checkpoint('c_1', never);
  await set('live');

  const stop = new AbortController();
  const saving = workspace.checkpoint('c_1', stop.signal);
  stop.abort(new Error('enough'));
  await expect(saving).rejects.toThrow('enough');

  expect(fs.readdirSync(at('data/checkpoints'))).toEqual(['c_1']);
  remove(LIVE);
  expect(await get()).toBe('saved');
});

test('a crash in the middle of swapping checkpoints leaves one to restore from', async () => {
  const { write, get } = await trees();
  write('data/checkpoints/c_1.old/a', 'whole');
  write('data/checkpoints/c_1.new/a', 'half');

  expect(await get()).toBe('whole');
});

test("discarding removes a commitment's tree and checkpoint, and no other", async () => {
  const { set, get, workspace, at } = await trees();
  await set('mine');
  await get({ commitments: ['c_2'] });
  await workspace.checkpoint('c_1', never);
  await workspace.discard('c_1');
  await workspace.discard('c_1');

  expect(fs.readdirSync(at('data/workspaces'))).toEqual(['c_2']);
  expect(fs.readdirSync(at('data/checkpoints'))).toEqual([]);
});

test('a shared workspace is never discarded', async () => {
  const { workspace, read } = await sharedWorkspace({ a: 'kept' });
  await workspace.of('c_1').discard('c_1');

  expect(read('a')).toBe('kept');
});
