/** Writes the worker protocol's JSON Schema from the schemas that check its messages. */

import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import {
  claimSchema,
  grantSchema,
  handoutSchema,
  PROTOCOL_VERSION,
  resultSchema,
  ticketSchema,
} from '../host/adapters/bus/protocol.ts';

export const SCHEMA_FILE = fileURLToPath(
  new URL('../docs/worker-protocol.schema.json', import.meta.url),
);

export function workerSchema(): object {
  const names = z.registry<z.GlobalMeta>();
  const messages = {
    ticket: { schema: ticketSchema, description: 'Host to worker: a job is waiting.' },
    claim: { schema: claimSchema, description: 'Worker to host: takes a job, or keeps it.' },
    grant: { schema: grantSchema, description: 'Host to worker: the answer to a claim.' },
    handout: { schema: handoutSchema, description: 'Host to worker: a job for a free slot.' },
    result: { schema: resultSchema, description: 'Worker to host: how the model call ended.' },
  };
  for (const [id, { schema, description }] of Object.entries(messages))
    names.add(schema, { id, description });

  const anyMessage = z.union(Object.values(messages).map(({ schema }) => schema));
  names.add(anyMessage, { title: `Pinhold worker protocol, version ${PROTOCOL_VERSION}` });

  return z.toJSONSchema(anyMessage, {
    io: 'input',
    metadata: names,
    // Values that are checked by hand as JSON are any value here.
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      // zod leaves refinements out.
      if (zodSchema === resultSchema)
        jsonSchema.oneOf = [{ required: ['reply'] }, { required: ['failure'] }];
    },
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await writeFile(SCHEMA_FILE, `${JSON.stringify(workerSchema(), null, 2)}\n`);
