/** What people and models may say of an obligation. Operations and tools share these fields. */

import { z } from 'zod';
import { LIMITS } from '../../../kernel/limits.ts';
import { wellFormed } from '../../../kernel/text.ts';
import { timeZoneSchema } from '../../../time/zone.ts';
import { LEDGER } from './limits.ts';
import { keyOf, oneLine } from './names.ts';
import { DROP_BASES, KEPT_BASES, OBLIGATION_STATUSES, REVIEW_REASONS } from './protocol.ts';

export function lineSchema(characters: number): z.ZodType<string, string> {
  return z
    .string()
    .overwrite((text) => wellFormed(oneLine(text)))
    .refine((text) => keyOf(text) !== '', { error: 'must not be blank' })
    .refine((text) => text.length <= 2 * characters && [...text].length <= characters, {
      error: `must be at most ${characters} characters; shorten it`,
      params: { code: 'too_large' },
    });
}

export const partySchema = lineSchema(LEDGER.partyCharacters);
export const statementSchema = lineSchema(LIMITS.statementCharacters);

export const dueSchema = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .describe('As it was said, such as "by Friday" or "2027-03-01 09:00". The host resolves it');

export const placeFields = {
  timeZone: timeZoneSchema.optional().describe('An IANA zone, if not that of the person speaking'),
};

export const termsFields = {
  statement: statementSchema.describe('What is owed, complete in itself'),
  owedBy: partySchema.optional().describe('A name or a role. Default: the agent'),
  owedTo: partySchema.optional().describe('A name or a role. Default: the person speaking'),
  kind: z.enum(['promise', 'meeting']).optional().describe('Both parties owe a meeting'),
  due: dueSchema.optional(),
  ...placeFields,
  leadDays: z.number().min(0).max(365).optional().describe('How long ahead it starts to matter'),
  premises: z
    .array(statementSchema)
    .max(LEDGER.premises)
    .optional()
    .describe('What it was agreed on, and would not stand without'),
  rrule: z
    .string()
    .trim()
    .min(1)
    .max(1_000)
    .optional()
    .describe('Makes it a duty: an RFC 5545 rule. `due` is then the first, with a time of day'),
  act: z.boolean().optional().describe('Have the host open a commitment each time it is due'),
};

/** Not among a model's terms: it has `remind`, whose caps these would get around. */
export const reminderSchema = z
  .boolean()
  .optional()
  .describe('Send the statement to its conversation each time it is due');

export type Terms = z.output<z.ZodObject<typeof termsFields>> & { reminder?: boolean | undefined };

export const versionSchema = z
  .int()
  .min(1)
  .optional()
  .describe('Change nothing if it has moved on');

export const forceSchema = z.boolean().optional().describe('Needed to end a duty for good');

export const closingFields = {
  status: z.enum(['kept', 'failed', 'dropped', 'cancelled']).describe('"cancelled" is a mistake'),
  basis: z
    .enum([...KEPT_BASES, ...DROP_BASES])
    .optional()
    .describe(`If kept: ${KEPT_BASES.join(', ')}. If dropped: one of the others`),
  force_terminate: forceSchema,
};

export type Closing = z.output<z.ZodObject<typeof closingFields>>;

export const occurrenceSchema = z
  .string()
  .max(100)
  .describe('Its instant, in any offset, such as 2027-03-05T09:00:00+01:00');

export const filterFields = {
  status: z.enum(OBLIGATION_STATUSES).optional(),
  party: partySchema.optional().describe('On either side'),
  owedBy: partySchema.optional(),
  owedTo: partySchema.optional(),
  dueBefore: dueSchema.optional(),
  dueAfter: dueSchema.optional(),
};

export const reviewFilter = z.enum([...REVIEW_REASONS, 'any']);

export type Filter = z.output<z.ZodObject<typeof filterFields>> & {
  review?: z.output<typeof reviewFilter>;
};
