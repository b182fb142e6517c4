/** A stretch of network on loopback, which a trial can cut. */

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** `refuse` resets every connection. `silence` passes nothing, and `deafen` passes requests but no answers. */
export const CUTS = ['refuse', 'silence', 'deafen'];

export async function openProxy(stage, target) {
  const relay = new Worker(new URL('relay.mjs', import.meta.url), {
    workerData: target,
    execArgv: [],
  });
  stage.onClose(() => relay.terminate());
  const [port] = await once(relay, 'message');

  return {
    port,
    /** New connections go to this port. Without one, they are reset. */
    pointAt: (target) => relay.postMessage({ target }),
    cut: (cut) => relay.postMessage({ cut, resets: cut === 'refuse' }),
    /** What was held arrives late, as TCP has it, unless the connections are lost. */
    mend: ({ losesConnections }) => relay.postMessage({ cut: undefined, resets: losesConnections }),
  };
}
