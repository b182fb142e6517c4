/**
 * Runs three hosts, with their PostgreSQL and NATS, on this machine: `npm run cluster -- [flags of serve]`.
 * It is for trying a cluster out, and deletes all of its data when it ends.
 */

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { launchServer } from '../host/adapters/bus/nats/server-process.ts';
import { messageOf } from '../host/kernel/errors.ts';
import { DEFAULT_PORT } from '../src/config/defaults.ts';
import { obtainNatsServer } from './nats-server.ts';
import { launchPostgres } from './postgres-server.ts';

const HOSTS = 3;
const COMMAND = join(import.meta.dirname, '..', 'dist', 'src', 'cli', 'main.js');
const OWN_FLAGS = ['cluster', 'nats', 'data', 'cluster-name'];

interface Host {
  name: string;
  child: ChildProcess;
  hasEnded: boolean;
  ended: Promise<unknown>;
  /** Resolves to the link that signs in, or to nothing if the host ends first. */
  link: Promise<string | undefined>;
}

const given = process.argv.slice(2);
const hosts: Host[] = [];
/** In the order that they were opened. */
const opened: (() => Promise<unknown>)[] = [];
const stopping = new AbortController();
const stopped = once(stopping.signal, 'abort');
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());

/** The hosts listen on this port and the next two. */
function firstPort(): number {
  const options = { port: { type: 'string' } } as const;
  const { values } = parseArgs({ args: given, options, strict: false });
  const own = OWN_FLAGS.find((flag) => flag in values);
  if (own) throw new Error(`--${own}: this script sets it for each host. Leave it out.`);

  const { port = String(DEFAULT_PORT) } = values;
  if (!/^\d+$/.test(String(port))) throw new Error('--port: must be a whole number.');
  return Number(port);
}

/** Gives the flags that point a host at them. */
async function startServers(folder: string): Promise<string[]> {
  const program = await obtainNatsServer();
  if (!program) throw new Error('A cluster needs nats-server.');
  const postgres = await launchPostgres();
  opened.push(postgres.stop);
  const nats = await launchServer({ program, args: ['--jetstream', '--store_dir', '.'], folder });
  opened.push(nats.stop);

  const natsUrl = `nats://127.0.0.1:${nats.port}`;
  console.log(`PostgreSQL  ${postgres.url}\nNATS        ${natsUrl}\nData        ${folder}`);
  return ['--cluster', postgres.url, '--nats', natsUrl];
}

function startHost(name: string, flags: string[]): Host {
  const child = spawn(
    process.execPath,
    [COMMAND, 'serve', '--log-level', 'warn', ...given, ...flags],
    {
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  createInterface(child.stderr).on('line', (line) => console.error(`${name} | ${line}`));
  const ended = once(child, 'close').then(() => {
    host.hasEnded = true;
    if (!stopping.signal.aborted) console.log(`${name} has ended.`);
  });
  const link = new Promise<string | undefined>((resolve) => {
    createInterface(child.stdout).on('line', (line) => {
      const [found] = /http\S+#token=[\w.~%-]+/.exec(line) ?? [];
      if (found) resolve(found);
    });
    Promise.race([ended, stopped]).then(() => resolve(undefined));
  });
  const host: Host = { name, child, hasEnded: false, ended, link };
  return host;
}

function stopHost({ child, ended }: Host): Promise<unknown> {
  child.kill('SIGTERM');
  // It may have been frozen.
  child.kill('SIGCONT');
  return ended;
}

async function run(): Promise<void> {
  const port = firstPort();
  const folder = await mkdtemp(join(tmpdir(), 'pinhold-cluster-'));
  opened.push(() => rm(folder, { recursive: true, force: true }));
  const servers = await startServers(folder);
  opened.push(() => Promise.all(hosts.map(stopHost)));

  /** Starts each host that is not running, and gives whether all of them now answer. */
  async function startHosts(): Promise<boolean> {
    stopping.signal.throwIfAborted();
    for (let place = 0; place < HOSTS; place++) {
      if (hosts[place]?.hasEnded === false) continue;
      const name = `host-${place + 1}`;
      const own = ['--cluster-name', name, '--data', join(folder, name)];
      hosts[place] = startHost(name, [...servers, ...own, '--port', String(port && port + place)]);
    }
    const links = await Promise.all(hosts.map(({ link }) => link));
    if (links.includes(undefined)) return false;

    const { pid } = (hosts[0] as Host).child;
    console.log(`
Open any of these links to sign in. Each host answers for the whole cluster.

${hosts.map(({ name, child }, place) => `  ${name}  pid ${child.pid}  ${links[place]}`).join('\n')}

  kill -KILL ${pid}   loses host-1: the others take its agents when its lease runs out
  kill -TERM ${pid}   stops it, after it has handed them over
  Enter starts the hosts that have ended. Ctrl-C stops everything and deletes the data.
`);
    return true;
  }

  if (!(await startHosts())) throw new Error('A host could not start.');
  const keys = createInterface(process.stdin);
  keys.on('line', () => stopping.signal.aborted || startHosts());
  await stopped;
  keys.close();
}

try {
  await run();
} catch (error) {
  if (!stopping.signal.aborted) {
    console.error(`error: ${messageOf(error)}`);
    process.exitCode = 1;
  }
} finally {
  stopping.abort();
  for (const close of opened.toReversed()) await close();
}
