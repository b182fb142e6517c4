import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseTable, ROOT, readPages } from '../../scripts/manual/pages.ts';
import { withCurrentTables } from '../../scripts/manual/tables.ts';
import { configSchema } from '../../src/config/schema.ts';

const pages = readPages();
const manifest = JSON.parse(readFileSync(`${ROOT}/package.json`, 'utf8'));

const proseOf = (text) => text.replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them. */
const anchorsOf = (text) =>
  [...proseOf(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

/** Each as a path from the root, with its anchor if it has one. */
const linksOf = ({ path, text }) =>
  [...proseOf(text).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) =>
    link.startsWith('#') ? path + link : posix.join(posix.dirname(path), link),
  );

function isBroken(link) {
  const [path, anchor] = link.split('#');
  if (!anchor) return !existsSync(`${ROOT}/${path}`);
  return !anchorsOf(pages.find((page) => page.path === path)?.text ?? '').includes(anchor);
}

describe('links', () => {
  test('each leads to a file and a heading that exist', () => {
    const broken = pages.flatMap((page) =>
      linksOf(page)
        .filter(isBroken)
        .map((link) => `${page.path}: ${link}`),
    );
    expect(broken).toEqual([]);
    expect(['docs/none.md', 'README.md#none'].map(isBroken)).toEqual([true, true]);
  });

  test('each leads to something that the package holds', () => {
    const packed = [...manifest.files, 'README.md', 'LICENSE'];
    const outside = pages
      .flatMap(linksOf)
      .filter((link) => !packed.includes(link.split(/[/#]/)[0]));
    expect(outside).toEqual([]);
  });

  test('the README lists every page', () => {
    const listed = linksOf(pages.find(({ path }) => path === 'README.md'));
    const unlisted = pages.map(({ path }) => path).filter((path) => !listed.includes(path));
    expect(unlisted).toEqual(['README.md']);
  });

  test('every page that the source names exists', () => {
    // Other tests make up pages for their own workspaces.
    const folders = ['actors', 'host', 'src', 'scripts', 'bench', 'examples', 'test/faults'];
    const named = folders.flatMap((folder) =>
      readdirSync(`${ROOT}/${folder}`, { recursive: true })
        .filter((name) => /\.tsx?$/.test(name) && !name.includes('node_modules'))
        .map((name) => readFileSync(`${ROOT}/${folder}/${name}`, 'utf8'))
        .flatMap((source) => source.match(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? []),
    );
    expect(named).toContain('docs/figures.md');
    expect(named.filter(isBroken)).toEqual([]);
  });
});

test('every example of a config is one that the schema takes', () => {
  const examples = pages
    .flatMap(({ text }) => [...text.matchAll(/^```yaml\n(.*?)^```/gms)])
    .map(([, yaml]) => parse(yaml));
  const inAgent = (settings) => ({ agents: [{ id: 'a', ...settings }] });
  const fits = (example) =>
    [example, inAgent(example), inAgent({ workspace: { root: '.', ...example } })].some(
      (config) => configSchema.safeParse(config).success,
    );

  // An evaluation's task, Slack's manifest and a source are no configs.
  const others = examples.filter((example) => !fits(example)).map((one) => Object.keys(one)[0]);
  expect(others).toEqual(['prompt', 'display_information', 'connection']);
});

describe('generated tables', () => {
  const regenerated = async (text) => (await withCurrentTables([{ path: 'a.md', text }]))[0].text;

  test('are up to date (npm run manual rewrites them)', async () => {
    const current = await withCurrentTables(pages);
    for (const [index, { path, text }] of pages.entries())
      expect(text, path).toBe(current[index].text);
  });

  test('give every setting a meaning (write it in the page)', () => {
    const tables = pages.flatMap(
      ({ text }) => text.match(/<!-- generated: settings.*\n\n(\|.*\n)+/g) ?? [],
    );
    const rows = tables.flatMap(parseTable);
    expect(rows.length).toBeGreaterThan(100);
    expect(rows.filter(([, , meaning]) => meaning === '')).toEqual([]);
  });

  test('take rows and defaults from the schema, and keep the meanings', async () => {
    const text = await regenerated(`<!-- generated: settings agents.helpers -->
| Setting | Default | Meaning |
| --- | --- | --- |
| \`gone\` | 1 | No longer there |
| \`fanOut\` | 99 | This \\| that |
`);
    expect(parseTable(text).slice(1)).toEqual([
      ['`fanOut`', '8', 'This | that'],
      ['`depth`', '3', ''],
    ]);
  });
});
