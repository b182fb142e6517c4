/** The host under test. Its tool and its connector reach the outside world of outside.ts. */

import { setTimeout as sleep } from 'node:timers/promises';
import { defineTool } from 'pinhold';
import { z } from 'zod';

const { AGENTS = 'default', CLUSTER, TRANSIT_MS } = process.env;

async function outside(path, fields, signal) {
  const init = { method: 'POST', body: JSON.stringify(fields), signal };
  return (await fetch(`${process.env.OUTSIDE_URL}/${path}`, init)).json();
}

/** With TRANSIT_MS, a request takes a while to arrive, and does so even if its host has given it up. */
async function act(path, fields, signal) {
  if (!TRANSIT_MS) return outside(path, fields, signal);
  await sleep(Math.random() ** 4 * Number(TRANSIT_MS));
  return outside(path, fields);
}

const place = defineTool({
  name: 'place_order',
  description: 'Place an order. Each call places another.',
  effect: 'write',
  input: z.object({ order: z.string() }),
  run: ({ order }, { idempotencyKey: id, signal }) => act('place', { id, order }, signal),
  recover: (_args, _note, { idempotencyKey: id, signal }) => outside('placed', { id }, signal),
});

const dump = defineTool({
  name: 'dump',
  description: 'Give a text of this many bytes.',
  effect: 'read',
  input: z.object({ bytes: z.int() }),
  run: ({ bytes }) => 'x'.repeat(bytes),
});

export default {
  logLevel: 'warn',
  connectors: [
    {
      name: 'chat',
      send: (message, signal) => act('send', message, signal),
      lookup: ({ id }, signal) => outside('sent', { id }, signal),
    },
  ],
  agents: [
    ...AGENTS.split(',').map((id) => ({
      id,
      tools: [place, dump],
      nudge: { firstDelaySeconds: 0 },
    })),
    { id: 'visitor', outside: {} },
  ],
  ...(CLUSTER && { cluster: JSON.parse(CLUSTER) }),
  ...(process.env.NATS && { nats: JSON.parse(process.env.NATS) }),
};
