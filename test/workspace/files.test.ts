import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { BOUNDS } from '../../host/adapters/workspace/limits.ts';
import { INTERRUPTED } from '../../host/engine/loop/outbox.ts';
import { contextWith, folder, sharedWorkspace } from './folder.ts';

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

describe('reading', () => {
  test('a file is read whole or by lines', async () => {
    const { use, at } = await sharedWorkspace({ 'a.txt': 'one\ntwo\nthree\n' });

    expect(await use('read_file', { path: at('a.txt') })).toEqual({ content: 'one\ntwo\nthree\n' });
    expect(await use('read_file', { path: 'a.txt', startLine: 2, endLine: 9 })).toEqual({
      content: 'two\nthree\n',
      startLine: 2,
      endLine: 3,
      totalLines: 3,
    });
    await expect(use('read_file', { path: 'a.txt', startLine: 4 })).rejects.toThrow('only 3 lines');
  });

  test('what is not a text file is named for what it is', async () => {
    const { use, at, link } = await sharedWorkspace({ 'd/a': '', png: Buffer.of(137, 0), big: '' });
    execFileSync('mkfifo', [at('pipe')]);
    fs.truncateSync(at('big'), BOUNDS.fileBytes + 1);
    link('loop', 'loop');

    const problems = {
      d: 'is a folder',
      png: 'binary',
      big: 'file tools stop at',
      pipe: 'is a pipe',
      loop: 'in a circle',
      gone: 'does not exist',
    };
    for (const [path, problem] of Object.entries(problems)) {
      await expect(use('read_file', { path })).rejects.toThrow(problem);
    }
    await expect(use('write_file', { path: 'pipe', content: '' })).rejects.toThrow('is a pipe');
  });

  test('a list shows one folder, and a glob finds files at any depth outside dependencies', async () => {
    const files = { 'a.ts': '', 'src/b.ts': '', 'src/x/c.ts': '', 'node_modules/d.ts': '' };
    const { use } = await sharedWorkspace(files);
    const list = async (args) => (await use('list_files', args)).files;

    expect(await list({ path: null })).toEqual(['a.ts', 'node_modules/', 'src/']);
    expect(await list({ glob: '*.ts' })).toEqual(['a.ts', 'src/b.ts', 'src/x/c.ts']);
    expect(await list({ path: 'src', glob: 'x/*' })).toEqual(['src/x/c.ts']);
    expect(await list({ glob: 'node_modules/**' })).toEqual(['node_modules/d.ts']);
    await expect(list({ path: 'gone' })).rejects.toThrow('does not exist');
  });

  test('a search takes plain text or a regular expression', async () => {
    const { use } = await sharedWorkspace({ a: 'x\r\nf(1)\r\n', b: utf16('F(2)') });

    expect(await use('search_files', { pattern: 'f(' })).toEqual({
      matches: [{ path: 'a', line: 2, text: 'f(1)' }],
    });
    const args = { pattern: '^f.\\d.$', regex: true, ignoreCase: true };
    expect((await use('search_files', args)).matches).toHaveLength(2);
    expect((await use('search_files', { ...args, path: 'b' })).matches).toHaveLength(1);
    await expect(use('search_files', { pattern: 'f(', regex: true })).rejects.toThrow('Correct it');
  });

  test('a pattern that would never end is stopped', async () => {
    const { use } = await sharedWorkspace({ ['a'.repeat(200)]: `${'a'.repeat(60)}!` });
    await Promise.all([
      expect(use('search_files', { pattern: '^(a+)+$', regex: true })).rejects.toThrow('too slow'),
      expect(use('list_files', { glob: `${'*a'.repeat(20)}b` })).rejects.toThrow('too slow'),
    ]);
  });

  test('part of an answer is never passed off as the whole', async () => {
    const { use, outcome, at } = await sharedWorkspace({
      long: 'line\n'.repeat(300_000),
      huge: '',
    });
    fs.truncateSync(at('huge'), BOUNDS.fileBytes + 1);

    expect(await outcome('read_file', { path: 'long' })).toMatchObject({ cut: true });
    await expect(use('search_files', { pattern: 'line' })).rejects.toThrow(/over 300.*long:1: /s);
    await expect(use('search_files', { pattern: 'other' })).rejects.toThrow(/too large.*huge/);
  });
});

describe('confinement', () => {
  test('no path or link leads a tool out of the workspace', async () => {
    const outside = folder({ 'note.txt': 'private' });
    const { use, link } = await sharedWorkspace();
    link('file', outside.at('note.txt'));
    link('parent', outside.root);
    link('dangling', outside.at('new.txt'));

    const climb = `../${outside.root.split('/').at(-1)}/note.txt`;
    for (const path of [climb, outside.at('note.txt'), 'file', 'parent/a/b', 'dangling']) {
      await expect(use('read_file', { path })).rejects.toThrow('outside the workspace');
      await expect(use('write_file', { path, content: 'x' })).rejects.toThrow('outside the');
    }
    await expect(use('list_files', { path: 'parent' })).rejects.toThrow('outside the workspace');
    expect(await use('search_files', { pattern: 'private' })).toEqual({
      matches: [],
      skipped: ['parent/', 'file'],
    });
    expect(fs.readdirSync(outside.root)).toEqual(['note.txt']);
    expect(outside.read('note.txt')).toBe('private');
  });

  test("the host's data and secrets are out of reach under any name", async () => {
    const { use, link, at } = await sharedWorkspace({
      '.pinhold/token': 'private',
      'pinhold.yaml': 'private',
    });
    link('soft', '.pinhold');
    fs.linkSync(at('.pinhold/token'), at('hard'));
    fs.linkSync(at('pinhold.yaml'), at('hard.yaml'));

    const paths = ['.pinhold/token', '.pinhold/new', 'pinhold.yaml', 'soft/token'];
    for (const path of [...paths, 'hard', 'hard.yaml']) {
      await expect(use('read_file', { path })).rejects.toThrow('belongs to the host');
      await expect(use('write_file', { path, content: '' })).rejects.toThrow('belongs to the host');
    }
    for (const args of [{}, { glob: '**' }]) {
      expect((await use('list_files', args)).files).toEqual(['hard', 'hard.yaml', 'soft']);
    }
    expect((await use('search_files', { pattern: 'private' })).matches).toEqual([]);
  });

  test('history and dependencies can be read but not written', async () => {
    const { use, link } = await sharedWorkspace({ '.git/config': 'x' });
    link('alias', '.git');

    expect(await use('read_file', { path: '.git/config' })).toEqual({ content: 'x' });
    for (const path of ['.git/hooks/pre-commit', 'alias/config', 'a/.GIT', 'node_modules/a.js']) {
      await expect(use('write_file', { path, content: '' })).rejects.toThrow('read but not change');
    }
  });
});

