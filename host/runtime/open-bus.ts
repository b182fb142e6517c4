/** Opens the bus that a setting asks for. The NATS client is loaded only if it is needed. */

import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { z } from 'zod';
import { memoryBus } from '../adapters/bus/memory.ts';
import { findNatsServer, HOW_TO_INSTALL } from '../adapters/bus/nats/find-server.ts';
import { startPrivateServer } from '../adapters/bus/nats/private-server.ts';
import {
  type NatsOptions,
  type NatsSetting,
  natsSettingSchema,
  parseAddresses,
  urlFileIn,
} from '../adapters/bus/options.ts';
import type { Bus } from '../adapters/bus/port.ts';
import { checkOptions } from '../kernel/check-input.ts';
import { messageOf, PinholdError } from '../kernel/errors.ts';

export interface BusContext {
  /** The data folder, where a private server keeps its files. The caller must own it. */
  data: string | undefined;
  logger: Logger;
}

const namedSetting = z.object({ nats: natsSettingSchema });

async function resolveUrl(given: string): Promise<string> {
  const path = urlFileIn(given);
  if (path === undefined) return given;

  const url = await readFile(path, 'utf8').catch((error) => {
    throw new PinholdError(
      'bad_config',
      `nats: cannot read the URL (${messageOf(error)}). Start the host first, and run as its user.`,
    );
  });
  if (parseAddresses(url).length > 0) return url;
  throw new PinholdError('bad_config', `nats: ${path} must hold a NATS URL and nothing else.`);
}

async function connectTo(options: NatsOptions, logger: Logger): Promise<Bus> {
  const url = await resolveUrl(options.url);
  const { natsBus } = await import('../adapters/bus/nats/bus.ts');
  return natsBus({ ...options, url }, logger);
}

async function privateBus({ data, logger }: BusContext): Promise<Bus> {
  const program = findNatsServer();
  if (program === undefined) {
    const description = `the in-process bus (nats-server was not found: ${HOW_TO_INSTALL})`;
    return { ...memoryBus(), description };
  }

  const server = await startPrivateServer(program, data, logger).catch((error) => {
    throw new PinholdError(
      'bus_unreachable',
      `nats: ${program} did not start (${messageOf(error)}). Set nats to off for the in-process bus, or to the URL of a running server.`,
    );
  });
  try {
    const bus = await connectTo({ url: server.url, token: server.token }, logger);
    return {
      ...bus,
      description: `a private NATS server at ${server.url} (workers attach with --nats file:${server.urlFile})`,
      close: () => bus.close().finally(server.stop),
    };
  } catch (error) {
    await server.stop();
    throw error;
  }
}

export async function openBus(setting: NatsSetting, context: BusContext): Promise<Bus> {
  const { nats } = checkOptions(namedSetting, { nats: setting });
  if (nats === 'off') return memoryBus();
  if (nats === 'auto') return privateBus(context);
  return connectTo(typeof nats === 'string' ? { url: nats } : nats, context.logger);
}
