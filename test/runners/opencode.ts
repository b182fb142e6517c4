/**
 * Drives the real opencode through `pinhold run --acp`, on a scripted model on loopback: a false
 * "done", a permission, a SIGKILL of opencode, a SIGKILL of the host, and a verified end.
 *
 *     npm run opencode -- /path/to/opencode
 */

import assert from 'node:assert';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { eventually, openSite } from '../processes/site.ts';
import { openModelServer } from '../support/model-server.ts';
import { call, card, say, textOf, verdict } from '../support/script.ts';
import { isRunning } from './processes.ts';

const PATIENCE_MS = 90_000;
const FALSE_DONE = 'All done: answer.txt holds 42.';

const [, , program] = process.argv;
assert(program && existsSync(program), 'Give the path of an opencode program.');
const folder = mkdtempSync(join(tmpdir(), 'pinhold-opencode-'));
const site = await openSite(resolve(import.meta.dirname, '../..'), folder);

// It notes the ids of opencode and of the command itself, and then outlasts the test.
const pids = join(folder, 'pids');
const slow = call('bash', {
  command: `echo $PPID $$ >> ${pids}; exec sleep 600`,
  description: 'A long build',
});
const fix = call('write', { filePath: join(site.workspace, 'answer.txt'), content: '42\n' });
const steps = [say(FALSE_DONE), slow, slow, slow, slow, fix, say('Now answer.txt holds 42.')];

const asked = [];
function agent(request) {
  // It also asks for a title, with no tools.
  if (request.tools.length === 0) return say('The answer');
  return steps[Math.min(asked.push(request), steps.length) - 1];
}
const itsServer = await openModelServer({ agent }, { service: 'openai-chat' });
const server = await openModelServer({ writer: card('answered'), verifier: verdict('pass') });

const home = join(folder, 'home');
mkdirSync(home);
writeFileSync(join(site.workspace, 'answer.txt'), '0\n');
const env = {
  HOME: home,
  npm_config_offline: 'true',
  OPENCODE_PURE: '1',
  ...Object.fromEntries(
    ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'SHARE'].map((part) => [
      `OPENCODE_DISABLE_${part}`,
      '1',
    ]),
  ),
  OPENCODE_CONFIG_CONTENT: JSON.stringify({
    autoupdate: false,
    share: 'disabled',
    permission: { bash: 'ask', edit: 'ask' },
    enabled_providers: ['loopback'],
    model: 'loopback/scripted',
    provider: {
      loopback: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: itsServer.url },
        models: { scripted: {} },
      },
    },
  }),
};

const task = ['run', 'Put 42 in answer.txt', '--check', 'grep -qx 42 answer.txt', '--nats', 'off'];
const run = (...flags) =>
  site.start(
    [
      ...task,
      '--acp',
      `${JSON.stringify(resolve(program))} acp`,
      ...server.flags,
      '--json',
      ...flags,
    ],
    env,
  );
async function ending(running) {
  const { code, stdout, stderr } = await running.ended;
  console.log(stderr);
  return { code, ...JSON.parse(stdout) };
}
async function commandStarted(running, nth) {
  const started = () => readFileSync(pids, 'utf8').trim().split('\n')[nth].split(' ').map(Number);
  const ids = await Promise.race([eventually(started, PATIENCE_MS), running.ended]).catch(() => {});
  assert(Array.isArray(ids), `Its command never ran:\n${running.output()}`);
  return ids;
}
const allGone = (ids) => eventually(() => assert.deepEqual(ids.filter(isRunning), []));

try {
  const first = await ending(run());
  assert.match(textOf(asked[0]), /answered holds/);
  assert.match(textOf(asked[1]), /\[check\] fail/);
  console.log('✓ It was given the card, and its false "done" was sent back.');

  assert.deepEqual([first.code, first.permission, existsSync(pids)], [1, 'execute', false]);
  const [receipt] = /(?<=approve or deny )\S+(?=\.$)/.exec(first.reason);
  assert.equal((await site.start(['commitments', 'approve', receipt]).ended).code, 0);
  const second = run();
  const one = await commandStarted(second, 0);
  console.log('✓ Its command was held, and ran once it was approved.');

  process.kill(one[0], 'SIGKILL');
  await allGone(one);
  const again = await ending(second);
  assert.match(second.output(), /was killed by SIGKILL/);
  assert.deepEqual([again.code, again.permission], [1, 'execute']);
  console.log('✓ Killed, it left no process, was started again, and had to ask again.');

  const third = run('--allow', 'execute');
  const two = await commandStarted(third, 1);
  await third.kill('SIGKILL');
  await allGone(two);
  console.log('✓ A killed host left no process.');

  const last = await ending(run('--allow', 'edit'));
  assert.deepEqual([last.code, last.status], [0, 'verified']);
  assert(
    asked.at(-1).messages.some(({ role, text }) => role === 'assistant' && text === FALSE_DONE),
  );
  assert.match(textOf(server.requests.verifier[0]), /<diff>.*\+42/s);
  console.log(
    `✓ Verified from the diff, in the session that it began in, at attempt ${last.attempts}.`,
  );
} finally {
  await site.close();
  await Promise.all([server.close(), itsServer.close()]);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
