/** Socket mode: Slack sends events over a WebSocket that this end opens. */

import type { Connection, Inbox } from '../../../host/adapters/connectors/port.ts';
import { abortable } from '../../../host/kernel/ports.ts';
import { CALL_MS, withTimeout } from '../platform/wire.ts';
import { explained, ONE_TRY, SILENT } from './api.ts';

interface Envelope {
  body: unknown;
  ack(): Promise<void>;
}

export async function openSocket(
  { appToken, apiUrl }: { appToken: string; apiUrl: string | undefined },
  { logger }: Inbox,
  { signal, lost }: Connection,
  take: (payload: unknown) => Promise<void>,
): Promise<void> {
  const { SocketModeClient } = await import('@slack/socket-mode');
  signal.throwIfAborted();
  const client = new SocketModeClient({
    appToken,
    logger: SILENT,
    // Its own reconnection ends the process, by an unhandled rejection, when the network is down.
    autoReconnectEnabled: false,
    clientOptions: { ...ONE_TRY, slackApiUrl: apiUrl, timeout: CALL_MS },
  });

  client.on('slack_event', ({ body, ack }: Envelope) =>
    take(body)
      .then(() => ack())
      .catch((error: unknown) => logger.warn({ err: error }, 'an event was not acknowledged')),
  );
  signal.addEventListener('abort', () => void client.disconnect(), { once: true });

  await abortable(client.start(), withTimeout(2 * CALL_MS, signal)).catch((error: unknown) => {
    throw explained(error);
  });
  client.on('disconnected', () => lost(new Error('Slack closed the connection.')));
}
