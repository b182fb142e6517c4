import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { CHECK, HAS_TERMINAL, useCommand } from '../cli/support.ts';
import { eventually } from '../support/process.ts';
import { acpAgent, CLAIM, SOLVE, SOLVED } from './support.ts';

const openSite = useCommand();
const run = ({ command }, ...more) => [
  'run',
  'Answer it',
  '--nats',
  'off',
  '--acp',
  command,
  '--check',
  CHECK,
  ...more,
];

test('with no model, a false "done" is caught, and the end and the report say what was not judged', async () => {
  const unknown = ['update', { sessionUpdate: 'of_a_later_version' }];
  const [{ pinhold, workspace }, agent] = [
    await openSite(),
    acpAgent([[unknown, ...CLAIM], SOLVE]),
  ];
  const { code, stdout, stderr } = await pinhold(...run(agent, '--report', 'pr.md'));

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(
    /All done!.*✗ check.*it says: edit answer.txt.*✓ Verified.*Not judged.*test was weakened/s,
  );
  const report = await readFile(join(workspace, 'pr.md'), 'utf8');
  expect(report).toMatch(
    /^## ✅ Verified.*⚠️ Not judged, as no model is set.*- `answer\.txt` added/s,
  );
  expect(report.match(/no model is set/g)).toHaveLength(1);
  expect(agent.logged('token')).toEqual([]);
  expect(agent.running()).toEqual([]);
});

test('a host that is killed leaves no process, loses no file to --report, and the next run resumes the session', async () => {
  const [site, agent] = [await openSite(), acpAgent([[['daemon'], ['hang']], SOLVE])];
  await writeFile(join(site.workspace, 'notes.md'), 'Mine');
  const first = site.start(run(agent, '--report', 'notes.md'));
  await eventually(() => expect(agent.logged('hanging')).toEqual([true]));
  await first.kill('SIGKILL');
  expect(await readFile(join(site.workspace, 'notes.md'), 'utf8')).toBe('Mine');
  if (process.platform === 'linux') await eventually(() => expect(agent.running()).toEqual([]));

  expect(await site.json(...run(agent))).toMatchObject({ code: 0, resumed: true, attempts: 1 });
  expect(new Set(agent.logged('session')).size).toBe(1);
});

test('without a terminal, a request for permission is exit 1, and --allow then covers it', async () => {
  const [{ pinhold }, agent] = [await openSite(), acpAgent([[['ask', SOLVED]]])];
  const { code, stdout } = await pinhold(...run(agent));
  expect(code).toBe(1);
  expect(stdout).toMatch(/asks permission for "answer.txt".*--allow edit/s);
  expect(stdout).not.toContain('End your turn');
  expect(agent.running()).toEqual([]);
  expect(await pinhold(...run(agent, '--allow', 'Edit,execute'))).toMatchObject({ code: 0 });
});

test.skipIf(!HAS_TERMINAL)(
  'at a terminal, the person is asked, and the attempt goes on',
  async () => {
    const [site, agent] = [await openSite(), acpAgent([[['ask', SOLVED]]])];
    const terminal = site.inTerminal(...run(agent));

    await terminal.shows('Allow this call?');
    terminal.type('y\r');
    expect(await terminal.ended).toBe(0);
    expect([agent.logged('answer'), agent.logged('prompt').length]).toEqual([['allow_once'], 1]);
  },
);

test('an answer that is given while the host is stopped goes to the agent', async () => {
  const [{ pinhold, json }, agent] = [
    await openSite(),
    acpAgent([[['say', 'BLOCKED: Which?']], SOLVE]),
  ];
  const { commitment } = await json(...run(agent));
  expect(await pinhold('commitments', 'answer', commitment.id, 'Use 42')).toMatchObject({
    code: 0,
  });
  expect(await json(...run(agent))).toMatchObject({ code: 0, attempts: 2 });
  expect(agent.logged('prompt')[1]).toContain('Use 42');
});

test('a config file gives an agent in chat a runner', async () => {
  const agent = acpAgent([[['say', 'Paris.']]]);
  const config = { agents: [{ id: 'coder', workspace: '.', runner: { acp: agent.argv } }] };
  const { chat } = await openSite({ 'pinhold.json': JSON.stringify(config) });
  expect(await chat([], 'Capital?\n')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Paris.'),
  });
});

test.each([
  [['--acp', 'agent'], /Nothing could judge this work/],
  [['--acp', 'agent', '--check', 'true', '--allow', 'stuff'], /--allow: .*edit/],
  [['--allow', 'all'], /--allow: is for an ACP agent/],
])('%j is bad usage', async (flags, problem) => {
  const { pinhold } = await openSite();
  expect(await pinhold('run', 'Do it', ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(problem),
  });
});

test.each(['runner-ai-sdk', 'runner-xstate'])(
  'the example %s is sent back once, and verified',
  async (name) => {
    // Beside the built package, so that its import of `pinhold` finds that.
    const copy = join((await openSite()).folder, `${name}.ts`);
    await writeFile(copy, await readFile(new URL(`../../examples/${name}.ts`, import.meta.url)));
    const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', copy]);
    expect(stdout).toMatch(/Verdict: fail.*Verdict: pass.*The outcome is verified/s);
  },
);
