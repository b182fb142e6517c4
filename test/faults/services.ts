/** Processes that are kept running, as a service manager keeps them. */

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../processes/site.ts';
import { startNats } from '../support/nats.ts';

const RESTART_MS = 100;
/** How a process ends that is started while NATS or PostgreSQL is down, or the disk is full. */
const CANNOT_START = /^error: ((--)?nats: |(--)?cluster: cannot use |Cannot open the data folder)/m;

/** `onCrash` gets the output of a process that ended by itself for any other reason. */
export function keepRunning(start, untilReady, onCrash) {
  let running: ReturnType<typeof start>;
  let [isWanted, isKilled] = [true, false];

  const service = {
    /** The process, from when it is ready until it ends. */
    up: undefined,
    ready: () => eventually(() => service.up ?? assert.fail(`Not ready:\n${running.output()}`)),
    output: () => running.output(),
    /** Gives whether there was a process to kill. */
    async kill() {
      if (isKilled) return false;
      [service.up, isKilled] = [undefined, true];
      return (await running.kill('SIGKILL')).signal === 'SIGKILL';
    },
    /** Asks it to stop, and gives how it ended. It is started again. */
    end(signal) {
      isKilled = true;
      return running.kill(signal);
    },
    stop(signal = 'SIGKILL') {
      [service.up, isWanted, isKilled] = [undefined, false, true];
      return running.kill(signal);
    },
  };

  (async () => {
    while (isWanted) {
      [running, isKilled] = [start(), false];
      const up = await untilReady(running).catch(() => undefined);
      if (!isKilled) service.up = up;

      await running.ended;
      service.up = undefined;
      if (!isKilled && !CANNOT_START.test(running.output())) onCrash(running.output());
      await sleep(RESTART_MS);
    }
  })();
  return service;
}

export async function killableNats(folder, name, config = '') {
  const pidFile = join(folder, `${name}.pid`);
  const nats = await startNats({ config: `pid_file: ${JSON.stringify(pidFile)}\n${config}` });
  return {
    ...nats,
    name,
    /** It stays down until `restart`. */
    async kill() {
      process.kill(Number(await readFile(pidFile, 'utf8')), 'SIGKILL');
      await nats.halt();
    },
  };
}
