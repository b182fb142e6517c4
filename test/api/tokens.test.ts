import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { operations } from '../../host/operations/index.ts';
import { call, scripted } from '../support/script.ts';
import { folder, once, refundTool, refusal, send, served, until, WAIT } from './served.ts';

const routes = Object.values(operations);
const TOKEN_ROUTES = [
  { method: 'GET', path: '/api/tokens' },
  { method: 'POST', path: '/api/tokens' },
  { method: 'DELETE', path: '/api/tokens/{name}' },
];
const fill = (path, fields = {}) =>
  path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(fields[name] ?? 'default'));
const visit = (caller, { method, path }, fields?) =>
  caller[method.toLowerCase()](fill(path, fields));

/** `default` waits on a signal. `hidden` has a refund held for `dana` or the operator to approve. */
async function twoAgents() {
  const { tool, runs } = refundTool();
  const api = await served({
    script: { agent: once(WAIT) },
    agents: [
      { id: 'default', approval: { approvers: ['dana'] } },
      {
        id: 'hidden',
        tools: [tool],
        approval: { approvers: ['dana', 'operator'] },
        model: scripted({ agent: once(call('refund', { order: 'A1' })) }),
      },
    ],
  });
  const own = await api.commitment('waiting');
  const other = await api.commitment('waiting', 'hidden');
  return { api, runs, own, other, receipt: other.receipts[0].id };
}

describe('any token', () => {
  test('every route refuses a request without a valid one', async () => {
    const api = await served();
    const others = [
      '/api/commitments/health',
      '/api/events',
      '/api/openapi.json',
      '/metrics',
      '/api/nothing',
    ];
    for (const { method, path } of [
      ...routes,
      ...TOKEN_ROUTES,
      ...others.map((path) => ({ method: 'GET', path })),
    ]) {
      for (const headers of [
        {},
        { authorization: `Bearer ${api.token}x` },
        { authorization: api.token },
      ]) {
        expect(await send(api.api.url, method, fill(path), { headers })).toMatchObject({
          ...refusal(401, 'unauthorized'),
          headers: { 'www-authenticate': 'Bearer' },
        });
      }
    }
    expect(
      (await api.get('/metrics', undefined, { authorization: `bearer ${api.token}` })).status,
    ).toBe(200);
  });

  test('a made token is stored hashed, outlives a restart, and stays revoked', async () => {
    const first = await served();
    const { token } = await first.named({ name: 'monitor', readOnly: true });
    const file = join(first.data, 'tokens.json');
    expect(readFileSync(file, 'utf8')).not.toContain(token);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    await first.stop();

    const second = await served({ data: first.data });
    expect((await second.get('/api/tokens')).body).toEqual({
      items: [{ name: 'monitor', readOnly: true, agent: null, createdAt: expect.any(String) }],
      next: null,
    });
    expect((await second.as(token).get('/api/agents')).status).toBe(200);
    await second.delete('/api/tokens/monitor');
    expect((await second.as(token).get('/api/agents')).status).toBe(401);
    await second.stop();

    expect((await (await served({ data: first.data })).as(token).get('/api/agents')).status).toBe(
      401,
    );
  });

  test('a configured token has its rights, and cannot be revoked or shadowed', async () => {
    const api = await served({
      tokens: [{ name: 'ci', token: 'secret', readOnly: true, agent: 'default' }],
    });
    expect((await api.as('secret').get('/api/agents/default/pins')).status).toBe(200);
    expect((await api.as('secret').get('/api/agents/other/pins')).status).toBe(403);
    expect((await api.as('secret').say()).status).toBe(403);

    expect(await api.delete('/api/tokens/ci')).toMatchObject(
      refusal(409, 'not_allowed', /configuration/),
    );
    expect(await api.post('/api/tokens', { name: 'ci' })).toMatchObject(
      refusal(409, 'not_allowed'),
    );
    expect(await api.post('/api/tokens', { name: 'Operator' })).toMatchObject(
      refusal(400, 'invalid_input', /^name: /),
    );
    expect(await api.post('/api/tokens', { name: 'a', agent: 'typo' })).toMatchObject(
      refusal(404, 'not_found', /^agent: /),
    );
  });

  test('a damaged token file stops the start and is left as it is', async () => {
    const data = folder();
    writeFileSync(join(data, 'tokens.json'), '[{');
    await expect(served({ data })).rejects.toMatchObject({ code: 'data_damaged' });
    expect(readFileSync(join(data, 'tokens.json'), 'utf8')).toBe('[{');
  });
});

test('a read-only token reads every agent and changes nothing', async () => {
  const { api, other, receipt } = await twoAgents();
  const reader = await api.named({ name: 'dana', readOnly: true });
  const before = await api.host.latestCursor({});

  for (const route of routes.filter(({ method }) => method !== 'GET')) {
    expect(await visit(reader, route, { id: other.id, receipt })).toMatchObject(
      refusal(403, 'forbidden', /read-only/),
    );
  }
  expect((await reader.get(`/api/commitments/${other.id}`)).body).toEqual(other);
  expect(await api.host.latestCursor({})).toEqual(before);
});

