/** Real NATS servers for tests. Its `setup` is a vitest `globalSetup` that obtains the program. */

import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findNatsServer, HOW_TO_INSTALL } from '../../host/adapters/bus/nats/find-server.ts';
import { launchServer } from '../../host/adapters/bus/nats/server-process.ts';
import { obtainNatsServer } from '../../scripts/nats-server.ts';

const MISSING = `nats-server was not found: ${HOW_TO_INSTALL}.`;

/** For `describe.runIf(hasNats())`. Without the program it warns, or under CI=true it throws. */
export function hasNats() {
  if (findNatsServer()) return true;
  if (/^(true|1)$/i.test(process.env.CI ?? '')) throw new Error(MISSING);
  process.stderr.write(`\nTHE TESTS THAT NEED NATS ARE NOT BEING RUN. ${MISSING}\n\n`);
  return false;
}

export async function setup() {
  await obtainNatsServer();
}

/** A server on a loopback port of its own. `config` is the text of its configuration file. */
export async function startNats({ config = '', jetstream = true } = {}) {
  const program = findNatsServer();
  if (!program) throw new Error(MISSING);

  const folder = await mkdtemp(join(tmpdir(), 'pinhold-test-nats-'));
  const store = join(folder, 'store');
  const configFile = join(folder, 'server.conf');
  await writeFile(configFile, `${config}\n`);

  const args = [
    '--config',
    configFile,
    ...(jetstream ? ['--jetstream', '--store_dir', store] : []),
  ];
  let server = await launchServer({ program, args, folder });
  const { port } = server;

  const nats = {
    port,
    url: `nats://127.0.0.1:${port}`,
    /** Takes the server down and keeps its files, for `restart`. */
    halt: () => server.stop(),
    /** Brings it up on the same port. With `empty`, it has forgotten every stream. */
    async restart({ empty = false } = {}) {
      await nats.halt();
      if (empty) await rm(store, { recursive: true, force: true });
      server = await launchServer({ program, args, folder, port });
    },
    async stop() {
      await nats.halt();
      await rm(folder, { recursive: true, force: true });
    },
  };
  return nats;
}
