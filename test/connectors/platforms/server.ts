/** A loopback server that stands where a platform would, and meets chosen sends with faults. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const json = (body, status = 200, headers = {}) => Response.json(body, { status, headers });

/**
 * Besides the contract's faults there are `hold_before` and `hold_after`, which leave the request
 * open, and any function that gives a response.
 */
export async function platformServer({ answer, isSend, busy }) {
  const faults = [];
  const stage = { sends: 0, held: 0 };

  async function respond(request) {
    if (!isSend(request)) return answer(request);
    stage.sends++;
    const fault = faults.shift();
    if (fault === undefined) return answer(request);
    if (fault === 'busy') return busy();
    if (typeof fault === 'function') return fault();

    if (fault === 'hang_up' || fault === 'hold_after') await answer(request);
    if (!fault.startsWith('hold')) return undefined;
    stage.held++;
    return new Promise(() => {});
  }

  const server = createServer(async (incoming, outgoing) => {
    const gone = new AbortController();
    outgoing.on('close', () => gone.abort());
    const { url: path, method, headers } = incoming;
    const body = await text(incoming).catch(() => undefined);
    const request = { path, method, headers, body, signal: gone.signal };

    const response = body !== undefined && (await respond(request).catch(() => undefined));
    if (!response) return outgoing.destroy();
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    outgoing.end(Buffer.from(await response.arrayBuffer()));
  });
  const listen = (port) => once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(0);
  const { port } = server.address();

  return Object.assign(stage, {
    server,
    url: `http://127.0.0.1:${port}`,
    fail: (fault, passing = 0) => void faults.push(...Array(passing).fill(undefined), fault),
    comeBack: () => listen(port),
    goDown() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  });
}

export async function forward(url, { path, method, headers, body }) {
  const response = await fetch(url + path, {
    method,
    headers: { authorization: headers.authorization, 'content-type': headers['content-type'] },
    body: method === 'GET' ? undefined : body,
  });
  return json(await response.json(), response.status);
}

export const post = (body, headers) =>
  new Request('http://127.0.0.1/', { method: 'POST', body, headers });

/** Whether `holds` comes true within a few seconds. */
export async function comesTrue(holds) {
  for (let look = 0; look < 300 && !holds(); look++)
    await new Promise((resolve) => setTimeout(resolve, 10));
  return Boolean(holds());
}
