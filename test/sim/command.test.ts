import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useCommand } from '../cli/support.ts';

const openSite = useCommand();
const example = (name) => readFile(new URL(`../../examples/${name}`, import.meta.url), 'utf8');
const withPlan = (plan) => JSON.stringify({ format: 'pinhold-replay/1', plan });

test('one seed gives one digest, in any time zone and with any number of jobs, and leaves no file', async () => {
  const { start, workspace } = await openSite();
  const args = ['simulate', '--seed', '5', '--runs', '4', '--days', '1', '--json'];
  const [first, second] = await Promise.all(
    ['Pacific/Kiritimati', 'America/St_Johns'].map(async (TZ, index) => {
      const { code, stdout } = await start([...args, '--jobs', ['1', '3'][index]], { TZ }).ended;
      const { seconds, cpuSeconds, ...report } = JSON.parse(stdout);
      return { code, ...report };
    }),
  );

  expect(first).toMatchObject({
    code: 0,
    runs: 4,
    violations: 0,
    digest: expect.stringMatching(/^[0-9a-f]{32}$/),
  });
  expect(first.events).toBeGreaterThan(100);
  expect(second).toEqual(first);
  expect(await readdir(workspace)).toEqual([]);
});

test('the example holds, and with a tool declared wrongly it fails, is saved and replays', async () => {
  const source = await example('simulate-refunds.ts');
  const { pinhold, workspace } = await openSite({
    'good.ts': source,
    'bad.ts': source.replace("effect: 'write'", "effect: 'idempotent_write'"),
  });
  const size = ['--days', '0.01', '--fault', 'write_unacknowledged'];

  const good = await pinhold('simulate', 'good.ts', '--runs', '5', ...size);
  expect(good).toMatchObject({ code: 0 });
  expect(good.stdout).toMatch(/Commitments.*Faults.*Chart +\d+ of \d+ states.*No violations/s);

  const bad = await pinhold('simulate', 'bad.ts', ...size, '--jobs=2', '--out', 'found/it 1.json');
  expect(bad).toMatchObject({ code: 1 });
  expect(bad.stdout).toMatch(/write unacknowledged.*Broken: no order is refunded twice/s);
  expect(bad.stdout).toContain("pinhold simulate bad.ts --replay 'found/it 1.json'");
  const { plan } = JSON.parse(await readFile(join(workspace, 'found/it 1.json'), 'utf8'));
  expect(plan.commands.length).toBeLessThanOrEqual(4);

  expect((await pinhold('simulate', 'bad.ts', '--replay', 'found/it 1.json')).code).toBe(1);
  expect((await pinhold('simulate', 'good.ts', '--replay', 'found/it 1.json')).code).toBe(0);
}, 180_000);

test("a config gives an agent's settings, and needs no key", async () => {
  const { json } = await openSite({
    'host.yaml': 'agents: [{ id: day }, { id: night, allowance: { attempts: 1 } }]',
    'lie.json': `\uFEFF${withPlan({ cast: { agent: 'Lying' }, commands: [{ type: 'ask' }] })}\r\n`,
  });
  const report = await json('simulate', '--config=host.yaml', '--agent=night', '--replay=lie.json');
  expect(report).toMatchObject({ code: 0, outcomes: { waiting_allowance: 1 } });
});

test.each([
  [['--runs', 'many'], '--runs: must be a number'],
  [['--guarantee', 'speed'], '--guarantee: must be one of: provenance'],
  [['--replay', 'none.json'], 'none.json: cannot be read'],
  [['--replay', 'cut.json'], 'cut.json: is not JSON'],
  [['--replay', 'other.json'], 'other.json: format: must be "pinhold-replay/1"'],
  [['--replay', 'odd.json'], 'odd.json: plan.commands[0].pause: must be "none"'],
  [['--replay', 'odd.json', '--seed', '2'], '--seed: cannot go with --replay'],
  [['--jobs', '0'], '--jobs: must be'],
  [['stray.mjs', '--jobs', '2'], 'there is no tool "mend"'],
  [['odd.json'], 'Give a replay with --replay'],
  [['plain.mjs'], 'does not export a function'],
])('%j exits with 2 and says why', async (args, reason) => {
  const { pinhold } = await openSite({
    'cut.json': '{"format": "pinh',
    'other.json': '{"name": "a package"}',
    'odd.json': withPlan({ commands: [{ type: 'ask', pause: 'a while' }] }),
    'stray.mjs': 'export default () => ({ args: { mend() {} } })',
    'plain.mjs': 'export default {}',
  });
  const { code, stdout, stderr } = await pinhold('simulate', ...args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(reason);
  expect(stderr).not.toMatch(/^\s+at /m);
});
