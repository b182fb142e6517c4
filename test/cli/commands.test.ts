import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createHost } from '../../src/index.ts';
import { promise, reading } from '../capture/support.ts';
import { httpError, modelServer } from '../support/model-server.ts';
import { eventually } from '../support/process.ts';
import { call, commit, say, scripted } from '../support/script.ts';
import { useCommand } from './support.ts';

const openSite = useCommand();

test('with no model, start plays the demo, which leaves nothing behind', async () => {
  const { start, folder, workspace } = await openSite();
  const TMPDIR = join(folder, 'tmp');
  await mkdir(TMPDIR);
  const { code, stdout } = await start(['start'], { TMPDIR }).ended;

  expect(code).toBe(0);
  expect(stdout).toMatch(/this is the demo.*scripted.*Done!.*not done.*nudges.*pass.*Verified/s);
  expect([...(await readdir(TMPDIR)), ...(await readdir(workspace))]).toEqual([]);
});

test('init writes a starter, and never overwrites one', async () => {
  const { pinhold, workspace } = await openSite();
  expect((await pinhold('init')).code).toBe(0);
  expect(await readFile(join(workspace, 'pinhold.yaml'), 'utf8')).toContain('- id: default');
  expect(await pinhold('init')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already there'),
  });
});

test.each([
  [['rnu'], 'Did you mean run?'],
  [['run'], "missing required argument 'task'"],
  [['run', 'x'], 'No model is set'],
  [['run', 'x', '--timeout', 'soon'], '--timeout: cannot read "soon"'],
  [['run', 'x', '--check', 'a && b'], 'sh -c'],
  [['run', 'x', '--max-cost', '1'], '--price'],
  [['run', 'fix', 'it'], 'in quotes'],
  [['run', 'x', '--workspace', 'nowhere'], '--workspace: there is no folder'],
  [['worker'], '--nats file:.pinhold/nats.url'],
  [['--capture', 'always', 'serve'], '--capture: must be one of'],
  [['commitments', 'shwo'], "unknown command 'shwo'"],
  [['commitments', 'agent', 'shwo'], "unknown command 'shwo'. Use one of: list, show"],
  [['sources', 'shwo'], "unknown command 'shwo'. Use one of: list, show"],
])('%j exits with 2, says why, and creates nothing', async (args, reason) => {
  const { pinhold, workspace } = await openSite();
  const { code, stdout, stderr } = await pinhold(...args);

  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(reason);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(await readdir(workspace)).toEqual([]);
});

test.each([
  [['--protect', 'tests/**'], '--protect: "tests/**" matches no file'],
  [['--check', 'nmp test'], '--check: the program "nmp" is not on the PATH'],
  [['--check', './test.sh'], '--check: there is no program'],
  [['--workers', '0', '--nats', 'off'], 'none can reach the in-process bus'],
])('a run with %j is refused before anything is stored or spent', async (flags, reason) => {
  const [{ pinhold, workspace }, server] = [await openSite(), await modelServer()];
  const { code, stderr } = await pinhold('run', 'x', ...flags, ...server.flags);

  expect([code, server.log, await readdir(workspace)]).toEqual([2, [], []]);
  expect(stderr).toContain(reason);
});

test('a piped chat answers each line, and waits for the work to be verified', async () => {
  const { chat } = await openSite();
  const server = await modelServer({ agent: [say('Four.'), commit(), say('Done.')] });
  const { code, stdout } = await chat(server.flags, '\uFEFFTwo and two?\r\nDo it\r\n/commitments');

  expect(code).toBe(0);
  expect(stdout).toMatch(/Four\..*Done\..*still checking.*Done: "Do the job".*nothing open/s);
  expect(stdout).not.toMatch(/commitment:|→ commit|Verdict|\[pinhold/);
  expect(stdout.match(/Four\./g)).toHaveLength(1);
});

test('a piped "yes" waits for the offer that it answers', async () => {
  const { chat } = await openSite();
  const slowly = (reply) => () => sleep(500, reply);
  const server = await modelServer({
    agent: [say('I will look into it.'), say('Done.')],
    classifier: reading({
      'I will look into it.': slowly(promise('Look into the crash')),
      yes: httpError(400),
    }),
  });
  const { code, stdout } = await chat(
    [...server.flags, '--capture', 'enforce', '--voice', 'technical'],
    'It crashed\nyes',
  );

  expect(code).toBe(0);
  expect(stdout).toMatch(/Say "yes".*you › yes.*Verified: commitment:crash/s);
});

test("chat passes on the host's own commands, and refuses one that nobody has", async () => {
  const { chat } = await openSite();
  const server = await modelServer();
  const { code, stdout } = await chat(server.flags, '/link\n/halp');

  expect([code, server.log]).toEqual([1, []]);
  expect(stdout).toMatch(/you › \/link\nhost › .*\/halp is not a command/s);
});

test('a worker whose URL file has outlived its server is told to start the host', async () => {
  const gone = await modelServer();
  await gone.close();
  const { pinhold } = await openSite({ 'nats.url': `nats://${new URL(gone.url).host}` });

  expect(await pinhold('worker', '--nats', 'file:nats.url', ...gone.flags)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('start the host first'),
  });
});

