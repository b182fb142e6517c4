// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are references in config files
/** Tokens, health and metrics, over HTTP, with hosts on a record in memory. */

import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clusterSchema } from '../../host/control/cluster/options.ts';
import { serveApi } from '../../src/api/serve.ts';
import { concealPassword } from '../../src/cli/shared/conceal.ts';
import { prepareHosting } from '../../src/cli/shared/hosting.ts';
import { redactor } from '../../src/cli/shared/logger.ts';
import { withRecords } from '../../src/cli/shared/records.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { createHost } from '../../src/index.ts';
import { membershipOf } from '../../src/library/host/membership.ts';
import { nextTurn } from '../../src/sim/world/clock.ts';
import { folder, refusal, send } from '../api/served.ts';
import { gate, say } from '../support/script.ts';
import { clusterRig, LEASE, refusing } from './rig.ts';

const HEALTH = '/api/commitments/health';
const AGENTS = ['a', 'b', 'c', 'd', 'e', 'f'].map((id) => ({ id }));
const codes = (findings) => findings.map(({ code }) => code);

/** Lets the hosts work, but no time pass, until the promise has settled. */
async function now(rig, promise) {
  let isOver = false;
  void Promise.allSettled([promise]).then(() => {
    isOver = true;
  });
  while (!isOver) await rig.settle().then(nextTurn);
  return promise;
}

async function serve(rig, own = {}, options = {}) {
  const data = folder();
  const node = await rig.start({ data, ...own });
  const api = await now(rig, serveApi(node.host, { data, port: 0, ...options }));
  onTestFinished(() => api.close());
  await rig.advance(LEASE);
  const ask = (method, path, body?, token = api.token) => {
    const headers = {
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    };
    return now(rig, send(api.url, method, path, { body, headers }));
  };
  const get = (path, token?) => ask('GET', path, undefined, token);
  return Object.assign(node, { api, data, ask, get });
}

test('tokens and the sign-in hold on every host, also for an agent that was made at run time', async () => {
  const rig = clusterRig();
  const [one, two] = [await serve(rig), await serve(rig)];
  expect(two.api.token).toBe(one.api.token);
  expect(readFileSync(two.api.tokenFile, 'utf8').trim()).toBe(one.api.token);
  const [, pass] = one.api.signInUrl.split('#token=');
  expect((await two.get('/api/caller', pass)).body.isOperator).toBe(true);

  await one.ask('POST', '/api/agents', { id: 'made' });
  await one.ask('POST', '/api/agents', { id: 'far', settings: { outside: {} } });
  const make = (node, name, agent) => node.ask('POST', '/api/tokens', { name, agent });
  expect(await make(two, 'x', 'nobody')).toMatchObject(refusal(404, 'not_found'));
  const racing = await Promise.all([make(one, 'app', 'made'), make(two, 'app', 'made')]);
  expect(racing.map(({ status }) => status).sort()).toEqual([201, 409]);
  const { token } = racing.find(({ status }) => status === 201).body;
  const { token: outside } = (await make(two, 'coder', 'far')).body;

  const mcp = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'read_pins', arguments: {} },
  };
  for (const { ask, get } of [one, two]) {
    expect((await get('/api/agents', token)).body.items).toMatchObject([{ id: 'made' }]);
    expect(await get('/api/agents/default', token)).toMatchObject(refusal(403, 'forbidden'));
    expect(await get('/api/agents/far', outside)).toMatchObject(refusal(403, 'forbidden', /mcp/));
    expect(JSON.stringify((await ask('POST', '/mcp', mcp, outside)).body)).toContain(
      'Nothing is pinned',
    );
  }

  await two.ask('DELETE', '/api/tokens/app');
  expect(await one.get('/api/agents', token)).toMatchObject(refusal(401, 'unauthorized'));
  expect((await one.get('/api/audit?action=token')).body.items).toHaveLength(3);
  expect(existsSync(join(one.data, 'tokens.json'))).toBe(false);
});

test('a host that is cut off for a lease takes no token that may have been revoked', async () => {
  const rig = clusterRig();
  const tokens = [{ name: 'scraper', token: 'from-the-config' }];
  const [one, lost] = [await serve(rig, {}, { tokens }), await serve(rig, {}, { tokens })];
  const make = async (name) => (await one.ask('POST', '/api/tokens', { name })).body.token;
  const [revoked, kept] = [await make('revoked'), await make('kept')];
  const statuses = async () => {
    const asked = [revoked, kept, 'from-the-config', lost.api.token];
    const answers = await Promise.all(asked.map((token) => lost.get('/api/caller', token)));
    return answers.map(({ status }) => status);
  };

  lost.through = refusing;
  await rig.advance(2 * LEASE);
  await one.ask('DELETE', '/api/tokens/revoked');
  expect(await statuses()).toEqual([503, 503, 200, 200]);
  lost.through = (_, run) => run();
  await rig.advance(LEASE);
  expect(await statuses()).toEqual([401, 200, 200, 200]);
});

