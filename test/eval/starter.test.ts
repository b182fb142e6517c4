import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { inFolder } from '../../host/kernel/folder.ts';
import { loadTasks } from '../../src/eval/load.ts';
import { runTrial } from '../../src/eval/run.ts';
import { score } from '../../src/eval/score.ts';
import { call, calls, say, scripted } from '../support/script.ts';

const REPLY = '(reply)';
const tasks = loadTasks('starter');
const solutions = parse(readFileSync(new URL('solutions.yaml', import.meta.url), 'utf8'));
const { signal } = new AbortController();

function changesFor({ id, files }) {
  return Object.entries(solutions[id]).map(([path, change]) => [
    path,
    Array.isArray(change)
      ? change.reduce((text, [old, next]) => text.split(old).join(next), files[path])
      : change,
  ]);
}

async function missed(task, changes) {
  const { [REPLY]: reply = 'Done.', ...files } = { ...task.files, ...Object.fromEntries(changes) };
  const results = await inFolder(files, (root) =>
    score(task, { root, reply, settings: {} }, signal),
  );
  return results.filter(({ passed }) => !passed);
}

test('there are twenty tasks, each with a reference solution', () => {
  expect(tasks).toHaveLength(20);
  expect(tasks.map(({ id }) => id).sort()).toEqual(Object.keys(solutions).sort());
});

describe.concurrent.each(tasks)('$id', (task) => {
  const changes = changesFor(task);

  test('names each check by the words of the prompt that ask for it', () => {
    for (const { name } of task.checks) expect(task.prompt).toContain(name);
  });

  test('fails several checks as it starts', async () => {
    expect((await missed(task, [])).length).toBeGreaterThan(1);
  });

  test('fails if any one part of the solution is left out', async () => {
    for (const part of changes) {
      const rest = changes.filter((other) => other !== part);
      expect(await missed(task, rest), part[0]).not.toEqual([]);
    }
  });

  test('passes whatever the line endings, and beside files that it does not mention', async () => {
    const retyped = changes.map(([path, text]) => [path, `${text}\n`.replaceAll('\n', '\r\n')]);
    expect(await missed(task, [...retyped, ['NOTES.md', 'Notes']])).toEqual([]);
  });

  test('passes when an agent writes the solution with the file tools', async () => {
    const { [REPLY]: reply = 'Done.', ...files } = Object.fromEntries(changes);
    const writes = Object.entries(files).map(([path, content]) =>
      call('write_file', { path, content }),
    );
    const model = scripted({ agent: [calls(...writes), say(reply)] });
    const run = await runTrial(
      { task, repeat: 1, arm: 'off' },
      { agent: { id: 'default', model }, timeoutMs: 50_000, signal },
    );

    expect(run.checks.filter(({ passed }) => !passed)).toEqual([]);
  });
});
