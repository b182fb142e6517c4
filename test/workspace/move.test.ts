import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { contextWith, folder, sharedWorkspace, toolsOf } from './folder.ts';

const FILES = { a: 'a', b: 'b', 'lib/x': 'x', 'lib/deep/y': 'y' };
const listing = (root) => fs.readdirSync(root, { recursive: true }).sort();

test('a file or a folder is moved, into folders that are made for it', async () => {
  const { use, read, has } = await sharedWorkspace(FILES);

  expect(await use('move_file', { from: './a', to: 'new/A' })).toEqual({
    from: 'a',
    to: 'new/A',
    files: 1,
  });
  expect(await use('move_file', { from: 'lib/', to: 'src' })).toEqual({
    from: 'lib',
    to: 'src',
    files: 2,
  });
  await use('move_file', { from: 'b', to: 'B' });
  expect(['new/A', 'src/deep/y', 'B'].map(read)).toEqual(['a', 'y', 'b']);
  expect(['a', 'lib'].filter(has)).toEqual([]);
});

test('a file is deleted, and a full folder only when that is asked for', async () => {
  const { use, root } = await sharedWorkspace(FILES);

  expect(await use('delete_file', { path: 'a' })).toEqual({ path: 'a', files: 1 });
  await expect(use('delete_file', { path: 'lib' })).rejects.toThrow('Set recursive');
  expect(await use('delete_file', { path: 'lib', recursive: true })).toEqual({
    path: 'lib',
    files: 2,
  });
  expect(listing(root)).toEqual(['b']);
});

test('a link is moved or deleted itself, and what it leads to is left alone', async () => {
  const outside = folder({ file: 'kept' });
  const { use, link, root } = await sharedWorkspace();
  link('out', outside.root);
  link('dangling', 'nowhere');

  await expect(use('delete_file', { path: 'out/file' })).rejects.toThrow('outside the workspace');
  await use('move_file', { from: 'out', to: 'dir/out' });
  await use('move_file', { from: 'dir/out', to: 'out' });
  for (const path of ['out/', 'dangling', 'dir'])
    await use('delete_file', { path, recursive: true });
  expect(listing(root)).toEqual([]);
  expect(outside.read('file')).toBe('kept');
});

test.each([
  [{ from: 'a', to: 'b' }, 'exists already'],
  [{ from: 'a', to: 'lib' }, 'exists already'],
  [{ from: 'a', to: 'new/' }, 'names a folder'],
  [{ from: 'a', to: 'b/c' }, '"b/c" has a file where it needs a folder'],
  [{ from: 'a', to: './a' }, 'there already'],
  [{ from: 'lib', to: 'lib/deep/lib' }, 'inside itself'],
  [{ from: 'gone', to: 'c' }, 'does not exist'],
  [{ from: 'a', to: '../a' }, 'outside the workspace'],
  [{ from: 'a', to: 'pinhold.yaml' }, 'belongs to the host'],
  [{ from: 'a', to: '.git/hooks/pre-commit' }, 'may read but not change'],
  [{ from: 'conf', to: 'open' }, 'holds a file of the host'],
  [{ from: 'lib', to: 'later' }, 'holds a file of the host'],
  [{ path: 'conf', recursive: true }, 'holds a file of the host'],
  [{ path: 'vendor', recursive: true }, 'holds a repository'],
  [{ path: '.', recursive: true }, 'the workspace itself'],
  [{ path: 'a\0' }, 'NUL'],
])('%j is refused, and nothing changes', async (args, problem) => {
  const { root, at } = folder({ ...FILES, 'conf/key': 'k', 'vendor/.git/HEAD': '' });
  const secrets = ['conf/key', 'pinhold.yaml', 'later/x'].map(at);
  const { use } = toolsOf(await openWorkspace({ root }, { secrets }));
  const before = listing(root);

  await expect(use('path' in args ? 'delete_file' : 'move_file', args)).rejects.toThrow(problem);
  expect(listing(root)).toEqual(before);
});

test('protected files stay, but one that was added can go and one that was lost can come back', async () => {
  const { root, write, remove } = folder({ a: 'a', 'test/one': '1', 'test/two': '2' });
  const protection = { protect: ['test'] };
  const workspace = await openWorkspace({ root }, { secrets: [], protectionOf: () => protection });
  const { use } = toolsOf(workspace);
  protection.baseline = await workspace.baseline(['test']);

  await expect(use('delete_file', { path: 'test/one' })).rejects.toThrow('is protected');
  await expect(use('move_file', { from: 'test', to: 'old' })).rejects.toThrow('is protected');
  await expect(use('move_file', { from: 'a', to: 'test/a' })).rejects.toThrow(
    'among the protected',
  );

  write('test/added', '');
  remove('test/two');
  write('two', '2');
  await use('delete_file', { path: 'test/added' });
  await use('move_file', { from: 'two', to: 'test/two' });
  expect((await workspace.compare(protection.baseline, ['test'])).touched).toEqual([]);
});

test.each([
  ['move_file', { from: 'lib', to: 'src' }],
  ['delete_file', { path: 'lib', recursive: true }],
])('after a crash, %s tells whether it happened', async (name, args) => {
  const { use, tool, write, remove } = await sharedWorkspace(FILES);
  let note = null;
  const recover = () => tool(name).recover(args, note, contextWith());
  expect(await recover()).toEqual({ happened: false });

  const crash = async (saved) => {
    note = saved;
    throw new Error('crash');
  };
  await expect(use(name, args, { checkpoint: crash })).rejects.toThrow('crash');
  expect(await recover()).toEqual({ happened: false });

  const result = await use(name, args);
  expect(await recover()).toEqual({ happened: true, result });

  if (name === 'move_file') remove('src');
  write('lib', 'made by someone else');
  expect(await recover()).toEqual({ happened: 'unknown' });
});

test('a declared command keeps a name that a built-in tool also has', async () => {
  const { use } = await sharedWorkspace({}, { commands: { delete_file: { run: 'echo mine' } } });

  expect((await use('delete_file')).output).toBe('mine\n');
});
