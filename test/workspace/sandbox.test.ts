/** The real sandbox, against a home folder, secrets and servers that each test makes for itself. */

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { attempt } from '../../host/adapters/workspace/tree.ts';
import { INTERRUPTED } from '../../host/engine/loop/outbox.ts';
import { hasSandbox } from '../support/sandbox.ts';
import { contextWith, folder, never, toolsOf } from './folder.ts';

const PATIENT = { timeout: 30_000 };
const SECRET = 'made-up-secret';

function stubEnv(values) {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
}

/** A project in a home folder, with the host's data and config inside the project. */
async function project({ files = {}, protect = [], options = () => ({}), env = () => ({}) } = {}) {
  const home = folder({
    '.ssh/key': SECRET,
    'project/state/data/token': SECRET,
    'project/.env': SECRET,
    'project/src/a.js': 'a',
    ...files,
  });
  stubEnv({ HOME: home.root, ...env(home) });
  const workspace = await openWorkspace(
    { root: home.at('project'), shell: true, ...options(home) },
    {
      data: home.at('project/state/data'),
      secrets: [home.at('project/.env'), home.at('project/pinhold.yaml')],
      protectionOf: () => ({ protect, baseline: undefined }),
    },
  );
  const tools = toolsOf(workspace);
  return {
    ...home,
    ...tools,
    sh: (command, more) => tools.use('run_shell', { command, ...more }),
    check: (script) => workspace.of('c_1').runCommand({ command: ['sh', '-c', script] }, never),
  };
}

/** A server of the test's own, and a command that prints what it says. */
async function listening(path) {
  const server = createServer((socket) => socket.end('reached'));
  await once(path ? server.listen(path) : server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const address = path ? `"${path}"` : `${server.address().port}, "127.0.0.1"`;
  return `node -e 'net.connect(${address}).on("error", (e) => console.log(e.code)).pipe(process.stdout)'`;
}

const marked = (mark) =>
  fs
    .readdirSync('/proc')
    .filter((pid) =>
      attempt(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.includes(mark),
    );

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    cwd,
    stdio: 'pipe',
  });