describe('writing', () => {
  test('a write makes folders, keeps the mode and follows a link inside the workspace', async () => {
    const { use, at, read, link, root } = await sharedWorkspace({ 'run.sh': 'old' });
    fs.chmodSync(at('run.sh'), 0o750);
    link('alias', 'run.sh');

    expect(await use('write_file', { path: 'a/b', content: 'é' })).toEqual({
      path: 'a/b',
      bytes: 2,
      created: true,
    });
    await use('write_file', { path: 'alias', content: 'new' });
    expect(read('run.sh')).toBe('new');
    expect(fs.statSync(at('run.sh')).mode & 0o777).toBe(0o750);
    expect(fs.readdirSync(root)).toEqual(['a', 'alias', 'run.sh']);
  });

  test.each([
    ['UTF-8 with a BOM', (text) => Buffer.from(`\uFEFF${text}`)],
    ['UTF-16', utf16],
    ['big-endian UTF-16', (text) => utf16(text).swap16()],
    ['Latin-1', (text) => Buffer.from(text, 'latin1')],
  ])('an edit keeps %s and CRLF', async (_, encode) => {
    const { use, at } = await sharedWorkspace({ a: encode('é\r\ntwo\r\nthree\r\n') });
    await use('edit_file', { path: 'a', oldText: 'two\nthree', newText: '$&\n2\n3' });
    expect(fs.readFileSync(at('a'))).toEqual(encode('é\r\n$&\r\n2\r\n3\r\n'));
  });

  test('an edit of a file that is not UTF-8 keeps its other bytes, or is refused', async () => {
    const around = (text) => Buffer.concat([Buffer.from(`“Łódź” ${text} `), Buffer.of(0xa9, 10)]);
    const { use, at } = await sharedWorkspace({ a: around('old') });
    const edit = (newText) => use('edit_file', { path: 'a', oldText: 'old', newText });

    await expect(edit('日本')).rejects.toThrow('cannot hold the new text');
    await edit('new');
    expect(fs.readFileSync(at('a'))).toEqual(around('new'));
  });

  test('an edit needs exactly one match', async () => {
    const { use, read } = await sharedWorkspace({ a: 'xxx' });
    const edit = (oldText) => use('edit_file', { path: 'a', oldText, newText: '' });

    await expect(edit('xx')).rejects.toThrow('more than once');
    await expect(edit('y')).rejects.toThrow('not in the file');
    expect(read('a')).toBe('xxx');
  });

  test('edits of one file at the same time all take effect', async () => {
    const { use, read } = await sharedWorkspace({ f: 'abcdef' });
    await Promise.all(
      [...'abcdef'].map((oldText) =>
        use('edit_file', { path: 'f', oldText, newText: oldText.toUpperCase() }),
      ),
    );
    expect(read('f')).toBe('ABCDEF');
  });

  test('every spelling of a file is one target for both tools', async () => {
    const { tool, link } = await sharedWorkspace({ a: '' });
    link('alias', 'a');
    const target = tool('write_file').target({ path: 'a' });

    expect(tool('edit_file').target({ path: './x/../alias' })).toBe(target);
    expect(tool('write_file').target({ path: 'b' })).not.toBe(target);
  });

  test('a write that is stopped before it changes anything is not in doubt', async () => {
    const { outcome, has } = await sharedWorkspace();
    const stop = new AbortController();
    const context = { signal: stop.signal, checkpoint: async () => stop.abort(INTERRUPTED) };

    expect(await outcome('write_file', { path: 'a', content: '' }, context)).toMatchObject({
      status: 'failed',
      error: { code: 'not_run' },
    });
    expect(has('a')).toBe(false);
  });

  test('after a crash the hashes tell whether a write happened', async () => {
    const { use, tool, write } = await sharedWorkspace({ a: 'old' });
    const args = { path: 'a', oldText: 'old', newText: 'older' };
    const notes = [];
    const result = await use('edit_file', args, { checkpoint: async (note) => notes.push(note) });
    const recover = (note) => tool('edit_file').recover(args, note, contextWith());

    expect(await recover(notes[0])).toEqual({ happened: true, result });
    write('a', 'old');
    expect(await recover(notes[0])).toEqual({ happened: false });
    write('a', 'something else');
    expect(await recover(notes[0])).toEqual({ happened: 'unknown' });
    expect(await recover(null)).toEqual({ happened: false });
  });
});
