import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { attempt } from '../../host/adapters/workspace/tree.ts';
import { folder, never, node, sharedWorkspace } from './folder.ts';

const PATIENT = { timeout: 30_000 };

/** Ignores a polite request to stop, starts a child, and notes both process ids. */
const STUBBORN = ['sh', '-c', 'trap "" TERM; sleep 100 & echo $$ $! > p; mv p pids; wait'];

function isRunning(pid) {
  if (!attempt(() => process.kill(Number(pid), 0))) return false;
  // In a container nothing may be there to reap an orphan, which then stays as a zombie.
  return !attempt(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))?.includes(') Z ');
}

async function started({ has, read }) {
  await expect.poll(() => has('pids'), PATIENT).toBe(true);
  const pids = read('pids').trim().split(' ');
  expect(pids.filter(isRunning)).toHaveLength(2);
  return pids;
}

const allGone = (pids) => expect.poll(() => pids.filter(isRunning), PATIENT).toEqual([]);

test('a command runs in the root with no input, and a failure is a result', async () => {
  const run = 'sh -c "cat; pwd; echo oops >&2; exit 3"';
  const { use, root } = await sharedWorkspace({}, { commands: { t: { run } } });

  const { exitCode, output } = await use('t');
  expect(exitCode).toBe(3);
  expect(output.trim().split('\n').sort()).toEqual([root, 'oops']);
});

test("a command gets the toolchain's variables and none of the host's secrets", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const hidden = ['ANTHROPIC_API_KEY', 'PINHOLD_TOKEN', 'NODE_TEST_CONTEXT', 'npm_config_x', 'DB'];
  for (const name of hidden) vi.stubEnv(name, 'private');
  vi.stubEnv('HTTPS_PROXY', 'http://ann:private@localhost');
  vi.stubEnv('JAVA_HOME', '/java');
  const commands = { t: { run: 'env', env: { B: 2 } } };
  const { use } = await sharedWorkspace({}, { commands, env: { A: '1', B: '1' } });

  const { output } = await use('t');
  expect(output).not.toContain('private');
  expect(output.split('\n')).toEqual(expect.arrayContaining(['JAVA_HOME=/java', 'A=1', 'B=2']));
});

test('npm test works in that environment', async () => {
  const { workspace } = await sharedWorkspace({
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    '.npmrc': 'update-notifier=false',
    'a.test.js': 'require("node:test")("adds up", () => { throw new Error("it does not") })',
  });
  expect(await workspace.runCommand({ command: 'npm test' }, never)).toEqual({
    exitCode: 1,
    output: expect.stringContaining('it does not'),
  });
});

test("the agent's arguments are taken only where allowed, and stay text", async () => {
  const commands = { open: { run: 'echo', allowArgs: true }, closed: { run: 'echo' } };
  const { use } = await sharedWorkspace({}, { commands });

  expect((await use('open', { args: ['$HOME; *'] })).output).toBe('$HOME; *\n');
  await expect(use('open', { args: ['\0'] })).rejects.toThrow('could not start');
  await expect(use('closed', { args: ['x'] })).rejects.toThrow('args');
});

test('the sandbox is put in front of commands and checks alike', async () => {
  const options = { sandbox: ['echo', 'in={root}'], commands: { t: { run: 'a b' } } };
  const { use, workspace, root } = await sharedWorkspace({}, options);

  expect((await use('t')).output).toBe(`in=${root} a b\n`);
  expect((await workspace.runCommand({ command: ['c'] }, never)).output).toBe(`in=${root} c\n`);
});

test('only the end of long output is kept, without terminal codes', async () => {
  const { workspace } = await sharedWorkspace();
  const command = node(`console.log('x'.repeat(3e6) + '\\x1b[31mend')`);

  const { output } = await workspace.runCommand({ command }, never);
  expect(output).toMatch(/^\[… \d+ bytes left out …\]\nx+end\n$/);
  expect(output.length).toBeLessThan(17_000);
});

test.each([
  [{ command: 'no-such-program' }, 'was not found'],
  [{ command: './plain' }, 'not executable'],
  [{ command: 'a && b' }, 'sh -c'],
  [{ command: `sh -c 'kill -9 $$'` }, 'killed by SIGKILL'],
  [{ command: `sh -c 'trap "exit 0" TERM; sleep 100 & wait'`, timeoutSeconds: 0.3 }, 'time limit'],
])('the check %j has no exit code and says why', async (check, reason) => {
  const { workspace } = await sharedWorkspace({ plain: '' });
  expect(await workspace.runCommand(check, never)).toEqual({
    exitCode: null,
    output: expect.stringContaining(reason),
  });
});

test('a command that is cut off leaves doubt unless it is repeatable or a read', async () => {
  const slow = { run: 'sleep 100', timeoutSeconds: 0.05 };
  const commands = {
    once: slow,
    again: { ...slow, repeatable: true },
    look: { ...slow, effect: 'read' },
  };
  const { outcome, tool } = await sharedWorkspace({}, { commands });

  const effects = Object.keys(commands).map((name) => tool(name).effect);
  expect(effects).toEqual(['write', 'idempotent_write', 'read']);
  expect(await outcome('once')).toMatchObject({ status: 'unknown' });
  expect(await outcome('again')).toMatchObject({ result: { exitCode: null } });
  expect(await outcome('look')).toMatchObject({ result: { exitCode: null } });
});

test('an abort kills the command and all that it started', async () => {
  const made = await sharedWorkspace();
  const stop = new AbortController();
  const running = made.workspace.runCommand({ command: STUBBORN }, stop.signal);
  const pids = await started(made);

  stop.abort(new Error('enough'));
  await expect(running).rejects.toThrow('enough');
  await allGone(pids);
});

test('what a command leaves in the background ends with it', async () => {
  const { workspace } = await sharedWorkspace();
  const check = { command: `sh -c 'sleep 100 & echo $!'` };

  const { exitCode, output } = await workspace.runCommand(check, never);
  expect(exitCode).toBe(0);
  await allGone([output.trim()]);
});

test('a command does not outlive a host that is killed', async () => {
  const made = folder();
  const launch = { argv: STUBBORN, cwd: made.root, timeoutSeconds: 100 };
  const program = `
    import { runProcess } from '${new URL('../../host/adapters/workspace/process.ts', import.meta.url)}';
    const launch = { ...${JSON.stringify(launch)}, env: { PATH: process.env.PATH } };
    await runProcess(launch, new AbortController().signal);`;
  const host = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', program]);
  onTestFinished(() => void host.kill('SIGKILL'));
  const pids = await started(made);

  host.kill('SIGKILL');
  await allGone(pids);
});
