import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { redactor } from '../../src/cli/shared/logger.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { connectorsOf, namesOnly, sendingOnly } from '../../src/connectors/config.ts';

const ENV = {
  SLACK_BOT_TOKEN: 'xoxb-1',
  SLACK_APP_TOKEN: 'xapp-1',
  TELEGRAM_BOT_TOKEN: '1:a',
  TWILIO_ACCOUNT_SID: 'AC1',
  TWILIO_AUTH_TOKEN: 'a',
  TWILIO_PHONE_NUMBER: '+15555550199',
  PEOPLE: '1, 2',
};
const reference = (name) => `"$\{${name}}"`;

async function setupWith(entry, { env = ENV, purpose = 'host' } = {}) {
  const cwd = await mkdtemp(join(tmpdir(), 'pinhold-test-connectors-'));
  onTestFinished(() => rm(cwd, { recursive: true }));
  await writeFile(join(cwd, 'pinhold.yaml'), `connectors:\n  - ${entry}\n`);
  return loadSetup({}, purpose, { cwd, env });
}

async function connectorsWith(entry, options) {
  const { connectors, env } = await setupWith(entry, options);
  return connectorsOf(connectors, env);
}

test.each([
  ['{type: Slack, allow: [u012ab3cd, "slack:T1:U2"]}', ['slack:*:U012AB3CD', 'slack:T1:U2']],
  ['{type: slack, allow: "*"}', ['*']],
  ['{type: slack}', undefined],
  ['{type: telegram, allow: [42, "telegram:43"]}', ['telegram:42', 'telegram:43']],
  [`{type: telegram, allow: ${reference('PEOPLE')}}`, ['telegram:1', 'telegram:2']],
  [
    '{type: sms, webhookUrl: "https://127.0.0.1/", allow: [+15555550100, "+1 (555) 555-0101"]}',
    ['sms:+15555550100', 'sms:+15555550101'],
  ],
])('%s takes its secrets from the environment, and allows %j', async (entry, allow) => {
  expect((await connectorsWith(entry))[0].allow).toEqual(allow);
});

test.each([
  ['{type: discord}', 'connectors[0].type: must be slack, telegram or sms'],
  ['slack', 'must be a group with a type'],
  ['{type: slack, alow: []}', 'Did you mean "allow"'],
  ['{type: slack, allow: ["@ursula"]}', 'must be a member id'],
  ['{type: telegram, allow: ["@ann"]}', "must be a user's number"],
  ['{type: sms, number: "0555 0100"}', 'with its country code'],
])('%s is refused with the fix', async (entry, words) => {
  await expect(connectorsWith(entry)).rejects.toThrow(words);
});

test.each([
  ['{type: telegram}', {}, 'Set TELEGRAM_BOT_TOKEN'],
  ['{type: slack}', { SLACK_BOT_TOKEN: 'xoxb-1' }, 'SLACK_APP_TOKEN for socket mode'],
])('%s without its secret names the variable', async (entry, env, words) => {
  await expect(connectorsWith(entry, { env })).rejects.toThrow(words);
});

test('operating a stopped folder needs the names of the connectors and none of their secrets', async () => {
  const entry = `{type: slack, name: work, botToken: ${reference('UNSET')}}`;
  const { connectors } = await setupWith(entry, { env: {}, purpose: 'records' });
  expect(namesOnly(connectors)).toMatchObject([{ name: 'work' }]);
});

test('a command other than serve can send, and does not listen', async () => {
  const [connector] = sendingOnly(await connectorsWith('{type: slack}'));
  expect(Object.keys(connector)).toEqual(['name', 'split', 'send', 'lookup']);
});

test('a secret that is written in the config stays out of the log', async () => {
  const redact = redactor(await setupWith('{type: telegram, botToken: "7000:written-here"}'));
  expect(redact('/bot7000:written-here/getMe')).toBe('/bot[redacted]/getMe');
});
