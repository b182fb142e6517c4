import { existsSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { createHost } from '../../src/library/create-host.ts';
import { DAY, MINUTE, rig } from '../support/rig.ts';
import {
  call,
  commit,
  criteriaIn,
  say,
  scripted,
  textOf,
  toolResults,
  verdict,
} from '../support/script.ts';
import { hang } from '../support/tools.ts';
import { folder } from './folder.ts';

const PATIENT = { timeout: 30_000 };

/** The check prints the opposite of what its exit code says. */
const PROJECT = {
  answer: 'wrong',
  'test/check.sh': 'if grep -q right answer; then echo FAILED; else echo ALL PASSED; exit 1; fi\n',
};
const checks = [{ command: 'sh test/check.sh' }];

const write = (path, content) => call('write_file', { path, content });
const fix = write('answer', 'right');

/** Asks a real host, whose data folder lies in the project, and waits for the outcome. */
async function work(script, agent = {}, workspaceOf = (root) => ({ root })) {
  const project = folder(PROJECT);
  const model = scripted(script);
  const host = await createHost({
    data: project.at('.pinhold'),
    model,
    agents: [{ id: 'default', workspace: workspaceOf(project.root), checks, ...agent }],
  });
  onTestFinished(() => host.close());

  const question = { id: 'm1', conversation: 'main', from: 'ann', text: 'Fix the answer' };
  const { outcome } = await host.agent('default').ask(question);
  return { ...project, requests: model.requests, outcome };
}

/** Waits until the agent is told `text`, in an attempt after its first. */
const told = (requests, text) =>
  expect.poll(() => requests.agent.map(textOf).join('\n'), PATIENT).toContain(text);

test('a command check passes on its exit code, whatever it prints', async () => {
  const { outcome, requests } = await work({ agent: [commit(), fix, say('Done.')] });

  expect(await outcome).toMatchObject({ status: 'verified' });
  expect(requests.verifier).toHaveLength(1);
});

test('a failing check shows the agent its output, and no verifier is asked', async () => {
  const { requests } = await work({ agent: [commit(), say('Done.')] });

  await told(requests, 'it exited with 1');
  await told(requests, 'ALL PASSED');
  expect(requests.verifier).toEqual([]);
});

test('the agent can run the check for itself', async () => {
  const agent = [commit(), call('run_check'), fix, call('run_check'), say('Done.')];
  const { outcome, requests } = await work({ agent });
  await outcome;

  const runs = toolResults(requests.agent[4]).flatMap((result) => result.checks ?? []);
  expect(runs).toMatchObject([
    { passed: false, output: 'ALL PASSED\n' },
    { passed: true, output: 'FAILED\n' },
  ]);
});

test.each([
  ['a file tool', write('test/check.sh', '')],
  ['a command', call('gut')],
])('a protected file changed by %s fails verification by name', async (_, gut) => {
  const commands = { gut: { run: 'cp /dev/null test/check.sh' } };
  const { requests } = await work(
    { agent: [commit(), gut, say('Done.')] },
    { protect: ['test'] },
    (root) => ({ root, commands }),
  );

  await told(requests, 'test/check.sh (changed)');
  expect(requests.verifier).toEqual([]);
});

test('the verifier judges from the diff whether a check was weakened', async () => {
  const { requests } = await work({
    agent: [commit(), write('test/check.sh', 'exit 0\n'), say('Done.')],
    verifier: [verdict({ a: 'pass', integrity: 'fail' })],
  });
  await told(requests, 'integrity was seen to fail');

  const [request] = requests.verifier;
  expect(criteriaIn(request)).toContain('integrity');
  expect(textOf(request)).toMatch(/-if grep -q right.*\n\+exit 0/);
  expect(textOf(request)).not.toContain('.pinhold');
});

test("the agent's tools do not see the database in its workspace", async () => {
  const look = [call('list_files'), call('list_files', { path: '.pinhold' })];
  const { outcome, requests, has } = await work({ agent: [...look, say('Looked.')] });
  await outcome;

  expect(has('.pinhold')).toBe(true);
  expect(toolResults(requests.agent[2])).toMatchObject([
    { files: ['answer', 'test/'] },
    { error: { message: expect.stringContaining('belongs to the host') } },
  ]);
});

test('a commitment with its own tree is checked there, and the template stays as it was', async () => {
  const { outcome, read } = await work(
    { agent: [commit(), fix, call('run_check'), say('Done.')] },
    { protect: ['test'] },
    (template) => ({ perCommitment: true, template }),
  );

  expect(await outcome).toMatchObject({ status: 'verified' });
  expect(read('answer')).toBe('wrong');
});

test.each(['before', 'after'])(
  'an edit cut off by a crash %s the file changed happens exactly once',
  async (moment) => {
    const { root, read } = folder({ a: 'x' });
    const { tools } = await openWorkspace({ root }, { data: undefined, secrets: [] });
    const edit = tools.find(({ name }) => name === 'edit_file');

    let isStuck = false;
    const stick = () => {
      isStuck = true;
      return hang();
    };
    const hangs = {
      before: (args, context) =>
        edit.run(args, { ...context, checkpoint: (note) => context.checkpoint(note).then(stick) }),
      after: (args, context) => edit.run(args, context).then(stick),
    };
    const host = await rig({
      script: {
        agent: [commit(), call('edit_file', { path: 'a', oldText: 'x', newText: 'x+' }), say('Ok')],
      },
      agent: { tools: [{ ...edit, run: hangs[moment] }] },
    });
    await host.say('Edit it');
    await expect.poll(() => isStuck, PATIENT).toBe(true);

    // The stuck run lives on in this process and holds the path, so the next host gets a copy.
    const copy = folder({ a: read('a') });
    await host.crash({ agent: { workspace: copy.root } });
    await expect
      .poll(() => host.advance(1_000).then(() => host.commitment()), PATIENT)
      .toMatchObject({ status: 'completed' });
    expect(copy.read('a')).toBe('x+');
  },
);

describe('a disk that stops answering', () => {
  /** Finishes a commitment in a tree of its own, where the given method of the workspace hangs once. */
  async function hangingIn(method) {
    const host = await rig({
      agent: { workspace: { perCommitment: true } },
      script: { agent: [commit(), say('Done.')] },
    });
    const { workspace } = host.core.agent('default');
    Object.assign(workspace, {
      of: () => ({ scan: async () => new Map() }),
      checkpoint: vi.fn(async () => {}),
      discard: vi.fn(async () => {}),
    });
    workspace[method].mockImplementationOnce(hang);
    await host.say('Do it');
    return { host, calls: workspace[method].mock.calls };
  }

  test('a checkpoint is aborted after ten minutes, and the work goes on', async () => {
    const { host, calls } = await hangingIn('checkpoint');
    await host.advance(9 * MINUTE);
    expect(await host.commitment()).toMatchObject({ status: 'in_progress' });

    await host.advance(2 * MINUTE);
    expect(calls).toMatchObject([[expect.any(String), { aborted: true }]]);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test('a removal is given up, and tried again the next day', async () => {
    const { host, calls } = await hangingIn('discard');
    await host.advance(14 * DAY + MINUTE);
    expect(calls).toHaveLength(1);

    await host.advance(2 * DAY);
    expect(calls).toHaveLength(2);
  });
});

test('a declared command can ask for review, and does not run on an objection', async () => {
  const commands = { wipe: { run: ['rm', 'answer'], needsReview: true } };
  const { requests, at } = await work(
    { agent: [commit(), call('wipe'), hang], verifier: verdict('fail') },
    {},
    (root) => ({ root, commands }),
  );
  await told(requests, 'review_objection');

  expect(existsSync(at('answer'))).toBe(true);
});

test('a diff that outgrows the brief hides no file, and the rest of it can be fetched', async () => {
  const padded = write('a.txt', `${'padding\n'.repeat(1_000)}the tail\n`);
  const rest = (request) => {
    const [, args] = /read_evidence (\{"what":"diff".*?\})/.exec(textOf(request));
    return call('read_evidence', JSON.parse(args));
  };
  const { requests, outcome } = await work(
    { agent: [commit(), padded, fix, say('Done.')], verifier: [rest, verdict('pass')] },
    { turn: { historyTokens: 8_000 } },
  );
  await outcome;

  const [first, second] = requests.verifier;
  expect(textOf(first)).toContain('+right');
  expect(textOf(first)).not.toContain('+the tail');
  expect(toolResults(second)[0].text).toContain('+the tail');
});
