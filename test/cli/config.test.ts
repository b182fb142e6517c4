// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are references in config files

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { redactor } from '../../src/cli/shared/logger.ts';
import { definitionsOf } from '../../src/config/models.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { STARTER } from '../../src/config/starter.ts';
import { tempFolder } from '../host/fixtures.ts';
import { modelServer } from '../support/model-server.ts';

async function load(files, { flags = {}, env = {}, purpose = 'host' } = {}) {
  const cwd = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return { cwd, ...(await loadSetup(flags, purpose, { cwd, env })) };
}

const YAML = 'port: 81\nagents:\n  - id: a\n    persona: |\n      Café\n      crème\n';

test.each([
  ['a BOM and CRLF', `\uFEFF${YAML.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\uFEFF${YAML}`, 'utf16le')],
  ['big-endian UTF-16 with no mark', Buffer.from(YAML, 'utf16le').swap16()],
])('a file saved with %s reads the same', async (_, content) => {
  expect(await load({ 'pinhold.yaml': content })).toMatchObject({
    port: 81,
    agents: [{ persona: 'Café\ncrème\n' }],
  });
});

test.each([
  [
    'agents:\n  - id: a\n    alowance: {}',
    ':3: agents[0].alowance: is not a setting here. Did you mean "allowance"?',
  ],
  [
    'model: { name: "openai:x", api_key: k }',
    'model.api_key: is not a setting here. Did you mean "apiKey"?',
  ],
  ['agents: [{ id: a, workspace: { root: ., comands: {} } }]', 'Did you mean "commands"?'],
  ['\nport: 70000', ':2: port: must be at most 65535.'],
  ['```yaml\nport: 1\n```', ':1: This is a Markdown fence.'],
  ['port: 1\nport: 2', ':2: Map keys must be unique'],
  ['agents: [{ id: a }, { id: a }]', 'agents[1].id: is used twice.'],
  ['agents: [{ id: a, tools: [search] }]', 'agents[0].tools: are code.'],
  ['token: ${NOT_SET}', ':1: token: needs the environment variable NOT_SET.'],
])('%j is refused with the place and the fix', async (content, message) => {
  await expect(load({ 'pinhold.yaml': content })).rejects.toThrow(message);
});

test('two config files in one folder are not chosen between', async () => {
  await expect(load({ 'pinhold.yaml': '', 'pinhold.json': '{}' })).rejects.toThrow('Keep one');
});

test('paths are relative to the file, and flags override it', async () => {
  const config = { data: 'records', port: 81, agents: [{ id: 'a', workspace: '../site' }] };
  const setup = await load(
    { 'etc/host.json': JSON.stringify(config) },
    { flags: { config: 'etc/host.json', port: '82' } },
  );
  expect(setup).toMatchObject({
    data: join(setup.cwd, 'etc/records'),
    port: 82,
    agents: [{ workspace: { root: join(setup.cwd, 'site') } }],
  });
  expect(setup.secrets).toContain(join(setup.cwd, 'etc/host.json'));
});

test("so are the paths in the bus's, a workspace's and a server's settings", async () => {
  const nats = { url: 'file:url', credentialsFile: 'login', tls: { caFile: 'ca' } };
  const workspace = { perCommitment: true, template: 'site', allow: { read: ['r'], write: ['w'] } };
  const mcp = { here: { command: 'x' }, there: { command: 'x', cwd: 'tools' } };
  const cluster = { url: 'postgres://db/pinhold', workspaces: 'trees' };
  const setup = await load(
    { 'etc/host.json': JSON.stringify({ nats, cluster, agents: [{ id: 'a', workspace, mcp }] }) },
    { flags: { config: 'etc/host.json' } },
  );
  const at = (path) => join(setup.cwd, 'etc', path);
  expect(setup).toMatchObject({
    nats: { url: `file:${at('url')}`, credentialsFile: at('login'), tls: { caFile: at('ca') } },
    cluster: { workspaces: at('trees') },
    agents: [
      {
        workspace: { template: at('site'), allow: { read: [at('r')], write: [at('w')] } },
        mcp: { here: { cwd: at('.') }, there: { cwd: at('tools') } },
      },
    ],
  });
});

