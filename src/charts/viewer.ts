/**
 * Feeds Stately's hosted inspector. A page on loopback, at an address that cannot be guessed, holds
 * the inspector in a frame and hands it the events. The host itself connects to nothing.
 */

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInspector } from '@statelyai/inspect';
import type { Inspector } from '../../host/engine/inspection.ts';

export const HOSTED_INSPECTOR = 'https://stately.ai/inspect';

/** Of each kind, for a page that is opened late: actors with their charts, and what they did. */
const KEPT = { actors: 500, others: 2_000 };

/** Fields whose text the host itself chose. */
const HOST_TEXT = new Set(
  'type id turn role cause commitment conversation origin verification call state phase ending outcome effect mode'.split(
    ' ',
  ),
);

const PAGE = `<!doctype html>
<title>Pinhold inspector</title>
<body style="margin: 0">
<iframe src="${HOSTED_INSPECTOR}" style="position: fixed; width: 100%; height: 100%; border: 0"></iframe>
<script>
  const { contentWindow, src } = document.querySelector('iframe');
  const { origin } = new URL(src);
  let events;
  addEventListener('message', (message) => {
    if (message.origin !== origin || message.data?.type !== '@statelyai.connected') return;
    events?.close();
    events = new EventSource(location.pathname + '/events');
    events.onmessage = ({ data }) => contentWindow.postMessage(JSON.parse(data), origin);
  });
</script>`;

function withoutText<T extends object>(fields: T): T {
  const shown = Object.entries(fields).map(([name, value]) => {
    const isPlain = value === null || typeof value === 'number' || typeof value === 'boolean';
    return [name, isPlain || (typeof value === 'string' && HOST_TEXT.has(name)) ? value : '…'];
  });
  return Object.fromEntries(shown);
}

export interface Viewer {
  url: string;
  inspect: Inspector;
  /** Resolves once the hosted page is listening. */
  watched: Promise<void>;
  close(): Promise<void>;
}

export async function startViewer({ text }: { text: boolean }): Promise<Viewer> {
  const kept = { actors: [] as string[], others: [] as string[] };
  const pages = new Set<ServerResponse>();
  const { inspect } = createInspector(
    {
      send(event) {
        const line = `data: ${JSON.stringify(event)}\n\n`;
        const kind = event.type === '@xstate.actor' ? 'actors' : 'others';
        if (kept[kind].push(line) > KEPT[kind]) kept[kind].shift();
        for (const page of pages) page.write(line);
      },
    },
    {
      // The default of ten cuts nested states off.
      serializationDepthLimit: 64,
      ...(!text && { sanitizeContext: withoutText, sanitizeEvent: withoutText }),
    },
  );

  const path = `/${randomUUID()}`;
  const server = createServer(({ url }, response) => {
    if (url === path) {
      response
        .writeHead(200, { 'content-type': 'text/html', 'referrer-policy': 'no-referrer' })
        .end(PAGE);
    } else if (url === `${path}/events`) {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      response.write([...kept.actors, ...kept.others].join(''));
      pages.add(response.on('close', () => pages.delete(response)));
      server.emit('watched');
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    inspect,
    watched: new Promise((resolve) => server.once('watched', resolve)),
    async close() {
      // The inspector hands events on from a timer, so the last of them are still on their way.
      await new Promise((resolve) => setTimeout(resolve, 1));
      await Promise.all([...pages].map((page) => new Promise((resolve) => page.end(resolve))));
      server.close().closeAllConnections();
    },
  };
}
