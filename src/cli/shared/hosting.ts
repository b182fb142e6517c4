/** Starts a host with its API, as `run`, `chat` and `serve` all do. */

import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import { type Api, serveApi } from '../../api/serve.ts';
import { definitionsOf, type FailureListener, modelFor } from '../../config/models.ts';
import type { Setup } from '../../config/setup.ts';
import { connectorsOf, sendingOnly } from '../../connectors/config.ts';
import { createHost, type Host, type HostOptions } from '../../library/create-host.ts';
import { membershipOf } from '../../library/host/membership.ts';
import { concealPassword } from './conceal.ts';
import { viewerFor } from './inspect.ts';
import { createLogger, redactor } from './logger.ts';

export interface Hosting {
  host: Host;
  api: Api;
  close(): Promise<void>;
}

export interface HostingOptions {
  /** These two apply where neither a flag nor the config says otherwise. */
  port: number;
  logLevel: string;
  /** Whether to take messages from the chat platforms, and join a cluster. Replies that are owed there go out anyway. */
  listens?: boolean;
  /** Told of each model call that fails, which the host may go on retrying for a while. */
  warn?(text: string): void;
}

/** `onOpen` is called as soon as there is a host, so that it misses nothing of recovered work. */
export type StartHosting = (onOpen?: (host: Host) => void) => Promise<Hosting>;

/** Checks all that can be checked without touching the data folder. Call the result to start. */
export function prepareHosting(
  setup: Setup,
  { warn, listens, ...defaults }: HostingOptions,
): StartHosting {
  const { data, nats = 'auto', workers, modelCalls, secrets, token, tokens, traceContent } = setup;
  const { cluster } = setup;
  if (cluster && !listens) {
    throw new PinholdError(
      'bad_config',
      'cluster: only `pinhold serve` joins a cluster. Start that, and use its dashboard or API. To work on this machine alone, add --cluster off and a --data folder of its own.',
    );
  }
  const logger = createLogger(setup.logLevel ?? defaults.logLevel, setup);
  const redact = redactor(setup);
  const onFailure: FailureListener = (role, error) => {
    logger.warn({ role, problem: messageOf(error) }, 'model call failed');
    warn?.(redact(`The ${role}'s model call failed: ${messageOf(error)}`));
  };

  const connectors = connectorsOf(setup.connectors, setup.env);
  const options: HostOptions = {
    connectors: listens ? connectors : sendingOnly(connectors),
    agents: definitionsOf(setup, onFailure),
    model: modelFor(setup, undefined, 'agent', onFailure),
    data,
    nats,
    cluster,
    workers,
    modelCalls,
    secrets,
    traceContent,
    retention: setup.retention,
    logger,
    waitForDataSeconds: setup.flags.waitForData,
  };

  return async (onOpen) => {
    if (cluster) concealPassword(cluster.url);
    const viewer = await viewerFor(setup.flags);
    let host: Host | undefined;
    const close = async (): Promise<void> => {
      await host?.close();
      await viewer?.close();
    };

    try {
      host = await createHost({ ...options, inspect: viewer?.inspect });
      onOpen?.(host);
      const port = setup.port ?? defaults.port;
      const { host: hostname, origins } = setup;
      const api = await serveApi(host, { data, port, hostname, token, tokens, origins, logger });
      const membership = membershipOf(host);
      const drain = async (): Promise<void> => {
        await membership?.resign();
        await api.close();
      };
      return { host, api, close: () => drain().finally(close) };
    } catch (error) {
      await close();
      throw error;
    }
  };
}
