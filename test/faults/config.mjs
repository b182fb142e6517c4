/** The host under test. Its tool and its connector reach the outside world of outside.ts. */

import { defineTool } from 'pinhold';
import { z } from 'zod';

async function outside(path, fields, signal) {
  const init = { method: 'POST', body: JSON.stringify(fields), signal };
  return (await fetch(`${process.env.OUTSIDE_URL}/${path}`, init)).json();
}

const place = defineTool({
  name: 'place_order',
  description: 'Place an order. Each call places another.',
  effect: 'write',
  input: z.object({ order: z.string() }),
  run: ({ order }, { idempotencyKey: id, signal }) => outside('place', { id, order }, signal),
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
      send: (message, signal) => outside('send', message, signal),
      lookup: ({ id }, signal) => outside('sent', { id }, signal),
    },
  ],
  agents: [
    { id: 'default', tools: [place, dump], nudge: { firstDelaySeconds: 0 } },
    { id: 'visitor', outside: {} },
  ],
  ...(process.env.NATS && { nats: JSON.parse(process.env.NATS) }),
};
