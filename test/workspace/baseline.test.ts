import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { BOUNDS } from '../../host/adapters/workspace/limits.ts';
import { sharedWorkspace } from './folder.ts';

async function watched(files, protect = [], prepare = () => {}) {
  const made = await sharedWorkspace(files);
  prepare(made);
  const stored = JSON.stringify(await made.workspace.baseline(protect));
  return { ...made, stored, compare: () => made.workspace.compare(JSON.parse(stored), protect) };
}

describe('protected files', () => {
  test.each(['test', 'test/', './test', 'test/**', './test/**/*', '{test,spec}'])(
    '%s names what was added, changed and removed',
    async (glob) => {
      const files = { 'test/.a': '1', 'test/x/b': '1', 'test/same': '1', 'tested.js': '1' };
      const { write, remove, compare } = await watched(files, [glob]);
      for (const name of ['test/.a', 'test/c', 'tested.js']) write(name, '2');
      remove('test/x');

      expect((await compare()).touched).toEqual([
        'test/.a (changed)',
        'test/c (added)',
        'test/x/b (removed)',
      ]);
    },
  );

  test.each([
    [['*.test.js'], ['a.test.js', 'src/b.test.js']],
    [['./*.test.js'], ['a.test.js']],
    [['node_modules/x'], ['node_modules/x/c.test.js']],
    [['**/node_modules/**'], ['node_modules/x/c.test.js']],
    [['dist'], ['dist/d.test.js']],
    [['src', '!src/[id]'], ['src/b.test.js']],
    [['src/[id]'], ['src/[id]/e']],
    [['.'], ['a.test.js', 'pinhold.yaml', 'src/[id]/e', 'src/b.test.js']],
  ])('%j covers %j', async (protect, expected) => {
    const { write, compare } = await watched({}, protect);
    const sources = ['a.test.js', 'src/b.test.js', 'src/[id]/e', 'pinhold.yaml'];
    const generated = ['node_modules/x/c.test.js', 'dist/d.test.js', 'src/__pycache__/f'];
    for (const name of [...sources, ...generated, '.pinhold/db']) write(name, '');

    expect((await compare()).touched).toEqual(expected.map((name) => `${name} (added)`));
  });

  test('a file or folder swapped for a link to an equal copy has changed', async () => {
    const files = { a: '1', 'test/b': '1', 'copy/b': '1' };
    const { remove, link, compare } = await watched(files, ['a', 'test/b']);
    remove('a');
    link('a', 'copy/b');
    remove('test');
    link('test', 'copy');

    expect((await compare()).touched).toEqual(['a (changed)', 'test/b (changed)']);
  });

  test('a change behind a protected link is seen, and a circle of links is harmless', async () => {
    const { write, compare } = await watched({ 'real/a': '1' }, ['test'], ({ link }) => {
      link('test', 'real');
      link('real/again', '.');
    });
    write('real/a', '2');
    expect((await compare()).touched).toEqual(['test/a (changed)']);
  });

  test('a large file is judged by its content, not its size and date', async () => {
    const bytes = Buffer.alloc(BOUNDS.fileBytes + 1);
    const backdate = ({ at }) => fs.utimesSync(at('big'), 1, 1);
    const made = await watched({ big: bytes }, ['big'], backdate);
    made.write('big', bytes.fill(1, bytes.length - 1));
    backdate(made);

    expect((await made.compare()).touched).toEqual(['big (changed)']);
  });
});

