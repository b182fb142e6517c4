import { exec } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { whileStopped } from '../../src/cli/shared/records.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { hold, modelServer } from '../support/model-server.ts';
import { eventually } from '../support/process.ts';
import { call, card, say, textOf } from '../support/script.ts';
import { CHECK, HAS_TERMINAL, useCommand, write } from './support.ts';

const openSite = useCommand();
const solve = [write('answer.txt', '42\n'), say('Now it is.')];
const waitFor = (reason) => [
  call('wait_on', { key: 'answer-it', reason, question: 'May I?' }),
  say('Waiting.'),
];

async function project(script, files = {}) {
  const [site, server] = await Promise.all([openSite(files), modelServer(script)]);
  const args = (...more) => ['run', 'Answer it', '--nats', 'off', ...server.flags, ...more];

  return {
    ...site,
    server,
    args,
    run: (...more) => site.pinhold(...args(...more)),
    read: (name) => readFile(join(site.workspace, name), 'utf8'),
    pasteFix({ code, stdout }) {
      expect(code).toBe(1);
      expect(stdout).not.toMatch(/Say so here|\/approve|End your turn/);
      const [, words] = /^ +pinhold (commitments .*)$/m.exec(stdout);
      return promisify(exec)(`'${process.execPath}' '${site.main}' ${words}`, {
        cwd: site.workspace,
        env: { PATH: process.env.PATH },
      });
    },
    /** Opens its records in this process, which costs far less than a command. */
    async records(work, flags = {}) {
      const setup = await loadSetup(flags, 'records', { cwd: site.workspace, env: {} });
      return whileStopped(setup, async (host) =>
        work(host, (await host.listCommitments({ agent: 'default' })).items[0]),
      );
    },
  };
}

test('plain output has diffs, the tails of checks, the changes and the evidence, and no escapes', async () => {
  const { run } = await project(
    {
      agent: [
        call('edit_file', { path: 'answer.txt', oldText: '41', newText: '40\x1b[2J' }),
        call('run_check'),
        ...solve,
      ],
    },
    {
      'answer.txt': '41\n',
      'check.sh': `seq 30; printf '1%%\\r\\033]0;x\\007all seen\\n'; ${CHECK}`,
    },
  );
  const { code, stdout } = await run('--check', 'sh check.sh');

  expect(code).toBe(0);
  expect(stdout).toContain('│ -41\n    │ +40\n');
  expect(stdout).toMatch(/│ … 23 earlier lines\n.*│ 30\n {4}│ all seen\n {4}└ exit 1/s);
  expect(stdout).toContain('│ -40\n    │ +42\n');
  expect(stdout).toMatch(/Changed files\n {2}changed answer\.txt \+1 -1\n.*all seen.*✓ Verified/s);
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
});

test.skipIf(!HAS_TERMINAL)(
  'at a terminal, typed text directs the work even after its last step, and an answer ends an access wait',
  async () => {
    const held = hold(say('Done.'));
    const site = await project({
      agent: [held, write('early.txt', 'x'), ...waitFor('access'), ...solve],
    });
    const terminal = site.inTerminal(...site.args('--check', CHECK));
    await held.reached;
    await terminal.shows(`○ \`${CHECK}\` exits with 0`);

    terminal.type('Write early.txt too\r');
    const { connect } = await import('../../src/api/client.ts');
    const host = await connect(join(site.workspace, '.pinhold'));
    await eventually(async () =>
      expect(JSON.stringify(await host.listEvents({ limit: 500 }))).toContain('early.txt too'),
    );
    held.release();
    await terminal.shows('Enter leaves it for later');
    terminal.type('It is granted\r');

    expect(await terminal.ended).toBe(0);
    expect(textOf(site.server.requests.agent[1])).toContain('Write early.txt too');
    expect(textOf(site.server.requests.agent.at(-1))).toContain('It is granted');
    expect(await site.read('early.txt')).toBe('x');
  },
);

const config = (agent) => ({
  'pinhold.yaml': JSON.stringify({ agents: [{ id: 'default', ...agent }] }),
});
const withCommand = (command, more) =>
  config({ workspace: { root: '.', commands: { ship: command } }, ...more });
