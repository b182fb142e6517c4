/** The thread behind each proxy. A busy trial would otherwise delay every packet, and expire the leases. */

import { connect, createServer } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';

const sockets = new Set();
/** What a silent network has not delivered, in order. */
const held = [];
const line = { target: workerData, cut: undefined };

function relay(from, to, silentUnder) {
  const pass = (deliver) => (silentUnder.includes(line.cut) ? held.push(deliver) : deliver());
  sockets.add(from);
  from.on('error', () => {});
  from.on('data', (bytes) => pass(() => to.write(bytes)));
  from.on('close', () => {
    sockets.delete(from);
    pass(() => to.destroySoon());
  });
}

const server = createServer({ noDelay: true }, (client) => {
  if (line.cut === 'refuse' || !line.target) return client.resetAndDestroy();
  const upstream = connect({ noDelay: true, port: line.target, host: '127.0.0.1' });
  relay(client, upstream, ['silence']);
  relay(upstream, client, ['silence', 'deafen']);
});
server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));

parentPort.on('message', ({ resets, ...change }) => {
  Object.assign(line, change);
  if (resets) {
    held.length = 0;
    for (const socket of sockets) socket.destroy();
  }
  if (!line.cut) for (const deliver of held.splice(0)) deliver();
});
