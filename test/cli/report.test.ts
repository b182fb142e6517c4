import { describe, expect, test } from 'vitest';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { changesOf } from '../../src/cli/output/changes.ts';
import { code, fenced, prose } from '../../src/cli/run/markdown.ts';
import { reportOf } from '../../src/cli/run/report.ts';
import { reportFile } from '../../src/cli/run/report-file.ts';
import { resultOf } from '../../src/cli/run/result.ts';
import { folder } from '../workspace/folder.ts';

async function changing(before, after) {
  const { root, remove, write } = folder(before);
  const workspace = await openWorkspace({ root }, { data: undefined, secrets: [] });
  const baseline = await workspace.baseline([]);
  for (const [name, text] of Object.entries(after)) {
    if (text === null) remove(name);
    else write(name, text);
  }
  const { diff } = await workspace.compare(baseline, []);
  const changes = await changesOf({ getChanges: async () => ({ diff }) }, 'c_1');
  const result = resultOf({ status: 'verified', reason: null }, undefined);
  return { diff, changes, report: reportOf({ task: 'Do it', result, changes }) };
}

test("of git's own files only hooks and config are named, and the verifier is told of all", async () => {
  const objects = Array.from({ length: 210 }, (_, n) => [`.git/objects/ab/${n}`, 'x']);
  const { diff, changes, report } = await changing(
    { '.git/index': '1', '.git/config': '' },
    {
      ...Object.fromEntries(objects),
      '.git/index': '22',
      '.git/refs/heads/config': '1',
      '.git/config': 'url = https://ann:made-up@example.com',
      '.git/hooks/pre-commit': 'true',
      '.git/hooks/pre-push.sample': 'true',
      '.gitignore': 'x\n',
    },
  );

  expect(changes.files.map(({ name }) => name).sort()).toEqual([
    '.git/config',
    '.git/hooks/pre-commit',
    '.gitignore',
  ]);
  expect(changes.notes).toEqual([]);
  expect(report).not.toContain('made-up');
  expect(diff).toMatch(/changed: \.git\/index/);
});

test('each file has its share of the diff, and a removed one only its name', async () => {
  const many = (word) => `${word}\n`.repeat(10_000);
  const { report } = await changing(
    { 'gone.min.js': 'gone();'.repeat(9_000) },
    {
      'gone.min.js': null,
      a: many('aa'),
      b: many('bb'),
      'c.min.js': 'c'.repeat(50_000),
      d: 'small\n',
    },
  );
  const [a, b] = [/^\+aa$/gm, /^\+bb$/gm].map((line) => report.match(line).length);

  expect(report).toContain('--- a/gone.min.js\n+++ /dev/null\n');
  expect(report).not.toMatch(/gone\(\)|c{300}/);
  expect(report).toContain('+small');
  expect([a > 2_000, a]).toEqual([true, b]);
  expect(report.length).toBeLessThan(22_000);
});

test('text cannot leave its code span or its fence', () => {
  expect(code('`a` @ann\n\n<b>|\x1b[2J')).toBe('`` `a` @ann <b>| ``');
  expect(fenced('a\r```\n</details>\n````')).toBe('`````text\na```\n</details>\n````\n`````');
});

test.each([
  ['`npm test` exits with 0 (see `a_b`).', '`npm test` exits with 0 (see `a_b`).'],
  ['No *bold*, <b>, [a](b) or &amp; a\\', 'No \\*bold\\*, \\<b\\>, \\[a\\](b) or \\&amp; a\\\\'],
  ['Ask @ann of #12 at https://a.example :x:', 'Ask `@ann` of `#12` at `https://a.example` `:x:`'],
  ['`a`@ann, an odd` one\n# and more', '`` `a`@ann, `` an `` odd` `` one # and more'],
])('as prose, %j stays text', (text, markdown) => {
  expect(prose(text)).toBe(markdown);
});

describe("the report's file", () => {
  function project(files = {}) {
    const made = folder(files);
    const setup = { data: made.at('.pinhold'), secrets: [made.at('.env')] };
    return { ...made, open: (name) => reportFile(made.at(name), made.root, setup) };
  }

  test.each(['gone/pr.md', '.', '.env'])('cannot be %s', (name) => {
    expect(() => project({ '.env': 'A=1' }).open(name)).toThrow('--report: cannot write');
  });

  test('is taken back by the next run, which restores what it replaced', () => {
    const { open, read, has } = project({ 'notes.md': 'Mine' });
    for (const name of ['notes.md', 'new.md']) {
      open(name).write('A report');
      expect(read(name)).toBe('A report');
      open(name).withdraw();
    }
    expect([read('notes.md'), has('new.md')]).toEqual(['Mine', false]);
  });

  test('is left alone once a person has edited it', () => {
    const { open, read, write } = project();
    open('pr.md').write('A report');
    write('pr.md', 'A report, and my notes');
    open('pr.md').withdraw();
    expect(read('pr.md')).toBe('A report, and my notes');
  });
});