describe('the diff', () => {
  test("it is empty when only the host's data changed, or a file was put back", async () => {
    const { write, compare } = await watched({ a: '1' }, ['a']);
    for (const name of ['a', '.pinhold/db']) write(name, '1');

    expect(await compare()).toEqual({ touched: [], diff: '' });
  });

  test('an install is counted by package, an edit beside it is shown, and a secret is only named', async () => {
    const { write, compare } = await watched({ 'node_modules/t/run.js': 'assert\n' });
    for (let n = 0; n < 208; n++) write(`node_modules/big/lib/${n}.js`, 'installed');
    write('node_modules/t/run.js', 'skip\n');
    write('pinhold.yaml', 'password');

    const { diff } = await compare();
    expect(diff).toMatch(
      /^added: pinhold.yaml\nchanged: node_modules\/t\/run.js\n(added: .*\n){199}and 9 more files in node_modules\/big\//,
    );
    expect(diff).toContain('It now reads:]\n skip');
    expect(diff).toMatch(/added: node_modules\/big\/lib\/99.js$/);
    expect(diff).not.toContain('password');
  });

  test('a baseline of format 1 still compares, and says what it cannot speak for', async () => {
    const { workspace, write } = await sharedWorkspace({ a: 'é\n', same: '1', 'dist/b': '1' });
    const hash = (text) => createHash('sha256').update(text).digest('base64url').slice(0, 22);
    const stored = {
      outputs: ['dist'],
      files: [
        ['a', hash('é\n')],
        ['same', hash('1')],
      ],
      protectedFiles: [['a', `${hash('é\n')} 0  `]],
      texts: [['a', 'é\n']],
    };
    const baseline = { format: 1, gzip: gzipSync(JSON.stringify(stored)).toString('base64') };
    expect(await workspace.compare(baseline, ['a'])).toEqual({
      touched: [],
      diff: '[Not all of these could be compared, so they may have changed too: dist/]\n',
    });

    write('a', 'b\n');
    const { touched, diff } = await workspace.compare(baseline, ['a']);
    expect(touched).toEqual(['a (changed)']);
    expect(diff).toMatch(/\nchanged: a\n\n.*\n-é\n\+b$/s);
  });

  test('a long file has its patch, and one too long to keep has its two ends', async () => {
    const lines = (count) => Array.from({ length: count }, (_, n) => `${n}é`.padEnd(99)).join('\n');
    const { write, compare } = await watched({ kept: `a\n${lines(4_000)}`, long: lines(6_000) });
    write('kept', `b\n${lines(4_000)}`);
    write('long', lines(20_000));

    const [, kept, long] = (await compare()).diff.split('\n\n');
    expect(kept).toMatch(/\n@@ -1,4 \+1,4 @@\n-a\n\+b\n 0é +\n 1é +\n 2é +$/);
    expect(long).toMatch(
      /It now reads:\]\n 0é .*\n\[… 10\d{5} characters left out …\]\n.*\n 19999é +$/s,
    );
    expect(long.length).toBeLessThan(1_000_100);
  });

  test('it shows configuration and tests before other files', async () => {
    const { write, remove, compare } = await watched({
      'a.js': 'one\n',
      'test/z.js': 'keep\nassert\n',
      'package.json': '{}\n',
    });
    write('a.js', 'two\n');
    write('test/z.js', 'keep\n');
    remove('package.json');

    const { diff } = await compare();
    expect(diff).toMatch(/^removed: package.json\nchanged: test\/z.js\nchanged: a.js\n/);
    expect(diff).toContain('+++ b/test/z.js\n@@ -1,2 +1,1 @@\n keep\n-assert');
  });

  test('a change with no lines to show is still named', async () => {
    const { write, at, compare } = await watched({ png: Buffer.of(0, 1), run: 'x' });
    write('png', Buffer.of(0, 2));
    fs.chmodSync(at('run'), 0o755);

    expect((await compare()).diff).toMatch(/^changed: png\nchanged: run\n/);
  });

  test('a .gitignore is read as git reads it', async () => {
    const { write, compare } = await watched({
      '.gitignore': 'build\n!tools/build\npackages/*/dist/\n',
    });
    for (const folder of ['build', 'tools/build', 'packages/a/dist', 'dist'])
      write(`${folder}/a.js`, 'new');

    // Sources come before build output.
    expect((await compare()).diff.match(/^added: .*/gm)).toEqual([
      'added: dist/a.js',
      'added: tools/build/a.js',
      'added: build/a.js',
      'added: packages/a/dist/a.js',
    ]);
  });

  test('editing .gitignore hides nothing, and a build folder that it keeps is compared', async () => {
    const { write, compare } = await watched({ '.gitignore': 'dist/\r\n' });
    write('.gitignore', 'dist\nbuild\ntest\n');
    for (const name of ['build/run', 'test/a', 'lib/dist/b']) write(name, 'x');

    const { diff } = await compare();
    expect(diff).toContain('added: build/run');
    expect(diff).toContain('added: test/a');
    expect(diff).toContain('added: lib/dist/b');
  });

  test('a flood of new files neither buries an edit nor makes the diff endless', async () => {
    const { write, compare } = await watched({ 'test/z.js': 'assert\n' });
    write('test/z.js', '');
    for (let n = 0; n < 400; n++) write(`test/${'a'.repeat(100)}${n}`, 'filler\n'.repeat(1_500));

    const { diff } = await compare();
    expect(diff).toContain('-assert');
    expect(diff).toMatch(/and \d+ more files in test\//);
    expect(diff).toMatch(/no room for the text of the last \d+ files/);
    expect(diff.match(/^added: /gm)).toHaveLength(400);
    expect(diff.length).toBeLessThan(BOUNDS.diffCharacters + 100_000);
  });

  test('a baseline with no room for every text keeps the tests', async () => {
    const noise = () => randomBytes(250_000).toString('hex');
    const bulk = Array.from({ length: 40 }, (_, n) => [`src/${10 + n}.js`, noise()]);
    const made = await watched({ ...Object.fromEntries(bulk), 'z/test/a.js': 'assert\n' });
    made.write('z/test/a.js', '');
    made.write('src/49.js', 'short');

    const { diff } = await made.compare();
    expect(made.stored.length).toBeLessThan(BOUNDS.baselineTextBytes);
    expect(diff).toContain('-assert');
    expect(diff).toContain('[Its earlier text was not kept. It now reads:]\n short');
  });
});
