import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { CHECK, useCommand } from '../cli/support.ts';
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

test('with no model, a false "done" is caught, and the end says what was not judged', async () => {
  const [{ pinhold }, agent] = [await openSite(), acpAgent([CLAIM, SOLVE])];
  const { code, stdout, stderr } = await pinhold(...run(agent));

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(
    /All done!.*✗ check.*it says: edit answer.txt.*✓ Verified.*Not judged.*test was weakened/s,
  );
  expect(agent.logged('token')).toEqual([]);
  expect(agent.running()).toEqual([]);
});

test('a host that is killed leaves no process, and the next run resumes the session', async () => {
  const [site, agent] = [await openSite(), acpAgent([[['daemon'], ['hang']], SOLVE])];
  const first = site.start(run(agent));
  await eventually(() => expect(agent.logged('hanging')).toEqual([true]));
  await first.kill('SIGKILL');
  if (process.platform === 'linux') await eventually(() => expect(agent.running()).toEqual([]));

  expect(await site.json(...run(agent))).toMatchObject({ code: 0, resumed: true, attempts: 1 });
  expect(new Set(agent.logged('session')).size).toBe(1);
});

test('without a terminal, a request for permission is exit 1, and --allow then covers it', async () => {
  const [{ pinhold }, agent] = [await openSite(), acpAgent([[['ask', SOLVED]]])];
  const { code, stdout } = await pinhold(...run(agent));
  expect(code).toBe(1);
  expect(stdout).toMatch(/asks permission for "answer.txt".*--allow edit/s);
  expect(agent.running()).toEqual([]);
  expect(await pinhold(...run(agent, '--allow', 'Edit,execute'))).toMatchObject({ code: 0 });
});

test('its report lists what it changed, and what no model judged', async () => {
  const { pinhold, workspace } = await openSite();
  await pinhold(...run(acpAgent([SOLVE]), '--report', 'pr.md'));
  expect(await readFile(join(workspace, 'pr.md'), 'utf8')).toMatch(
    /^## ✅ Verified.*⚠️ `Not judged, as no model is set.*- `answer\.txt` added/s,
  );
});

test.skipIf(spawnSync('script', ['-V']).status !== 0)(
  'at a terminal, the person is asked, and the attempt goes on',
  async () => {
    const [site, agent] = [await openSite(), acpAgent([[['ask', SOLVED]]])];
    const words = [process.execPath, join(site.folder, '../dist/src/cli/main.js'), ...run(agent)];
    const terminal = spawn(
      'script',
      ['-qec', words.map((word) => `'${word}'`).join(' '), '/dev/null'],
      {
        cwd: site.workspace,
        env: { PATH: process.env.PATH, TERM: 'xterm', NO_COLOR: '1' },
      },
    );
    onTestFinished(() => terminal.kill());
    let printed = '';
    terminal.stdout.setEncoding('utf8').on('data', (text) => {
      printed += text;
    });

    await eventually(() => expect(printed).toContain('Allow this call?'));
    terminal.stdin.write('y\r');
    expect(await once(terminal, 'close')).toEqual([0, null]);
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
