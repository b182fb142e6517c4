import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inFolder } from '../../host/kernel/folder.ts';
import { loadTasks, selectTasks } from '../../src/eval/load.ts';

const CHECK = '{ name: n, file: a.txt, contains: x }';
const TASK = `prompt: Écris \${HOME}\nfiles:\n  a.txt: |\n    one\n    two\nchecks: [${CHECK}]\n`;
const load = (files, source = '.') => inFolder(files, async (root) => loadTasks(source, root));

test('a folder gives its YAML and JSON tasks in order, named after their files', async () => {
  const task = { prompt: 'p', checks: [{ name: 'n', script: '1' }] };
  const tasks = await load({
    'b.JSON': JSON.stringify([task, { ...task, id: 7 }], null, '\t'),
    'a.yml': TASK,
    'README.md': 'Not a task',
    'pinhold.yaml': 'port: 1',
  });

  expect(tasks.map(({ id }) => id)).toEqual(['a', 'b-1', '7']);
  expect(tasks[0].prompt).toBe(`Écris \${HOME}`);
  expect(selectTasks(tasks, ['B-1', 'a', 'a']).map(({ id }) => id)).toEqual(['a', 'b-1']);
  expect(() => selectTasks(tasks, ['b-2'])).toThrow(/--only: .*Did you mean "b-1"/);
});

test.each([
  ['a byte-order mark and CRLF', Buffer.from(`\uFEFF${TASK.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', Buffer.from(`\uFEFF${TASK}`, 'utf16le')],
])('a file with %s gives the same task', async (_, bytes) => {
  const tasks = await inFolder({}, async (root) => {
    writeFileSync(join(root, 'a.yaml'), bytes);
    return loadTasks('a.yaml', root);
  });

  expect(tasks).toEqual(await load({ 'a.yaml': TASK }));
});

test.each([
  ['', /t\.yaml:1: prompt: is missing/],
  ['```yaml\nprompt: p\n```', /t\.yaml:1: This is a Markdown fence/],
  ['prompt: p\n---\nprompt: q', /t\.yaml:2: A second document.*Make the tasks a list/],
  ['prompt: p\nchecks: [{ name: n, file: a, json: &a [*a] }]', /t\.yaml: .*holds itself/],
  ['prompt: [', /t\.yaml:1: .*indentation/],
  [`promt: p\nchecks: [${CHECK}]`, /promt: .*Did you mean "prompt"/],
  ['prompt: p\nchecks: []', /t\.yaml:2: checks: must not be empty/],
  ['prompt: p\nchecks: [{ name: n, file: a }]', /checks\[0\]: needs one of contains/],
  ['prompt: p\nchecks: [{ name: n, contains: a }]', /checks\[0\]: needs exactly one of file/],
  ['prompt: p\nchecks: [{ name: n, script: a, lacks: b }]', /lacks: does not go with script/],
  ['prompt: p\nchecks: [{ name: n, reply: true, matches: "(" }]', /matches: Invalid regular/],
  ['prompt: p\nchecks: [{ name: n, reply: true, contains: 1.10 }]', /contains: .*in quotes/],
  ['prompt: p\nchecks: [{ name: n, file: a, unchanged: true }]', /unchanged: needs a file/],
  [
    `prompt: p\nchecks: [${CHECK}]\nfiles: { ../a: x }`,
    /:3: files\.\.\.\/a: must be a path inside/,
  ],
  [`prompt: p\nchecks: [${CHECK}]\nfiles: { a: x, a/b: y }`, /files\.a: is both a file and/],
])('%j is refused with its file and field', async (text, message) => {
  await expect(load({ 't.yaml': text })).rejects.toThrow(message);
});

test('a missing path, an empty folder and an id used twice are refused', async () => {
  await expect(load({}, 'nowhere')).rejects.toThrow(/no tasks at "nowhere".*"starter"/);
  await expect(load({})).rejects.toThrow(/holds no \.yaml/);
  await expect(load({ 'a.yaml': TASK, 'a.yml': TASK })).rejects.toThrow(/"a" is already used/);
});
