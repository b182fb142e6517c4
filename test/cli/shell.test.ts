import { readdir } from 'node:fs/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { trySandbox } from '../../src/cli/doctor/sandbox.ts';
import { atTerminal, loadSetup } from '../../src/config/setup.ts';
import { modelServer } from '../support/model-server.ts';
import { hasSandbox } from '../support/sandbox.ts';
import { call, say, toolResults } from '../support/script.ts';
import { folder } from '../workspace/folder.ts';
import { CHECK, useCommand } from './support.ts';

const openSite = useCommand();
const shell = (command) => call('run_shell', { command });

describe.runIf(await hasSandbox())('with a sandbox', () => {
  test('a run moves, deletes and uses the shell, behind its walls', async () => {
    const site = await openSite({
      'old.txt': '41\n',
      junk: '',
      'test/t': 't',
      '.env': 'KEY=made-up\n',
    });
    const server = await modelServer({
      agent: [
        call('move_file', { from: 'old.txt', to: 'answer.txt' }),
        call('delete_file', { path: 'junk' }),
        call('delete_file', { path: 'test/t' }),
        shell('sed -i s/41/42/ answer.txt; rm test/t; cat .env; ls -A .pinhold'),
        say('Done.'),
      ],
    });
    const terms = ['--check', CHECK, '--protect', 'test'];

    expect(
      await site.json('run', 'Fix it', ...terms, '--nats', 'off', ...server.flags),
    ).toMatchObject({ code: 0, verified: true });
    expect((await readdir(site.workspace)).sort()).toEqual([
      '.env',
      '.pinhold',
      'answer.txt',
      'test',
    ]);
    const [refused, ran] = toolResults(server.requests.agent.at(-1)).slice(-2);
    expect(JSON.stringify(refused)).toContain('is protected');
    expect(JSON.stringify(ran)).toMatch(/"output":"rm: [^\\]*Read-only file system\\n"/);
  });

  test('the doctor says that it works', async () => {
    expect(await trySandbox({ id: 'a', workspace: folder().root })).toMatchObject({
      status: 'pass',
    });
  });
});

describe.runIf(process.platform === 'linux')('with none', () => {
  test('a run with no terminal stops for approval, unless that is waived', async () => {
    const run = async (...flags) => {
      const site = await openSite();
      const server = await modelServer({ agent: [shell('echo 42 > answer.txt'), say('Done.')] });
      const args = ['run', 'Fix it', '--nats', 'off', '--json', ...server.flags, ...flags];
      const { code, stdout } = await site.start(args, { PATH: folder().root }).ended;
      return { code, reason: JSON.parse(stdout).reason, files: await readdir(site.workspace) };
    };

    expect(await run()).toEqual({
      code: 1,
      reason: expect.stringMatching(/approv/),
      files: ['.pinhold'],
    });
    expect(await run('--allow-unsandboxed-shell')).toMatchObject({
      code: 0,
      files: ['.pinhold', 'answer.txt'],
    });
  });

  test('the doctor warns, and fails only if one is required', async () => {
    const { root } = folder();
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('PATH', root);

    const fix = expect.stringContaining('bubblewrap');
    expect(await trySandbox({ id: 'a', workspace: root })).toMatchObject({ status: 'warn', fix });
    expect(await trySandbox({ id: 'a', workspace: { root, isolation: 'full' } })).toMatchObject({
      status: 'fail',
      fix,
    });
  });
});

test.each([
  [{}, '', undefined, true],
  [{ shell: true }, '', true, true],
  [{ shell: false }, 'shell: true', false, false],
  [{}, 'shell: false', false, false],
  [{ workspace: '.' }, 'shell: true', true, true],
])(
  'with flags %j and "%s", the shell is %s for serve and %s at a terminal',
  async (flags, setting, served, typed) => {
    const { root } = folder({
      'pinhold.yaml': `agents: [{ id: a, workspace: { root: ., ${setting} } }]`,
    });
    const setup = await loadSetup(flags, 'host', { cwd: root, env: {} });
    const [agent] = setup.agents;

    expect([agent.workspace.shell, atTerminal(agent, setup).workspace.shell]).toEqual([
      served,
      typed,
    ]);
  },
);

test('a Python environment named .env is no secret', async () => {
  const { root, at } = folder({ '.env/pyvenv.cfg': '' });

  expect((await loadSetup({}, 'host', { cwd: root, env: {} })).secrets).not.toContain(at('.env'));
});
