import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PinholdError } from '../../host/kernel/errors.ts';
import { connect } from '../../src/api/client.ts';
import { serveApi } from '../../src/api/serve.ts';
import { folder, refusal, send, served } from './served.ts';

const modeOf = (file) => statSync(file).mode & 0o777;
const MESSAGE = { id: 'm', conversation: 'main', from: 'ann', text: 'Hello' };

beforeEach(() => void vi.stubEnv('PINHOLD_TOKEN', ''));
afterEach(() => void vi.unstubAllEnvs());

describe('serving', () => {
  test('the first start makes a private token, which later starts keep', async () => {
    const first = await served();
    expect(first.api.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(readFileSync(first.api.tokenFile, 'utf8').trim()).toBe(first.token);
    expect(modeOf(first.api.tokenFile)).toBe(0o600);
    await first.stop();

    expect((await served({ data: first.data })).token).toBe(first.token);
  });

  test('a token from the environment is used and written nowhere, and an option outranks it', async () => {
    vi.stubEnv('PINHOLD_TOKEN', 'from-the-environment\n');
    const api = await served();
    expect(api.api).toMatchObject({ token: 'from-the-environment', tokenFile: undefined });
    expect((await api.say()).status).toBe(202);
    for (const name of readdirSync(api.data)) {
      expect(readFileSync(join(api.data, name), 'latin1')).not.toContain(api.token);
    }

    const other = await served({ token: 'from-an-option' });
    expect((await other.as('from-the-environment').say()).status).toBe(401);
    expect((await other.as('from-an-option').say()).status).toBe(202);
  });

  test('a busy port and bad options are refused with the fix', async () => {
    const { host, api } = await served();
    const data = folder();
    const refused = (options, message) =>
      expect(serveApi(host, { data, port: 0, ...options })).rejects.toMatchObject({
        code: 'bad_config',
        message: expect.stringMatching(message),
      });

    await refused({ port: Number(new URL(api.url).port) }, /is in use.*--port/);
    await refused({ port: 70_000 }, /^port: /);
    await refused({ token: 'clé' }, /^token: must be printable ASCII/);
    await refused({ token: 'same', tokens: [{ name: 'a', token: 'same' }] }, /^tokens: "a"/);
    expect(existsSync(join(data, 'api.json'))).toBe(false);
  });

  test('closing answers a request in flight and then frees the port', async () => {
    const { api, token } = await served();
    const headers = { authorization: `Bearer ${token}`, expect: '100-continue' };
    const outgoing = request(`${api.url}/api/agents/default/messages`, { method: 'POST', headers });
    await once(outgoing, 'continue');

    const closed = api.close();
    const [response] = await once(outgoing.end(JSON.stringify(MESSAGE)), 'response');
    expect(response.resume().statusCode).toBe(202);
    await closed;
    await expect(send(api.url, 'GET', '/')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  });

  test('an unexpected failure is logged without the token, and answered without its detail', async () => {
    const lines = [];
    const api = await served({
      logger: pino({ level: 'trace' }, { write: (line) => lines.push(line) }),
    });
    vi.spyOn(api.host, 'health').mockRejectedValue(new Error('a broken invariant'));

    expect(await api.get('/api/commitments/health')).toMatchObject(
      refusal(500, 'internal', /^(?!.*invariant)/),
    );
    expect(lines.join()).toContain('a broken invariant');
    expect(lines.join()).not.toContain(api.token);
  });
});

describe('connecting through the data folder', () => {
  test('a client does what the host does, whatever the operator token', async () => {
    vi.stubEnv('PINHOLD_TOKEN', 'known-to-the-host-only');
    const { data, host } = await served({ ports: { bus: null } });
    vi.stubEnv('PINHOLD_TOKEN', '');
    const client = await connect(data);
    expect(modeOf(join(data, 'api.json'))).toBe(0o600);

    for (const conversation of ['..', 'a/b %2F ü']) {
      const where = { agent: 'default', conversation };
      await client.sendMessage({ ...MESSAGE, ...where });
      expect(await client.listMessages({ ...where, limit: 1, after: undefined })).toEqual(
        await host.listMessages({ ...where, limit: 1 }),
      );
    }
    expect(await client.health()).toEqual(await host.health());
  });

  test("a refusal is a PinholdError with the host's code and message", async () => {
    const { data, host, api } = await served();
    const client = await connect(data);
    const { code, message } = await host.getCommitment({ id: 'c_none' }).catch((error) => error);
    const error = await client.getCommitment({ id: 'c_none' }).catch((error) => error);
    expect(error).toBeInstanceOf(PinholdError);
    expect(error).toMatchObject({ code, message });

    await expect(client.getCommitment({ id: '' })).rejects.toMatchObject({ code: 'invalid_input' });
    await expect(client.getCommitment({ id: 'health' })).rejects.toMatchObject({
      code: 'not_found',
    });
    await api.close();
    await expect(client.health()).rejects.toMatchObject({ code: 'host_closed' });
  });

  test('there is no client for a folder that is missing, closed or has a damaged file', async () => {
    const { data, api } = await served();
    await api.close();
    expect(existsSync(join(data, 'api.json'))).toBe(false);
    expect(await connect(data)).toBeUndefined();
    expect(await connect(join(data, 'missing'))).toBeUndefined();

    writeFileSync(join(data, 'api.json'), '{"url":');
    expect(await connect(data)).toBeUndefined();
  });

  test('another program on a stale port is never sent the key', async () => {
    const heard = [];
    const stranger = createServer((incoming, response) => {
      heard.push(JSON.stringify([incoming.url, incoming.headers]));
      response.end('{"proof":"trust me"}');
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void stranger.close());
    await once(stranger, 'listening');

    const data = folder();
    const url = `http://127.0.0.1:${stranger.address().port}`;
    const leave = (pid) =>
      writeFileSync(join(data, 'api.json'), JSON.stringify({ url, pid, key: 'the-key' }));

    leave(spawnSync(process.execPath, ['-e', '']).pid);
    expect(await connect(data)).toBeUndefined();
    expect(heard).toEqual([]);

    // The dead host's process id has been given to another process.
    leave(process.pid);
    expect(await connect(data)).toBeUndefined();
    expect(heard).toEqual([expect.not.stringContaining('the-key')]);
  });
});
