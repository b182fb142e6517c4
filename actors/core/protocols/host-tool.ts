/** A host tool acts on the agent's own state. It runs inside the step and returns at once. */

import { z } from 'zod';
import type { Json } from '../../kernel/json.ts';
import { isRefusal, parse, refuse } from '../../kernel/refusal.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Attachment } from './attachments.ts';
import type { ToolSpec } from './model.ts';
import type { FinalCall, TurnContext } from './turn.ts';

/** Marks a result that ends the turn: the call that a sub-agent owed, or an agent's silence. */
export const FINAL = Symbol('final call');

/** Marks the attachments that go with a result. */
export const ATTACHED = Symbol('attachments');

export type HostToolResult =
  { [key: string]: Json | undefined; [ATTACHED]?: Attachment[] } | { [FINAL]: FinalCall };

export interface HostTool {
  spec: ToolSpec;
  /** Set if an agent's own tool may have its name, and then takes its place. */
  givesWay?: boolean | undefined;
  run(tx: AgentTransaction, turn: TurnContext, args: Json): HostToolResult;
}

/** All of a turn that decides which host tools it has. */
export type ToolUser = Pick<TurnContext, 'role' | 'origin' | 'parent' | 'silenceMs'>;

export function jsonSchemaOf(
  schema: z.ZodType,
  override?: z.core.ToJSONSchemaParams['override'],
): ToolSpec['parameters'] {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override,
  });
  return parameters;
}

/** Every call pays for these words, and a refusal names the bound that was broken. */
const UNSAID = [
  'minLength',
  'maxLength',
  'minimum',
  'maximum',
  'minItems',
  'maxItems',
  'pattern',
  'propertyNames',
] as const;

function briefSchemaOf(schema: z.ZodType): ToolSpec['parameters'] {
  return jsonSchemaOf(schema, ({ jsonSchema }) => {
    for (const keyword of UNSAID) delete jsonSchema[keyword];
    if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  });
}

/** Models often write `null` for an argument that they mean to leave out. */
function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;

  const isData = (key: string): boolean => key === 'args' || key === 'value';
  const fields = Object.entries(value).filter(([key, field]) => field !== null || key === 'value');
  return Object.fromEntries(
    fields.map(([key, field]) => [key, isData(key) ? field : withoutNulls(field)]),
  );
}

export function hostTool<T>(tool: {
  name: string;
  description: string;
  input: z.ZodType<T>;
  givesWay?: boolean;
  run(tx: AgentTransaction, turn: TurnContext, args: T): HostToolResult;
}): HostTool {
  const { name, description, input, givesWay } = tool;
  return {
    givesWay,
    spec: { name, description, parameters: briefSchemaOf(input) },
    run(tx, turn, args) {
      if (typeof args === 'string') {
        return refuse(
          'invalid_input',
          'The arguments were not a valid JSON object. Send the call again.',
        );
      }
      const parsed = parse(input, withoutNulls(args));
      if (!isRefusal(parsed)) return tool.run(tx, turn, parsed.value);
      return refuse(
        parsed.error.code,
        `${parsed.error.message}. Correct the call and send it again.`,
      );
    },
  };
}
