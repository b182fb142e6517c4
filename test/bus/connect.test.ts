import { execFileSync, spawnSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { nkeys } from '@nats-io/transport-node';
import { describe, expect, test } from 'vitest';
import { natsSettingSchema } from '../../host/adapters/bus/options.ts';
import { hasNats } from '../support/nats.ts';
import { fixtures, until } from './support.ts';

const failureOf = (opening) =>
  opening.then(
    () => expect.unreachable('the bus opened'),
    (error) => error,
  );

describe('the nats setting', () => {
  test.each([
    ['AUTO', 'auto'],
    [' Off ', 'off'],
    ['localhost:4222', 'localhost:4222'],
    ['nats://a, TLS://[::1]:4223', 'nats://a, TLS://[::1]:4223'],
  ])('%j is read as %j', (given, read) => {
    expect(natsSettingSchema.parse(given)).toBe(read);
  });

  test.each([
    ['atuo', /^nats: must be auto, off or a URL/],
    ['http://localhost:4222', /^nats: must be auto, off or a URL/],
    ['nats://ann:12/hunter2@localhost', /percent-encoded/],
    [7, /^nats: must be auto, off, a URL, or settings/],
    [{}, /^nats\.url: is missing/],
    [{ url: 'nats://localhost', prefix: 'a.>' }, /prefix: must be 1 to 64 letters/],
    [{ url: 'nats://localhost', replicas: '3' }, /replicas: /],
    [{ url: 'nats://localhost', pass: 'hunter2' }, /^nats\.pass: is not a setting here/],
    [{ url: 'nats://localhost', user: 'ann' }, /password: give user and password together/],
    [{ url: 'nats://localhost', tls: { certFile: 'a' } }, /tls: give certFile and keyFile/],
    [{ url: 'nats://localhost', tls: { caFile: 'absent' } }, /^nats\.tls\.caFile: cannot read/],
    [{ url: 'nats://localhost', credentialsFile: 'package.json' }, /does not hold a user's JWT/],
    ['file:absent.url', /^nats: cannot read the URL/],
    ['file:package.json', /must hold a NATS URL/],
  ])('%j is refused with the field and the fix', async (setting, message) => {
    const error = await failureOf(fixtures().bus(setting));
    expect(error).toMatchObject({ code: 'bad_config', message: expect.stringMatching(message) });
    expect(error.message).not.toContain('hunter2');
  });
});

describe.runIf(hasNats())('connecting', () => {
  test('a server that is down is named, without the password', async () => {
    const open = fixtures();
    const nats = await open.server();
    await nats.halt();

    const error = await failureOf(open.bus(`nats://ann:hunter2@127.0.0.1:${nats.port}`));
    expect(error.code).toBe('bus_unreachable');
    expect(error.message).toContain(`cannot connect to ${nats.url}`);
    expect(inspect(error)).not.toContain('hunter2');
  });

  test('one live server in a list is enough', async () => {
    const open = fixtures();
    const [down, up] = [await open.server(), await open.server()];
    await down.halt();
    const { description } = await open.bus(`${down.url},${up.url}`);
    expect(description).toBe(`NATS at ${down.url}, ${up.url}`);
  });

  test('a server without JetStream is refused with the flag that it needs', async () => {
    const open = fixtures();
    const { url } = await open.server({ jetstream: false });
    expect(await failureOf(open.bus(url))).toMatchObject({
      code: 'bus_unreachable',
      message: expect.stringMatching(/JetStream is off.*--jetstream/),
    });
  });

  test('more replicas than the server can keep are refused', async () => {
    const open = fixtures();
    const { url } = await open.server();
    expect((await failureOf(open.bus({ url, replicas: 3 }))).message).toContain('nats.replicas');
  });

  test('a password works in the URL or beside it, and is never shown', async () => {
    const open = fixtures();
    const password = 'hunter2/@,#';
    const nats = await open.server({
      config: `authorization { user: ann, password: "${password}" }`,
    });
    const inUrl = `nats://ann:${encodeURIComponent(password)}@127.0.0.1:${nats.port}`;

    const { host, ask } = await open.host(inUrl);
    await open.worker({ url: nats.url, user: 'ann', password });
    await nats.restart();
    await until(() => expect(open.log().match(/reconnected to NATS/g)).toHaveLength(2));
    expect(await (await ask()).outcome).toMatchObject({ status: 'verified' });
    expect(host.bus).toBe(`NATS at ${nats.url}`);

    const error = await failureOf(open.bus({ url: nats.url, user: 'ann', password: 'hunter2' }));
    expect(error).toMatchObject({ code: 'bus_unreachable' });
    expect(error.message).toContain('refused the login');
    expect(open.log() + inspect(error) + inspect(await host.health())).not.toContain('hunter2');
  });

  test('a token works in the URL or beside it', async () => {
    const open = fixtures();
    const { url, port } = await open.server({ config: 'authorization { token: hunter2 }' });
    for (const setting of [`nats://hunter2@127.0.0.1:${port}`, { url, token: 'hunter2' }])
      expect((await open.bus(setting)).description).toBe(`NATS at ${url}`);
    expect((await failureOf(open.bus(url))).message).toContain('refused the login');
  });

  test("a credentials file's seed signs the login", async () => {
    const open = fixtures();
    const user = nkeys.createUser();
    const { url } = await open.server({
      config: `authorization { users: [{ nkey: ${user.getPublicKey()} }] }`,
    });

    const block = (name, text) => `-----BEGIN ${name}-----\r\n${text}\r\n------END ${name}------`;
    const seed = Buffer.from(user.getSeed()).toString();
    const credentialsFile = join(await open.folder(), 'user.creds');
    await writeFile(
      credentialsFile,
      `${block('NATS USER JWT', 'a.b.c')}\r\n\r\n${block('USER NKEY SEED', seed)}`,
    );
    expect((await open.bus({ url, credentialsFile })).description).toBe(`NATS at ${url}`);
  });

  test('a tls:// URL never falls back to plain text', async () => {
    const open = fixtures();
    const { port } = await open.server();
    expect((await failureOf(open.bus(`tls://127.0.0.1:${port}`))).message).toContain('TLS on');
  });

  test.runIf(spawnSync('openssl', ['version']).status === 0)(
    'TLS checks the server, and shows it a certificate',
    async () => {
      const open = fixtures();
      const folder = await open.folder();
      const request =
        'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test ' +
        '-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';
      execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });

      const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
      const files = `cert_file: "${certFile}", key_file: "${keyFile}", ca_file: "${certFile}"`;
      const { port } = await open.server({ config: `tls { ${files}, verify: true, timeout: 20 }` });
      const url = `tls://127.0.0.1:${port}`;

      const nats = { url, tls: { caFile: certFile, certFile, keyFile } };
      await open.worker(nats);
      const { ask } = await open.host(nats);
      expect(await (await ask()).outcome).toMatchObject({ status: 'verified' });

      expect((await failureOf(open.bus(url))).message).toContain('nats.tls.caFile');
      const misnamed = await failureOf(open.bus({ ...nats, url: `tls://localhost:${port}` }));
      expect(misnamed.code).toBe('bus_unreachable');
      const anonymous = await failureOf(open.bus({ url, tls: { caFile: certFile } }));
      expect(anonymous.message).toContain('nats.tls.certFile');
    },
  );
});