describe.runIf(await hasSandbox())('in the sandbox', () => {
  test('the shell changes the workspace, needs no approval, and a failure is a result', async () => {
    const { sh, read, tool } = await project();

    expect(await sh('mv src/a.js b.js && echo "é $(cat b.js)"; exit 3')).toEqual({
      exitCode: 3,
      output: 'é a\n',
    });
    expect(read('project/b.js')).toBe('a');
    expect(tool('run_shell').needsApproval).toBe(false);
  });

  test('nothing that it writes outside the workspace lasts', async () => {
    const other = folder({ file: 'kept' });
    const { sh, has } = await project();

    const { output } = await sh(
      `echo x > ~/.profile && mktemp > /dev/null && echo wrote; echo x > ${other.at('file')}`,
    );
    expect(output).toContain('wrote');
    expect([has('.profile'), other.read('file')]).toEqual([false, 'kept']);
  });

  test('the data folder, secrets, keys and the home folder are hidden, also through links', async () => {
    const { sh, link, at, read } = await project({
      env: () => ({ ANTHROPIC_API_KEY: SECRET }),
      options: () => ({ env: { DEPLOY_KEY: SECRET, MODE: 'shown' }, allow: { env: ['MODE'] } }),
    });
    link('project/key', at('.ssh/key'));

    const { output } = await sh(
      'cat .env state/data/token ~/.ssh/key key; grep -rs made-up ~; env',
    );
    expect(output).not.toContain(SECRET);
    expect(output).toContain('MODE=shown');

    await sh('echo x > .env; rm -rf .env state/data; mv state moved; echo x > state/data/token');
    expect([read('project/.env'), read('project/state/data/token')]).toEqual([SECRET, SECRET]);
  });

  test('a config that the shell writes for the next start is set aside', async () => {
    const { sh, has } = await project();

    const { output } = await sh('echo "agents: []" > pinhold.yaml');
    expect(has('project/pinhold.yaml')).toBe(false);
    expect(has(`project/${/pinhold\.yaml\.refused-\w+/.exec(output)[0]}`)).toBe(true);
  });

  test('a secret that is a link stays that link', async () => {
    const { sh, link, at, read } = await project({ files: { 'project/conf/real': SECRET } });
    link('project/pinhold.yaml', 'conf/real');

    const { output } = await sh(
      'cat pinhold.yaml conf/real; rm pinhold.yaml; echo x > pinhold.yaml',
    );
    expect(output).not.toContain(SECRET);
    expect(fs.readlinkSync(at('project/pinhold.yaml'))).toBe('conf/real');
    expect(read('project/conf/real')).toBe(SECRET);
  });

  test('protected files are read-only, and their folders cannot be renamed', async () => {
    const { sh, read, has } = await project({
      files: { 'project/test/t.js': 't', 'project/src/deep/a.spec.js': 's' },
      protect: ['test', '*.spec.js'],
    });

    await sh(`for f in test/t.js src/deep/a.spec.js; do echo x > $f; rm -f $f; mv $f $f.old; ln $f l && echo x > l; done
      echo x > test/new.js; mv test t2; mv src/deep src/d2; mv src s2`);
    expect([read('project/test/t.js'), read('project/src/deep/a.spec.js')]).toEqual(['t', 's']);
    expect(['test/new.js', 't2', 's2', 'src/d2'].filter((name) => has(`project/${name}`))).toEqual(
      [],
    );

    // A true rename, which fails between mounts.
    const moved = await sh(`cat test/t.js; node -e 'fs.renameSync("src/a.js", "a.js")'`);
    expect(moved).toEqual({ exitCode: 0, output: 't' });
  });

  test('an exception to the protected files stays writable', async () => {
    const { sh, read } = await project({
      files: { 'project/test/t.js': 't', 'project/test/snapshots/s': 's' },
      protect: ['test', '!test/snapshots'],
    });

    await sh('printf x > test/t.js; printf x > test/snapshots/s');
    expect([read('project/test/t.js'), read('project/test/snapshots/s')]).toEqual(['t', 'x']);
  });

  test('git works, and its hooks and config cannot be changed', async () => {
    const { sh, at, read, has } = await project({
      files: { 'project/.gitignore': '.env\nstate\n' },
    });
    git(at('project'), 'init');
    const config = read('project/.git/config');

    const commit = 'git -c user.name=t -c user.email=t@example.com commit -qm one';
    expect(await sh(`git add -A && git mv src/a.js a.js && ${commit}`)).toEqual({
      exitCode: 0,
      output: '',
    });
    await sh(
      'git config core.pager x; echo x > .git/hooks/pre-commit; echo x > .git/commondir; mv .git old',
    );

    expect(read('project/.git/config')).toBe(config);
    expect(
      ['.git/hooks/pre-commit', '.git/commondir', 'old'].filter((name) => has(`project/${name}`)),
    ).toEqual([]);
  });

  test('git takes a tracked config for unchanged, and one with edits of its own is hidden', async () => {
    const { sh, check, at, write } = await project({
      files: { 'project/pinhold.yaml': 'capture: off\n', 'project/.gitignore': 'state\n.env\n' },
    });
    git(at('project'), 'init');
    git(at('project'), 'add', '.');

    for (const run of [sh, check]) {
      expect(await run('git diff --exit-code')).toEqual({ exitCode: 0, output: '' });
      expect((await run('echo > pinhold.yaml')).output).toContain('Read-only');
    }
    write('project/pinhold.yaml', `token: ${SECRET}\n`);
    for (const run of [sh, check])
      expect(await run('cat pinhold.yaml')).toEqual({ exitCode: 0, output: '' });
  });

  test('an exit code that a signal could have caused is given as it is', async () => {
    const { sh } = await project();

    expect(await sh('exit 130')).toEqual({ exitCode: 130, output: '' });
  });

  test("a linked worktree's repository can be read, and a made-up one shows nothing", async () => {
    const home = folder({ 'main/a': 'a', 'fake/.git': 'gitdir: ../.ssh', '.ssh/key': SECRET });
    for (const args of ['init', 'add a', 'commit -m first', 'worktree add ../linked'])
      git(home.at('main'), ...args.split(' '));
    const run = async (name, command) =>
      toolsOf(await openWorkspace({ root: home.at(name), shell: true }, { secrets: [] })).use(
        'run_shell',
        { command },
      );

    expect((await run('linked', 'git log --format=%s')).output).toBe('first\n');
    expect((await run('fake', 'cat ../.ssh/key')).output).not.toContain(SECRET);
  });

  test('toolchains in the home folder work, read-only and without their logins', async () => {
    const prints = (file) => `#!/bin/sh\ncat "$HOME/${file}"`;
    const programs = {
      '.nvm/versions/v1/bin/one': prints('.nvm/alias'),
      '.pyenv/shims/two': prints('.pyenv/versions/3/lib'),
      '.cargo/bin/three': prints('.rustup/settings'),
      'tools/v2/bin/four': prints('tools/v2/lib/data'),
    };
    const { sh, at, link, read } = await project({
      files: {
        ...programs,
        '.nvm/alias': '1',
        '.pyenv/versions/3/lib': '2',
        '.rustup/settings': '3',
        'tools/v2/lib/data': '4',
        '.cargo/credentials.toml': SECRET,
      },
      env: ({ at }) => {
        const folders = [
          '.nvm/versions/v1/bin',
          '.pyenv/shims',
          '.cargo/bin',
          'tools/now/bin',
          '.',
          'project/bin',
        ];
        return { PATH: [...folders.map(at), process.env.PATH].join(':'), CARGO_HOME: undefined };
      },
    });
    for (const name of Object.keys(programs)) fs.chmodSync(at(name), 0o755);
    link('tools/now', 'v2');
    link('project/bin', at('.ssh'));

    expect((await sh('one; two; three; four')).output).toBe('1234');
    const { output } = await sh(
      'cat ~/.cargo/credentials.toml ~/.ssh/key bin/key; echo x > ~/.nvm/alias',
    );
    expect(output).not.toContain(SECRET);
    expect(read('.nvm/alias')).toBe('1');
  });

  test('the operator can show other folders, but not the secrets in them', async () => {
    const { sh, read } = await project({
      files: { 'docs/a': 'read', 'cache/a': '' },
      options: ({ at }) => ({
        allow: { read: [at('docs'), at('project/state/data')], write: [at('cache')] },
      }),
    });

    const { output } = await sh(
      'cat ~/docs/a state/data/token; printf x > ~/docs/a; printf x > ~/cache/a',
    );
    expect(output).toMatch(/^read/);
    expect(output).not.toContain(SECRET);
    expect([read('docs/a'), read('cache/a')]).toEqual(['read', 'x']);
  });

  test("there is no network unless it is allowed, and the machine's sockets stay hidden", async () => {
    const [byPort, bySocket] = [await listening(), await listening(folder().at('socket'))];
    const closed = await project();
    const open = await project({ options: () => ({ allow: { network: true } }) });

    expect((await closed.sh(`${byPort}; ${bySocket}`)).output).toBe('ECONNREFUSED\nENOENT\n');
    expect((await open.sh(`${byPort}; ${bySocket}`)).output).toBe('reachedENOENT\n');
  });

  test('nothing is left running, even in a session of its own', async () => {
    const { sh } = await project();
    const mark = `100.${process.pid}1`;

    const { output } = await sh(
      `setsid sleep ${mark} &> /dev/null & sleep 0.2; kill -0 $! && echo running`,
    );
    expect(output).toBe('running\n');
    expect(marked(mark)).toEqual([]);
  });

  test('nothing is left running when the host is killed', async () => {
    const { root, has } = folder();
    const mark = `100.${process.pid}2`;
    const local = new URL('../../host/adapters/workspace/local.ts', import.meta.url);
    const program = `const { openWorkspace } = await import('${local}');
      const { tools } = await openWorkspace({ root: '${root}', shell: true }, { secrets: [] });
      await tools.find(({ name }) => name === 'run_shell').run(
        { command: 'setsid sleep $MARK & touch began; wait'.replace('$MARK', process.env.MARK) },
        { commitments: [], checkpoint() {}, signal: new AbortController().signal });`;
    const host = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', program], {
      env: { ...process.env, MARK: mark },
    });
    onTestFinished(() => host.kill('SIGKILL'));

    await expect.poll(() => has('began'), PATIENT).toBe(true);
    expect(marked(mark)).not.toEqual([]);
    host.kill('SIGKILL');
    await expect.poll(() => marked(mark), PATIENT).toEqual([]);
  });

  test.each([
    [false, 'succeeded', true],
    [true, 'unknown', 'unknown'],
  ])(
    'with network %s, a command that is cut off has the status %s',
    async (network, status, happened) => {
      const { outcome, tool, has } = await project({ options: () => ({ allow: { network } }) });
      expect(
        await outcome('run_shell', { command: 'sleep 100', timeoutSeconds: 0.2 }),
      ).toMatchObject({ status });

      const stop = new AbortController();
      let note = null;
      const checkpoint = async (saved) => {
        note = saved;
      };
      const args = { command: 'touch began; sleep 100' };
      const running = outcome('run_shell', args, { signal: stop.signal, checkpoint });
      await expect.poll(() => has('project/began'), PATIENT).toBe(true);
      stop.abort(INTERRUPTED);

      expect(await running).toMatchObject({ status });
      expect(await tool('run_shell').recover(args, note, contextWith())).toMatchObject({
        happened,
      });
      expect(await tool('run_shell').recover(args, null, contextWith())).toEqual({
        happened: false,
      });
    },
  );

  test("a check keeps its network and paths, and cannot reach the host's files", async () => {
    const { check, read, has } = await project();

    expect((await check(await listening())).output).toBe('reached');
    expect((await check('cat ~/.ssh/key; touch ~/cache')).output).toBe(SECRET);
    expect(has('cache')).toBe(true);

    const { output } =
      await check(`cat .env state/data/token /proc/$PPID/root$PWD/.env /proc/${process.pid}/root$PWD/.env
      echo x > .env; mv state moved; mv ../project ../moved`);
    expect(output).not.toContain(SECRET);
    expect([read('project/.env'), read('project/state/data/token')]).toEqual([SECRET, SECRET]);
    expect((await check(`cat /proc/${process.pid}/environ > /dev/null`)).exitCode).toBe(1);
  });

  test.runIf(process.getuid() === 0)(
    "root works in another user's folder, behind the same walls",
    async () => {
      const { sh, check, at, read } = await project();
      execFileSync('chown', ['-R', '1234', at('.')]);

      for (const run of [sh, check]) {
        const { output } = await run('printf x >> src/a.js; cat .env /proc/$PPID/root$PWD/.env');
        expect(output).not.toContain(SECRET);
      }
      expect(read('project/src/a.js')).toBe('axx');
    },
  );

  test("isolation puts checks wholly in the shell's sandbox, and one command outside any", async () => {
    const { check, use, read } = await project({
      protect: ['src'],
      options: () => ({
        isolation: 'full',
        commands: { own: { run: 'cat .env', isolation: 'none' } },
      }),
    });

    const { output } = await check(`${await listening()}; cat ~/.ssh/key; echo x > src/a.js`);
    expect(output).toContain('ECONNREFUSED');
    expect(output).not.toContain(SECRET);
    expect(read('project/src/a.js')).toBe('a');
    expect((await use('own')).output).toBe(SECRET);
  });

  test("a commitment's own tree is open, and the data folder around it is not", async () => {
    const data = folder({ token: SECRET, 'workspaces/c_2/file': SECRET });
    const workspace = await openWorkspace(
      { perCommitment: true, shell: true },
      { data: data.root, secrets: [] },
    );
    const script = 'printf x >> mine; cat ../../token ../c_2/file';

    const results = [
      await toolsOf(workspace).use('run_shell', { command: script }),
      await workspace.of('c_1').runCommand({ command: ['sh', '-c', script] }, never),
    ];
    expect(JSON.stringify(results)).not.toContain(SECRET);
    expect(data.read('workspaces/c_1/mine')).toBe('xx');
  });

  test('a declared command that is stopped has time to tidy up', async () => {
    const run = ['sh', '-c', 'trap "touch tidied; exit" TERM; touch began; sleep 100 & wait'];
    const { outcome, has } = await project({ options: () => ({ commands: { t: { run } } }) });
    const stop = new AbortController();

    const running = outcome('t', {}, { signal: stop.signal });
    await expect.poll(() => has('project/began'), PATIENT).toBe(true);
    stop.abort(INTERRUPTED);
    await running;
    expect(has('project/tidied')).toBe(true);
  });
});

describe.runIf(process.platform === 'linux').each([
  ['is restricted', 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1', 'uid map'],
  ['hides nothing', 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', 'did not hold'],
  ['is missing', undefined, 'no bwrap'],
])('where bubblewrap %s', (_, script, problem) => {
  function env() {
    const bin = folder(script ? { bwrap: `#!/bin/sh\n${script}` } : {});
    if (script) fs.chmodSync(bin.at('bwrap'), 0o755);
    bin.link('sh', '/bin/sh');
    return { PATH: bin.root };
  }

  test('checks still run, and the shell needs approval unless the operator waives it', async () => {
    const asking = await project({ env });
    expect(await asking.check('echo ran')).toEqual({ exitCode: 0, output: 'ran\n' });
    expect(asking.tool('run_shell').needsApproval).toBe(true);

    const free = await project({ env, options: () => ({ allow: { unsandboxedShell: true } }) });
    expect(free.tool('run_shell').needsApproval).toBe(false);
    expect((await free.sh('echo ran')).output).toBe('ran\n');
  });

  test('full isolation is refused, with the cause', async () => {
    await expect(project({ env, options: () => ({ isolation: 'full' }) })).rejects.toThrow(problem);
  });
});
