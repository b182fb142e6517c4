/** The `output` of a question: what is stored and shown to the agent, and how a value is checked. */

import { z } from 'zod';
import { jsonSchemaOf } from '../../../actors/core/protocols/host-tool.ts';
import { type Json, jsonSchema } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import { fitsBytes } from '../../../actors/kernel/text.ts';
import type { OutputCheck } from '../../../host/engine/core.ts';
import { jsonSchemaCheck } from '../../../host/engine/effects/output.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import { messageOf } from '../../../host/kernel/errors.ts';

/** A zod 4 schema or a JSON Schema. */
export type OutputSchema = z.core.$ZodType | object;

export type OutputOf<Schema> = Schema extends z.core.$ZodType
  ? z.output<Schema>
  : Schema extends undefined
    ? undefined
    : Json;

export interface Output {
  schema: Record<string, Json>;
  check: OutputCheck;
}

function storable(schema: unknown): Output['schema'] {
  const parsed = z.record(z.string(), jsonSchema).safeParse(schema);
  if (!parsed.success) throw new Error('it is neither');
  if (!fitsBytes(JSON.stringify(parsed.data), LIMITS.messageBytes))
    throw new Error(`it is over ${LIMITS.messageBytes / 1024} KB`);
  return parsed.data;
}

export async function outputFrom(given: OutputSchema): Promise<Output> {
  try {
    if (!(given instanceof z.core.$ZodType)) {
      const schema = storable(given);
      return { schema, check: await jsonSchemaCheck(schema) };
    }
    return {
      schema: storable(jsonSchemaOf(given as z.ZodType)),
      async check(value) {
        const { success, data, error } = await z.safeParseAsync(given, value);
        return success ? { value: data } : { problem: describeIssues(error.issues) };
      },
    };
  } catch (error) {
    throw invalidInput(`output: must be a zod 4 schema or a JSON Schema (${messageOf(error)}).`);
  }
}
