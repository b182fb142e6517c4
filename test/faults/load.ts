/** People who keep placing orders, whatever becomes of the host. */

import { setTimeout as sleep } from 'node:timers/promises';
import { toldOf } from './audit.ts';

/** Orders that are under way at any moment. */
const AT_ONCE = 16;
const PAUSE_MS = 25;
const RETRY_MS = 100;

/** Gives the status and the error, or nothing if no answer came. */
export async function sendOrder(host, order, fields = {}) {
  const message = { id: order, conversation: order, from: 'ann', connector: 'chat' };
  try {
    const body = JSON.stringify({ ...message, ...fields, text: `Place ${order}` });
    const response = await host.send('/agents/default/messages', { body });
    return { status: response.status, ...(await response.json()) };
  } catch {
    return undefined;
  }
}

/** A message is sent again under its id until it is acknowledged, and never after that. */
export function startLoad(record, currentHost) {
  let ordered = 0;
  const underWay = () => ordered - toldOf(record).size;

  async function insist(order) {
    for (;;) {
      const host = currentHost();
      if (host && (await sendOrder(host, order))?.status === 202) break;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
    record.acknowledged.add(order);
  }

  const timer = setInterval(() => {
    if (underWay() < AT_ONCE) insist(`order-${++ordered}`);
  }, PAUSE_MS).unref();

  return { underWay, stop: () => clearInterval(timer) };
}
