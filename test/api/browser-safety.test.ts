import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPass, issuePass } from '../../host/control/pass.ts';
import { originProblem } from '../../src/api/origins.ts';
import { DAY } from '../support/rig.ts';
import { folder, refusal, send, served } from './served.ts';

const passIn = ({ api }) => api.signInUrl.split('#token=')[1];

test('the sign-in link has the rights of the operator but not the token, and outlives a restart', async () => {
  const first = await served();
  expect(first.api.signInUrl).not.toContain(first.token);
  await first.stop();

  const second = await served({ data: first.data });
  expect((await second.as(passIn(first)).get('/api/caller')).body.isOperator).toBe(true);
  const other = await served();
  expect(await other.as(passIn(first)).get('/api/caller')).toMatchObject(
    refusal(401, 'unauthorized'),
  );
});

test('a pass lasts a day, and no change to it is accepted', () => {
  const pass = issuePass('secret', 0);
  expect([isPass('secret', pass, DAY - 1), isPass('secret', pass, DAY)]).toEqual([true, false]);

  const changes = fc.tuple(
    fc.nat(pass.length),
    fc.nat(2),
    fc.oneof(fc.string(), fc.nat().map(String)),
  );
  fc.assert(
    fc.property(changes, ([at, cut, text]) => {
      const changed = pass.slice(0, at) + text + pass.slice(at + cut);
      expect(isPass('secret', changed, 0)).toBe(changed === pass);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("another site's name or origin is refused even with a token, and nothing changes", async () => {
  const api = await served();
  const { port } = new URL(api.api.url);
  const stop = (headers) => api.post('/api/host/stop', { reason: 'Test' }, headers);

  expect(await stop({ host: `other.example:${port}` })).toMatchObject(
    refusal(403, 'forbidden', /^Host: .*origins/),
  );
  expect(await api.get('/', undefined, { host: 'localhost.other.example' })).toMatchObject({
    status: 403,
  });
  for (const origin of ['https://other.example', 'null', 'http://127.0.0.1:1'])
    expect(await stop({ origin })).toMatchObject(refusal(403, 'forbidden', /^Origin: .*origins/));
  expect((await api.host.getAgent({ agent: 'default' })).state).toBe('serving');

  const own = { host: `LocalHost:${port}`, origin: `http://localhost:${port}` };
  expect((await stop(own)).status).toBe(200);
});

test('a configured origin is let in, whether or not its proxy rewrites Host', async () => {
  const api = await served({ origins: ['https://Agents.example/'] });
  const origin = 'https://agents.example';
  for (const headers of [{ origin }, { origin, host: 'agents.example' }])
    expect((await api.get('/api/caller', undefined, headers)).status).toBe(200);
  await expect(served({ origins: ['agents.example'] })).rejects.toThrow(
    /origins.*must be an address/,
  );
});

test('on a network, a program may call by any name and a page may not', () => {
  const reach = { hostname: '0.0.0.0', origins: [] };
  const host = 'pinhold:7465';
  expect(originProblem(reach, { host, origin: undefined, hasToken: true })).toBeUndefined();
  expect(originProblem(reach, { host, origin: undefined, hasToken: false })).toMatch(/^Host/);
  expect(originProblem(reach, { host, origin: `http://${host}`, hasToken: true })).toMatch(/^Host/);
});

test('the page comes with a policy that allows only its own files, and no other file is served', async () => {
  const dashboard = folder();
  const api = await served({ dashboard });
  const get = (path) => send(api.api.url, 'GET', path);
  expect(await get('/')).toMatchObject(refusal(404, 'not_found', /npm run build/));

  mkdirSync(join(dashboard, 'assets'));
  for (const name of ['index.html', 'private.js', 'assets/app.js'])
    writeFileSync(join(dashboard, name), name);

  const { headers } = await get('/');
  expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|data:/);
  expect(headers['x-content-type-options']).toBe('nosniff');
  expect((await get('/assets/app.js')).body).toBe('assets/app.js');
  for (const path of ['/private.js', '/assets/../private.js', '/assets/..%2Fprivate.js'])
    expect((await get(path)).status).toBe(404);
});