describe('an operator', () => {
  test('is told that a data folder is not there, and none is made', async () => {
    const { json, workspace } = await openSite();
    expect(await json('commitments')).toMatchObject({ code: 1, error: { code: 'not_found' } });
    expect(existsSync(join(workspace, '.pinhold'))).toBe(false);
  });

  test('reaches a running host, and then its folder and its backup with no config', async () => {
    const site = await openSite({ 'host.yaml': 'agents: [{ id: default }, { id: night }]' });
    const server = await modelServer({
      agent: [
        commit(),
        call('wait_on', { key: 'job', reason: 'external', signal: 'go' }),
        say('Later.'),
      ],
    });
    const json = (...args) => site.json('--data', site.data, ...args);
    const host = await site.serve([...server.flags, '--nats', 'off', '--config', 'host.yaml']);
    await host.say('Do it');
    await eventually(async () => expect((await host.commitment()).status).toBe('waiting'));

    expect(await json('health')).toMatchObject({ code: 0, ok: true });
    expect(await json('commitments', 'cancel', 'job', '--expect-version', '1')).toMatchObject({
      code: 1,
      error: { code: 'stale_version' },
    });
    expect(await json('commitments', 'raise', 'job', '--attempts', '20')).toMatchObject({
      allowance: { limit: { attempts: 20 } },
    });
    const changes = ['turn.calls=9', 'capture=OFF', 'retraction=on'];
    expect(await json('commitments', 'agent', 'set', 'night', ...changes)).toMatchObject({
      overrides: { turn: { calls: 9 }, capture: 'off', retraction: true },
    });
    const set = (...args) => json('commitments', 'agent', 'set', 'default', ...args);
    await set('commitments=off');
    expect((await set('commitments=on')).error.message).toMatch(/^--pending-work: .*"start-fresh"/);
    expect(await set('commitments=on', '--pending-work', 'resume')).toMatchObject({ code: 0 });
    expect(await json('backup', 'copy', '--tokens')).toMatchObject({ code: 0 });
    expect((await host.kill('SIGTERM')).code).toBe(0);

    expect(await json('health')).toMatchObject({ code: 1, problems: [{ code: 'no_heartbeat' }] });
    expect((await json('commitments', 'agent')).items).toMatchObject([
      { id: 'default' },
      { id: 'night' },
    ]);
    const listed = await site.pinhold('commitments', '--data', site.data);
    expect(listed.stdout).toContain('No host is running, so open work stands still');
    const check = { tool: 'read_file', args: { path: 'a' }, op: 'exists' };
    const changed = ['--text', 'It is there', '--check', JSON.stringify(check)];
    expect(await json('commitments', 'amend', 'job', 'a', ...changed)).toMatchObject({
      card: { criteria: [{ text: 'It is there', check }] },
    });
    expect((await json('commitments', 'waive', 'job', 'a')).error.message).toMatch(/nothing would/);
    await json('commitments', 'cancel', 'job', '--by', 'ann', '--reason', 'not needed');
    const shown = await site.pinhold('commitments', 'show', 'job', '--data', site.data);
    expect(shown.stdout).toMatch(/cancelled +ann: not needed/);
    expect(shown.stdout).toMatch(/version 1 of 2.*a holds.*version 2 of 2.*It is there/s);
    expect(shown.stdout).not.toContain('stands still');
    expect(await site.json('restore', 'copy', '--data', 'anew')).toMatchObject({ code: 0 });
    expect((await site.json('commitments', '--data', 'anew')).items).toMatchObject([
      { status: 'waiting' },
    ]);
  });

  async function withTwoAgents() {
    const site = await openSite({ 'pinhold.yaml': 'agents: [{ id: default }, { id: night }]' });
    await (await createHost({ data: join(site.workspace, '.pinhold'), model: scripted() })).close();
    return site;
  }

  test('lists the obligations of a conversation that only one agent has', async () => {
    const { json } = await withTwoAgents();
    const place = ['--conversation', 'ops'];
    const { id } = await json('obligations', 'add', 'Lock up', '--agent', 'night', ...place);

    expect(await json('obligations', ...place)).toMatchObject({ code: 0, items: [{ id }] });
    expect(await json('obligations', 'show', id)).toMatchObject({ code: 0, agent: 'night' });
    expect((await json('obligations', '--conversation', 'opz')).error.code).toBe('not_found');
  });

  test('is told why a new agent has its commitments off', async () => {
    const { pinhold } = await withTwoAgents();
    const { stdout } = await pinhold('commitments', 'agent', 'create', 'day', 'protect=[test]');

    expect(stdout).toMatch(/Its commitments are off\. .*workspace/);
  });

  test('approves a held call while no host runs, and the next run makes it once', async () => {
    const { json, workspace } = await openSite({
      'pinhold.config.mjs': `export default { agents: [{ id: 'default', workspace: { root: '.', commands: {
        ship: { run: ['sh', '-c', 'echo shipped >> log'], needsApproval: true } } } }] }`,
    });
    const server = await modelServer({ agent: [call('ship'), say('Done.')] });
    const run = () => json('run', 'Ship it', '--nats', 'off', ...server.flags);
    expect(await run()).toMatchObject({ code: 1, commitment: { waitingFor: 'approval' } });

    const [{ id }] = (await json('commitments', 'calls')).items;
    expect(await json('commitments', 'approve', id, '--by', 'eve')).toMatchObject({ code: 1 });
    expect(await json('commitments', 'approve', id)).toMatchObject({ code: 0 });
    expect((await json('commitments')).items).toMatchObject([
      { waitingFor: 'external', next: 'It wakes when the approved call has ended.' },
    ]);
    expect(await run()).toMatchObject({ code: 0 });
    expect(await readFile(join(workspace, 'log'), 'utf8')).toBe('shipped\n');
  });
});