describe('a single-agent token', () => {
  test("another agent's work gets the same answer as work that does not exist", async () => {
    const { api, other, receipt } = await twoAgents();
    const caller = await api.named({ name: 'dana', agent: 'default' });

    for (const route of routes.filter(({ path }) => /\{(agent|id|receipt)\}/.test(path))) {
      const real = await visit(caller, route, { agent: 'hidden', id: other.id, receipt });
      const unreal = await visit(caller, route, { agent: 'nobody', id: 'c_none', receipt: 'none' });
      expect(real.status).toBe(route.path.includes('{agent}') ? 403 : 404);
      expect([real.status, real.body]).toEqual([unreal.status, unreal.body]);
    }
    for (const path of ['/api/events', '/api/events/log']) {
      expect((await caller.get(`${path}?agent=hidden`)).status).toBe(403);
    }
  });

  test.each(['amend', 'waive'])('it may not %s a criterion of its own agent', async (action) => {
    const { api, own } = await twoAgents();
    const caller = await api.named({ name: 'dana', agent: 'default' });
    const body = { version: own.version, criterion: 'a', reason: 'To get on' };

    expect(await caller.post(`/api/commitments/${own.id}/${action}`, body)).toMatchObject(
      refusal(403, 'forbidden', /operator's token/),
    );
  });

  test('lists, events, health and metrics show its own agent alone', async () => {
    const { api } = await twoAgents();
    await api.host.createAgent({ id: 'copy', like: 'hidden' });
    await api.say({}, 'copy');
    const caller = await api.named({ name: 'app', agent: 'copy' });

    for (const path of [
      '/api/agents',
      '/api/agents/copy',
      '/api/events/log?limit=500',
      '/api/commitments/health',
      '/metrics',
    ]) {
      expect(JSON.stringify((await api.get(path)).body)).toContain('hidden');
      const seen = JSON.stringify((await caller.get(path)).body);
      expect(seen).toContain('copy');
      expect(seen).not.toMatch(/hidden|default|unanswered/);
    }
  });

  test('the refusal for its own missing agent does not name the others', async () => {
    const api = await served({ tokens: [{ name: 'old', token: 'secret', agent: 'gone' }] });
    for (const path of ['/api/agents', '/api/agents/gone/pins', '/api/events']) {
      expect(await api.as('secret').get(path)).toMatchObject(
        refusal(404, 'not_found', /^(?!.*default)/),
      );
    }
  });

  test("it cannot approve another agent's call by a command to its own", async () => {
    const { api, receipt } = await twoAgents();
    const caller = await api.named({ name: 'dana', agent: 'default' });
    expect((await caller.say({ from: 'dana', text: `/approve ${receipt}` })).status).toBe(202);
    expect((await api.host.getReceipt({ receipt })).status).toBe('held');
  });
});

describe('a named token that may write', () => {
  test('it decides under its own name and no other', async () => {
    const { api, own } = await twoAgents();
    const caller = await api.named({ name: 'app', agent: 'default' });
    const cancel = (fields) =>
      caller.post(`/api/commitments/${own.id}/cancel`, {
        version: own.version,
        reason: 'No',
        ...fields,
      });

    expect(await cancel({ by: 'operator' })).toMatchObject(refusal(403, 'forbidden', /^by: /));
    expect((await cancel({})).body.history.at(-1)).toMatchObject({
      status: 'cancelled',
      by: 'app',
    });
  });

  test('it approves only if its own name is an approver', async () => {
    const { api, runs, receipt } = await twoAgents();
    const app = await api.named({ name: 'app', agent: 'hidden' });
    const approve = fill(operations.approveCall.path, { receipt });

    expect(await app.post(approve, { reason: 'Fine' })).toMatchObject(
      refusal(403, 'forbidden', /not an approver/),
    );
    expect(await app.post(approve, { reason: 'Fine', by: 'dana' })).toMatchObject(
      refusal(403, 'forbidden', /^by: /),
    );
    for (const text of [
      `/approve ${receipt}`,
      `\n /APPROVE\t${receipt}`,
      `/deny ${receipt}`,
      '/confirm',
    ]) {
      expect(await app.say({ from: 'dana', text }, 'hidden')).toMatchObject(
        refusal(403, 'forbidden', /^from: /),
      );
    }
    expect((await api.host.getReceipt({ receipt })).status).toBe('held');

    const dana = await api.named({ name: 'dana', agent: 'hidden' });
    expect((await dana.post(approve, { reason: 'Fine' })).status).toBe(200);
    await until(() => expect(runs).toEqual([{ order: 'A1' }]));
    expect((await api.host.getReceipt({ receipt })).decidedBy).toBe('dana');
  });

  test("the host, agents' settings, tokens, connectors and command checks are the operator's", async () => {
    const api = await served();
    const caller = await api.named({ name: 'app' });
    const { createAgent, updateAgent, stopHost, resumeHost, backup } = operations;
    const refused = refusal(403, 'forbidden', /operator's token/);
    for (const route of [createAgent, updateAgent, stopHost, resumeHost, backup, ...TOKEN_ROUTES]) {
      expect(await visit(caller, route)).toMatchObject(refused);
    }

    const check = { command: 'true' };
    expect(await caller.say({ commit: { checks: [check] } })).toMatchObject(refused);
    expect(
      await caller.say({ card: { criteria: [{ id: 'a', text: 'Passes', check }] } }),
    ).toMatchObject(refused);
    expect(await caller.say({ connector: 'chat' })).toMatchObject(refused);
    expect((await caller.say({ commit: { key: 'job' } })).status).toBe(202);
  });
});
