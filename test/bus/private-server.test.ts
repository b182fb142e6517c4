import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, realpath, stat, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { dirname, join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findNatsServer } from '../../host/adapters/bus/nats/find-server.ts';
import { hasNats } from '../support/nats.ts';
import { fixtures, until } from './support.ts';

vi.mock('../../host/adapters/bus/nats/find-server.ts', { spy: true });

const VERIFIED = { status: 'verified' };

const portIn = (description) => Number(/127\.0\.0\.1:(\d+)/.exec(description)[1]);
const attachmentIn = (description) => /--nats (.*)\)$/.exec(description)[1];

function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}

function useProgram(path) {
  vi.stubEnv('PINHOLD_NATS_SERVER', path);
  onTestFinished(() => vi.unstubAllEnvs());
}

async function script(folder, body) {
  const path = join(folder, 'nats-server');
  await writeFile(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** Leads a process group of its own, as a command at a terminal does. */
async function hostProcess(...args) {
  const program = fileURLToPath(new URL('private-host.ts', import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', program, ...args], {
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  return { child, nextLine, exited: once(child, 'exit'), description: await nextLine() };
}

describe('auto without a working nats-server', () => {
  test('is the in-process bus if there is none, and says how to get one', async () => {
    vi.mocked(findNatsServer).mockReturnValueOnce(undefined);
    expect(await fixtures().bus('auto')).toMatchObject({
      outlivesHost: false,
      description: expect.stringMatching(/^the in-process bus.*apt install nats-server/),
    });
  });

  test('names PINHOLD_NATS_SERVER if it points at nothing', async () => {
    const open = fixtures();
    useProgram(join(await open.folder(), 'absent'));
    await expect(open.bus('auto')).rejects.toThrow(/^PINHOLD_NATS_SERVER: there is no program/);
  });

  test('passes on the last words of one that will not start', async () => {
    const open = fixtures();
    useProgram(await script(await open.folder(), 'echo "no room" >&2; exit 1'));
    await expect(open.bus('auto')).rejects.toMatchObject({
      code: 'bus_unreachable',
      message: expect.stringMatching(/did not start \(no room\)\. Set nats to off/),
    });
  });
});

test('nats-server is found on the PATH', async () => {
  const folder = await fixtures().folder();
  const program = await script(folder, 'exit 0');
  expect(findNatsServer({ PATH: folder })).toBe(program);
});

describe.runIf(hasNats())('the private server', () => {
  test("lets in the owner's workers and nobody else, and stops with the host", async () => {
    const open = fixtures();
    const data = await open.folder();
    const { host, ask } = await open.host('auto', { data });
    const port = portIn(host.bus);

    await expect(open.bus(`nats://127.0.0.1:${port}`)).rejects.toThrow('refused the login');
    expect((await stat(join(data, 'nats.url'))).mode & 0o777).toBe(0o600);
    expect((await stat(join(data, 'nats'))).mode & 0o777).toBe(0o700);

    await open.worker(attachmentIn(host.bus));
    expect(await (await ask()).outcome).toMatchObject(VERIFIED);
    const token = new URL(await readFile(join(data, 'nats.url'), 'utf8')).username;
    expect(host.bus + open.log()).not.toContain(token);

    await host.close();
    expect(await isListening(port)).toBe(false);
  });

  test("runs in its own folder, and not in the host's", async () => {
    const open = fixtures();
    const data = await open.folder();
    const record = join(data, 'where');
    useProgram(await script(data, `pwd -P > "${record}"; exec "${findNatsServer()}" "$@"`));
    await open.bus('auto', relative('.', data));

    expect((await readFile(record, 'utf8')).trim()).toBe(await realpath(join(data, 'nats')));
  });

  test.each([
    ['it', '$$'],
    ['its supervisor', '$PPID'],
  ])('is started again when %s is killed', async (_, victim) => {
    const open = fixtures();
    const folder = await open.folder();
    const pidFile = join(folder, 'pid');
    useProgram(
      await script(folder, `echo ${victim} > "${pidFile}"; exec "${findNatsServer()}" "$@"`),
    );
    const { host, ask } = await open.host('auto');
    await open.worker(attachmentIn(host.bus));

    process.kill(Number(await readFile(pidFile, 'utf8')), 'SIGKILL');
    await until(() => expect(open.log()).toContain('reconnected to NATS'));
    expect(await (await ask()).outcome).toMatchObject(VERIFIED);
  });

  test('goes, with its temporary folder, when its host is killed', async () => {
    const { child, description } = await hostProcess();
    const folder = dirname(attachmentIn(description).slice('file:'.length));
    expect([await isListening(portIn(description)), existsSync(folder)]).toEqual([true, true]);

    process.kill(-child.pid, 'SIGKILL');
    await until(async () => {
      expect([await isListening(portIn(description)), existsSync(folder)]).toEqual([false, false]);
    });
  });

  test('is back at the same address for its workers straight after a kill of the host', async () => {
    const open = fixtures();
    const data = await open.folder();
    const { child, description, exited } = await hostProcess(data);
    await open.worker(attachmentIn(description));
    child.kill('SIGKILL');
    await exited;

    const { host, ask } = await open.host('auto', { data });
    expect(host.bus).toBe(description);
    expect(await (await ask()).outcome).toMatchObject(VERIFIED);
  });

  test('moves to another port if something else has taken its own', async () => {
    const open = fixtures();
    const data = await open.folder();
    const first = await open.bus('auto', data);
    await first.close();
    const squatter = createServer().listen(portIn(first.description), '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');

    const { description } = await open.bus('auto', data);
    expect(portIn(description)).not.toBe(portIn(first.description));
    expect(portIn((await open.bus(attachmentIn(description))).description)).toBe(
      portIn(description),
    );
  });

  test('outlasts Ctrl-C until the bus is closed, and then nothing keeps the process alive', async () => {
    const open = fixtures();
    const { child, nextLine, exited, description } = await hostProcess();
    const watcher = await open.bus(attachmentIn(description));
    process.kill(-child.pid, 'SIGINT');
    expect(await nextLine()).toBe('interrupted');
    await expect(watcher.host({})).rejects.toThrow('another host is answering');
    expect(open.log()).not.toContain('lost the connection');

    child.stdin.end();
    expect(JSON.parse(await nextLine())).toEqual({ connected: true, hasWorkers: true });
    expect(await exited).toEqual([0, null]);
    expect(await isListening(portIn(description))).toBe(false);
  });
});