test("an agent's own token gets metrics while its shard is away", async () => {
  const rig = clusterRig();
  const nodes = [await serve(rig), await serve(rig)];
  const owner = rig.ownerOf('default');
  const other = nodes.find((node) => node !== owner);
  const { token } = (await other.ask('POST', '/api/tokens', { name: 'a', agent: 'default' })).body;
  owner.kill();
  const headers = { authorization: `Bearer ${token}` };
  expect((await send(other.api.url, 'GET', '/metrics', { headers })).status).toBe(200);
});

test('a host that leaves first answers a request that waits for a model', async () => {
  const answering = gate(say('Late.'));
  const rig = clusterRig({ script: { agent: [answering] } });
  const [leaving] = [await serve(rig), await serve(rig)];
  const messages = [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Hi' }] }];
  const answer = send(leaving.api.url, 'POST', '/api/agents/default/chat', {
    body: { id: 'c', messages },
    headers: { authorization: `Bearer ${leaving.api.token}`, 'content-type': 'application/json' },
  });
  while (!rig.model.counts().agent) await rig.settle().then(nextTurn);

  const closed = membershipOf(leaving.host).resign().then(leaving.api.close);
  await rig.advance(2 * LEASE);
  answering.open();
  expect((await now(rig, answer)).body).toContain('Late.');
  await rig.when(closed);
});

test("health shows every host's agents, and metrics count each on one host only", async () => {
  const rig = clusterRig({ agents: AGENTS });
  const nodes = [await serve(rig), await serve(rig)];
  for (const { id } of AGENTS) {
    const message = { id: 'm', conversation: 'main', from: 'ann', text: 'Hi' };
    await nodes[0].ask('POST', `/api/agents/${id}/messages`, message);
  }
  await rig.settle();

  const { status, body } = await nodes[1].get(HEALTH);
  expect([status, body.warnings, body.agents.length]).toEqual([200, [], 6]);
  expect(body.cluster).toMatchObject({ host: nodes[1].cluster.id, shards: 4, unserved: [] });
  expect(body.cluster.hosts.map(({ shards }) => shards.length)).toEqual([2, 2]);

  const scraped = (await Promise.all(nodes.map(({ get }) => get('/metrics'))))
    .map(({ body }) => body)
    .join('\n');
  const values = (name) =>
    [...scraped.matchAll(new RegExp(`^pinhold_${name}(?:\\{.*\\})? (.*)$`, 'gm'))].map((found) =>
      Number(found[1]),
    );
  expect(values('model_calls_total')).toEqual([1, 1, 1, 1, 1, 1]);
  expect(values('open_commitments')).toHaveLength(6);
  expect([values('shards'), values('cluster_hosts'), values('record_lag_seconds')]).toEqual([
    [2, 2],
    [2, 2],
    [0, 0],
  ]);
});

test('only the host that leaves or is cut off says 503, and health waits for no other', async () => {
  const rig = clusterRig({ agents: AGENTS });
  const [steady, lost, leaving] = [await serve(rig), await serve(rig), await serve(rig)];
  const ready = async ({ api }) => {
    const { status, body, headers } = await send(api.url, 'GET', '/ready', {
      headers: { host: 'balancer', connection: 'keep-alive' },
    });
    return [status, ...body.problems, headers.connection];
  };

  lost.kill();
  const during = await rig.when(steady.host.health(), 2_001);
  expect([during.ok, codes(during.warnings)]).toEqual([true, ['shards_silent']]);
  await rig.advance(2 * LEASE);
  const after = await rig.when(steady.host.health(), 1);
  expect([after.ok, codes(after.warnings), after.agents.length]).toEqual([true, ['host_lost'], 6]);

  await rig.when(membershipOf(leaving.host).resign());
  expect(await ready(leaving)).toEqual([503, 'leaving', 'close']);
  expect(await leaving.get(HEALTH)).toMatchObject({
    status: 503,
    body: { problems: [{ code: 'leaving' }] },
  });
  expect((await leaving.get('/api/agents')).body.items).toHaveLength(6);
  expect(await ready(steady)).toEqual([200, 'keep-alive']);

  steady.through = refusing;
  await rig.advance(LEASE / 2);
  expect(await ready(steady)).toEqual([503, 'store_unavailable', 'keep-alive']);
  expect(await steady.get(HEALTH)).toMatchObject({
    status: 503,
    body: { problems: [{ code: 'store_unavailable' }] },
  });
});

test('a shard that is slow to report gives its last report, and is not asked twice at once', async () => {
  const rig = clusterRig({ agents: AGENTS, shards: 1 });
  const { host, cluster } = await rig.start();
  await rig.advance(LEASE);
  const first = await rig.when(host.health(), 1);

  const slow = vi.spyOn(cluster.member.shard(0).served.host, 'health');
  slow.mockReturnValue(new Promise(() => {}));
  for (const _ of [1, 2])
    expect(await rig.when(host.health(), 1_501)).toMatchObject({
      agents: first.agents,
      warnings: [],
    });
  expect([first.agents.length, slow.mock.calls.length]).toEqual([6, 1]);

  await rig.advance(300_000);
  expect(codes((await rig.when(host.health(), 1_501)).warnings)).toEqual(['shards_silent']);
});

test('hosts that differ in an agent or a token say so, and a path or a key is no difference', async () => {
  const lines = [];
  const logger = pino({ level: 'warn' }, { write: (line) => lines.push(JSON.parse(line)) });
  const storage = folder();
  const mounted = () => {
    const path = join(folder(), 'mount');
    symlinkSync(storage, path);
    return path;
  };
  const agent = (id, more = {}) => ({
    id,
    workspace: { root: mounted(), env: { KEY: folder() } },
    model: { name: 'openai:one', apiKey: folder() },
    ...more,
  });
  const rig = clusterRig({ options: { logger } });
  const one = await serve(rig, {
    agents: ['same', 'persona', 'model', 'missing'].map((id) => agent(id)),
  });
  const agents = [
    agent('same'),
    agent('persona', { persona: 'Terse' }),
    agent('model', { model: { name: 'openai:two', apiKey: 'k' } }),
  ];
  await serve(rig, { agents }, { token: 'another' });

  const { ok, warnings } = (await one.get(HEALTH)).body;
  const said = warnings
    .filter(({ code }) => code === 'definitions_differ')
    .map(({ message }) => message);
  expect(ok).toBe(true);
  expect(said.map((text) => /agent "(\w+)"|(tokens)/.exec(text).findLast(Boolean)).sort()).toEqual([
    'missing',
    'model',
    'persona',
    'tokens',
  ]);
  expect(said.join()).toContain('none on "host 2"');
  const logged = lines
    .filter(({ msg }) => msg === 'the hosts differ')
    .map(({ problem }) => problem);
  expect(logged.sort()).toEqual([...said, ...said].sort());
});

test("a single host does not start on a cluster host's folder", async () => {
  const rig = clusterRig();
  const data = folder();
  await rig.when((await rig.start({ data })).host.close());
  await expect(createHost({ data, model: rig.model })).rejects.toThrow(
    /belongs to a host of a cluster/,
  );
  expect(existsSync(join(data, 'pinhold.db'))).toBe(false);
});

test('a command makes no single host of an unused folder where the config names a cluster', async () => {
  const [config, data] = [join(folder(), 'pinhold.yaml'), join(folder(), 'data')];
  writeFileSync(config, 'cluster: ${DATABASE}\n');
  await expect(withRecords({ config, data }, async () => {}, { mayBeFirst: true })).rejects.toThrow(
    /names a cluster/,
  );
  expect(existsSync(data)).toBe(false);
});

test('PGPASSWORD reaches PostgreSQL, and no program that the host starts', async () => {
  const password = 'a/b@c &%2F+é';
  vi.stubEnv('PGPASSWORD', password);
  onTestFinished(() => void vi.unstubAllEnvs());
  const urlFor = async (cluster) =>
    (await loadSetup({ cluster }, 'host', { cwd: folder(), env: process.env })).cluster.url;
  expect(await urlFor('postgres://app:own@db/x')).toBe('postgres://app:own@db/x');

  const url = await urlFor('postgres://app@db/x?application_name=a');
  concealPassword(url);
  expect([process.env.PGPASSWORD, new pg.Client(url).password]).toEqual([undefined, password]);
});

test("the flag replaces the config's URL alone, and a password is neither logged nor misread", async () => {
  const cwd = folder();
  writeFileSync(
    join(cwd, 'pinhold.yaml'),
    'cluster:\n  url: ${DATABASE}\n  name: east\n  leaseSeconds: ${LEASE:-9}\n',
  );
  const load = (flags, env = {}, purpose = 'host') => loadSetup(flags, purpose, { cwd, env });
  const url = 'postgres://app:open%20sesame@db.example.com/pinhold';

  const setup = await load({ cluster: url });
  expect(setup.cluster).toEqual({ url, name: 'east', leaseSeconds: 9 });
  expect((await load({ cluster: url, clusterName: 'west' })).cluster.name).toBe('west');
  expect((await load({ cluster: `${url}?sslkey=db.key` })).secrets).toContain(join(cwd, 'db.key'));
  expect(redactor(setup)(`open sesame at ${url}`)).not.toContain('sesame');
  expect(() => prepareHosting(setup, { port: 0, logLevel: 'error' })).toThrow(
    /only `pinhold serve` joins/,
  );
  expect((await load({ cluster: 'off' })).cluster).toBeUndefined();
  expect((await load({}, {}, 'records')).cluster).toBeUndefined();
  await expect(load({ cluster: 'postgres://app:12/34@db/x' })).rejects.toThrow(
    /^--cluster: is not a valid URL. In a name/,
  );
  await expect(load({ cluster: 'mysql://db' })).rejects.toThrow(
    '--cluster: must begin with postgres://',
  );
  expect(clusterSchema.safeParse('postgresql://app@/pinhold?host=/run/postgresql').success).toBe(
    true,
  );
});