test('references come from the environment, then .env, then their default', async () => {
  const files = {
    'pinhold.yaml':
      'agents:\n  - id: a\n    persona: ${A} ${B} ${C:-c} $${D}\n    deadlineDays: ${DAYS}',
    '.env': 'A=hidden\nB=b\nDAYS=3\n',
  };
  expect(await load(files, { env: { A: 'a' } })).toMatchObject({
    agents: [{ persona: 'a b c ${D}', deadlineDays: 3 }],
  });
});

test('switches and keywords are read in any spelling, and text stays as it is', async () => {
  const agent = '{ id: a, persona: Off, commitments: Off, retraction: "${R}", capture: Shadow }';
  const files = { 'pinhold.yaml': `agents: [${agent}]` };
  expect(await load(files, { env: { R: 'true' } })).toMatchObject({
    agents: [{ persona: 'Off', commitments: false, retraction: true, capture: 'shadow' }],
  });
});

test('a number from a variable is read inside a setting that has several forms', async () => {
  const files = {
    'pinhold.yaml': 'agents: [{ id: a, checks: [{ command: "${T}", timeoutSeconds: "${T}" }] }]',
  };
  expect(await load(files, { env: { T: '30' } })).toMatchObject({
    agents: [{ checks: [{ command: '30', timeoutSeconds: 30 }] }],
  });
});

test.each(['file:bus.url', '{ url: "file:bus.url" }'])(
  'nats: %s is found beside the config',
  async (nats) => {
    const setup = await load(
      { 'etc/host.yaml': `nats: ${nats}` },
      { flags: { config: 'etc/host.yaml' } },
    );
    expect(setup.nats.url ?? setup.nats).toBe(`file:${join(setup.cwd, 'etc/bus.url')}`);
  },
);

test("operating on the records needs none of the model's variables", async () => {
  const files = { 'pinhold.yaml': 'port: 81\nmodel:\n  name: openai:x\n  apiKey: ${NOT_SET}' };
  expect(await load(files, { purpose: 'records' })).toMatchObject({ port: 81 });
});

test('the starter is valid with every setting in it uncommented', async () => {
  const all = STARTER.replace(/^( *)# (?=[a-z][A-Za-z]+:| {2})/gm, '$1');
  expect(await load({ 'pinhold.yaml': all })).toMatchObject({
    model: { apiKey: 'none' },
    agents: [{ daily: { cost: 20 }, protect: ['test/**'], voice: 'plain', holdReplies: true }],
  });
});

test("a role's model borrows the main one's address and key only from the same provider", async () => {
  const server = await modelServer();
  const model = { name: 'openai-compatible:main', url: server.url, apiKey: 'local-key' };
  const withVerifier = async (verifierModel) => {
    const setup = await load(
      { 'pinhold.json': JSON.stringify({ model }) },
      { flags: { verifierModel } },
    );
    return definitionsOf(setup, () => {})[0].models.verifier;
  };

  const verifier = await withVerifier('openai-compatible:judge');
  const messages = [{ role: 'user', text: 'Hello' }];
  await verifier(
    { role: 'verifier', system: 'Judge', messages, tools: [], maxOutputTokens: 300 },
    { signal: new AbortController().signal, onText() {} },
  );
  expect(server.log).toMatchObject([
    { body: { model: 'judge' }, headers: { authorization: 'Bearer local-key' } },
  ]);
  await expect(withVerifier('anthropic:judge')).rejects.toThrow('ANTHROPIC_API_KEY');
});

test('keys and passwords are taken out of a log line wherever they appear', () => {
  const redact = redactor({ env: { OPENAI_API_KEY: 'sk-123456789' }, token: 'operator-secret' });
  expect(redact('bad key sk-123456789, operator-secret at nats://ann:pw@bus:4222')).toBe(
    'bad key [redacted], [redacted] at nats://[redacted]@bus:4222',
  );
});
