import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import {
  claimSchema,
  grantSchema,
  resultSchema,
  ticketSchema,
} from '../../host/adapters/bus/protocol.ts';
import { SCHEMA_FILE, workerSchema } from '../../scripts/worker-schema.ts';

test('the published JSON Schema is the one that the code gives', async () => {
  const published = JSON.parse(await readFile(SCHEMA_FILE, 'utf8'));
  expect(published, 'Run `npx tsx scripts/worker-schema.ts`').toEqual(workerSchema());
});

test("the manual's examples are a ticket, a claim, a grant and two results", async () => {
  const manual = await readFile(new URL('../../docs/worker-protocol.md', import.meta.url), 'utf8');
  const examples = [...manual.matchAll(/```json\r?\n(.*?)```/gs)].map(([, text]) =>
    JSON.parse(text),
  );
  const schemas = [ticketSchema, claimSchema, grantSchema, resultSchema, resultSchema];

  expect(examples.map((example, index) => schemas[index].safeParse(example).error)).toEqual(
    schemas.map(() => undefined),
  );
});
