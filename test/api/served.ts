import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../host/adapters/tools/port.ts';
import { serveApi } from '../../src/api/serve.ts';
import { openHost } from '../../src/library/create-host.ts';
import { call, say, scripted } from '../support/script.ts';

export const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

export function folder() {
  const path = mkdtempSync(join(tmpdir(), 'pinhold-api-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Sends the path as it is written. A body is an object, raw bytes or text, or a list of chunks. */
export function send(url, method, path, { body, headers = {} } = {}) {
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, path, headers, agent: false }, async (response) => {
      const raw = await text(response);
      const isJson = response.headers['content-type']?.startsWith('application/json');
      resolve({
        status: response.statusCode,
        headers: response.headers,
        body: isJson ? JSON.parse(raw) : raw,
      });
    }).on('error', reject);

    if (Array.isArray(body)) {
      for (const chunk of body) outgoing.write(chunk);
      outgoing.end();
    } else {
      outgoing.end(
        typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
      );
    }
  });
}

export const refusal = (status, code, message = /./) => ({
  status,
  body: { error: { code, message: expect.stringMatching(message) } },
});

export const CARD = { criteria: [{ id: 'a', text: 'It is done' }] };

/** An agent that makes `reply` in each turn, and ends the turn once it has the result. */
export const once = (reply) => (request) =>
  request.messages.at(-1).role === 'tool' ? say('That is all for now.') : reply;

export const WAIT = call('wait_on', { key: 'job', reason: 'external', signal: 'go' });

export function refundTool() {
  const runs = [];
  const tool = defineTool({
    name: 'refund',
    description: 'Refunds an order',
    effect: 'write',
    needsApproval: true,
    input: z.object({ order: z.string() }),
    run: (args) => runs.push(args),
  });
  return { tool, runs };
}

/** A real host on a data folder and a loopback port. */
export async function served({
  script,
  model = scripted(script),
  agents,
  connectors,
  data = folder(),
  ports = {},
  ...options
} = {}) {
  const { host } = await openHost({ data, model, agents, connectors }, ports);
  onTestFinished(() => host.close());
  const api = await serveApi(host, { data, port: 0, ...options });
  onTestFinished(() => api.close());

  let sent = 0;
  const as = (token) => {
    const authorization = `Bearer ${token}`;
    const ask =
      (method) =>
      (path, body?, headers = {}) =>
        send(api.url, method, path, { body, headers: { authorization, ...headers } });
    const say = (fields = {}, agent = 'default') =>
      ask('POST')(`/api/agents/${agent}/messages`, {
        id: `m${++sent}`,
        conversation: 'main',
        from: 'ann',
        text: 'Hello',
        ...fields,
      });
    return {
      token,
      get: ask('GET'),
      post: ask('POST'),
      patch: ask('PATCH'),
      delete: ask('DELETE'),
      say,
    };
  };
  const operator = as(api.token);

  return {
    ...operator,
    host,
    api,
    data,
    model,
    as,
    named: async (rights) => as((await operator.post('/api/tokens', rights)).body.token),
    /** Gives the agent a commitment, and its detail once it has come to rest in `status`. */
    async commitment(status, agent = 'default') {
      const conversation = `work${++sent}`;
      await operator.say({ conversation, card: CARD, commit: { key: 'job' } }, agent);
      return until(async () => {
        const { items } = await host.listCommitments({ agent });
        const { id } = items.find((item) => item.conversation === conversation);
        const detail = await host.getCommitment({ id });
        expect(detail).toMatchObject({ status, allowance: { reservedCalls: 0 } });
        return detail;
      });
    },
    async stop() {
      await api.close();
      await host.close();
    },
  };
}