const SHIPS = { agent: [call('ship'), say('Waiting.'), say('Done.')] };
const SIGNED = { id: 'signed', text: 'It is signed off', attest: 'operator' };
const costly = { ...say('Done.'), usage: { inputTokens: 1_000_000 } };

test.each([
  [
    'approval',
    SHIPS,
    withCommand({ run: 'true', needsApproval: true }, { approval: { approvers: ['ann b'] } }),
  ],
  ['an unknown result', SHIPS, withCommand({ run: 'sleep 9', timeoutSeconds: 0.1 })],
  ['attestation', { writer: card('a', SIGNED) }],
  [
    'attempts',
    { agent: [say('Done.'), ...solve] },
    config({ allowance: { attempts: 1 } }),
    ['--check', CHECK],
  ],
  [
    'money',
    { agent: [costly, ...solve] },
    {},
    ['--check', CHECK, '--price', '3,15'],
    ['--max-cost', '2'],
  ],
  ['time', { agent: [hold(say('Late.')), say('Done.')] }, {}, [], ['--timeout', '3']],
])(
  'the fix that is printed for %s works as it is pasted',
  async (_, script, files = {}, flags = [], atFirst = []) => {
    const site = await project(script, files);
    const always = ['--data', '../my data', ...flags];
    const stuck = await site.run(...always, ...atFirst);
    await site.pasteFix(stuck);
    const status = await site.records((_, { status }) => status, { data: '../my data' });
    if (status !== 'completed')
      expect(await site.json(...site.args(...always))).toMatchObject({ code: 0, resumed: true });
  },
);

test('a report is written for unverified and for resumed work, is no change to it, and its access wait can be answered', async () => {
  const site = await project(
    { agent: [write('@a|b.txt', '```\n'), ...waitFor('access'), ...solve] },
    { 'a.md': '', 'pr.md': 'Mine' },
  );
  const flags = ['--check', CHECK, '--protect', '*.md', '--report', 'pr.md'];
  const stuck = await site.run(...flags);
  expect(await site.read('pr.md')).toMatch(
    /^## ❌ Not verified.*May I\?.*- \[ \] Not judged.*`@a\|b\.txt` added/s,
  );

  await site.pasteFix(stuck);
  const { code, resumed, changedFiles } = await site.json(...site.args(...flags));
  expect([code, resumed, changedFiles.map(({ name }) => name).sort()]).toEqual([
    0,
    true,
    ['@a|b.txt', 'answer.txt'],
  ]);
  const report = await site.read('pr.md');
  expect(report).toMatch(
    /^## ✅ Verified.*- \[x\] ✅ Passed · `check`.*a was seen to pass.*````diff/s,
  );
  expect(report).not.toContain('pr.md');
});

test('a waived criterion is never ticked in the report', async () => {
  const site = await project({ agent: [...waitFor('human_input'), say('Done.')] });
  await site.run('--check', CHECK);
  await site.pinhold('commitments', 'waive', 'answer-it', 'check', '--reason', 'Ask @ann');
  const { stdout } = await site.run('--report', 'pr.md');

  expect(stdout).not.toContain(`✓ \`${CHECK}`);
  expect(await site.read('pr.md')).toMatch(
    /^## ✅ Verified \(1 waived\).*- \[ \] ➖ Waived and not checked · `check`.*Version 2.*```text\nAsk @ann/s,
  );
});

test('a run with no check lists its moves and deletions too', async () => {
  const agent = [
    call('move_file', { from: 'a', to: 'b' }),
    call('delete_file', { path: 'c' }),
    say('Done.'),
  ];
  const { stdout } = await (await project({ agent }, { a: '1\n', c: '2\n' })).run();

  expect(stdout).toMatch(/→ move_file a → b\n.*→ delete_file c\n/s);
  expect(stdout).toContain('Changed files\n  removed a -1\n  removed c -1\n  added   b +1\n');
});

test('a report that cannot be written is refused before any call', async () => {
  const site = await project({});
  expect(await site.run('--report', 'gone/pr.md')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--report: cannot write'),
  });
  expect([site.server.log, existsSync(join(site.workspace, '.pinhold'))]).toEqual([[], false]);
});
