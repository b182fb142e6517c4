/** What the bus tests share. Everything opened here is closed when its test ends. */

import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { startWorker } from '../../host/adapters/bus/worker.ts';
import { systemClock, systemIds } from '../../host/kernel/ports.ts';
import { openBus } from '../../host/runtime/open-bus.ts';
import { createHost } from '../../src/index.ts';
import { startNats } from '../support/nats.ts';
import { commit, say, scripted } from '../support/script.ts';

export const until = (check, timeout = 30_000) => vi.waitFor(check, { timeout, interval: 20 });

export const newPrefix = () => `p${randomUUID().slice(0, 8)}`;

export const ticket = (job, role = 'writer') => ({ v: 1, job, token: 't', agent: 'a', role });

function recordingLogger() {
  const lines = [];
  const logger = pino({ level: 'debug' }, { write: (line) => lines.push(line) });
  return { logger, text: () => lines.join('') };
}

/** Tests that run side by side pass their own `onTestFinished`. */
export function fixtures(onFinished = onTestFinished) {
  const log = recordingLogger();
  const { logger } = log;

  const made = {
    log: log.text,

    async folder() {
      const path = await mkdtemp(join(tmpdir(), 'pinhold-bus-'));
      onFinished(() => rm(path, { recursive: true, force: true }));
      return path;
    },

    async server(settings) {
      const nats = await startNats(settings);
      onFinished(() => nats.stop());
      return nats;
    },

    async bus(setting, data) {
      const bus = await openBus(setting, { data, logger });
      onFinished(() => bus.close());
      return bus;
    },

    /** A plain NATS client, as an operator or a worker in another language would have. */
    async client(url) {
      const connection = await connect({ servers: url });
      onFinished(() => connection.close());
      const manager = await jetstreamManager(connection);
      const stored = async (stream) => (await manager.streams.info(stream)).state.messages;
      return { connection, manager, stored };
    },

    /** A host that leaves its jobs to workers, and whose agent commits and then says it is done. */
    async host(nats, { data = ':memory:', agent = [commit(), say('Done.')] } = {}) {
      const host = await createHost({ data, nats, workers: 0, model: scripted({ agent }), logger });
      onFinished(() => host.close());
      const ask = (text = 'Do it') =>
        host.agent('default').ask({ id: 'm1', conversation: 'main', from: 'ann', text });
      return { host, ask };
    },

    async worker(nats, script, slots = 2) {
      const model = scripted(script);
      const bus = await made.bus(nats);
      const ports = { clock: systemClock, ids: systemIds, logger };
      const worker = await startWorker({ bus, slots, modelFor: () => model, ...ports });
      onFinished(() => worker.stop());
      return { ...worker, model, bus };
    },
  };
  return made;
}
