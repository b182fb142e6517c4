/** One address for a succession of hosts, so that the browser loads the page once for all of them. */

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

export async function openFront() {
  const sockets = new Set();
  let port: number;
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    const host = connect({ host: '127.0.0.1', port, noDelay: true });
    pipeline(socket, host, socket, () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const hangUp = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    leadTo(url) {
      hangUp();
      port = Number(new URL(url).port);
    },
    close() {
      hangUp();
      server.close();
    },
  };
}
