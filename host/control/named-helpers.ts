/** Helpers that an agent's definition names, each with its own persona, model and tools. */

import { z } from 'zod';
import type { NamedHelper } from '../../actors/core/protocols/config.ts';
import { priceSchema } from '../../actors/core/protocols/settings.ts';
import type { McpServer } from '../adapters/mcp/servers.ts';
import type { ModelFunction } from '../adapters/models/port.ts';
import { type Model, modelFunction } from '../adapters/models/resolve.ts';
import type { Tuning } from '../adapters/models/tuning.ts';
import { suggest } from '../kernel/nearest.ts';

export interface HelperDefinition extends Omit<NamedHelper, 'contextTokens'> {
  /** By default, the model of the `helper` role. Settings alone apply to that one. */
  model?: Model | Tuning;
}

export interface Helper extends NamedHelper {
  model: ModelFunction;
}

export function namedHelpersSchema<M extends z.ZodType>(model: M) {
  return z.record(
    z.string().regex(/^[\w-]{1,64}$/, { error: 'must be 1 to 64 letters, digits, "_" or "-"' }),
    z.strictObject({
      description: z.string().trim().min(1),
      persona: z.string().optional(),
      tools: z.array(z.string()),
      model: model.optional(),
      price: priceSchema.optional(),
    }),
  );
}

export function resolveHelpers(
  agent: string,
  definitions: Record<string, HelperDefinition>,
  fallback: ModelFunction,
): Map<string, Helper> {
  return new Map(
    Object.entries(definitions).map(([name, { model: given, ...helper }]) => {
      const field = `Agent "${agent}": namedHelpers.${name}.model`;
      const model = given ? modelFunction(field, given, fallback) : fallback;
      return [name, { ...helper, model, contextTokens: model.contextTokens }];
    }),
  );
}

/** A server's tools come and go, so any name that could be one of them will do. */
export function helpersProblem(
  helpers: ReadonlyMap<string, Helper>,
  tools: readonly string[],
  servers: readonly McpServer[],
): string | undefined {
  const isKnown = (tool: string): boolean =>
    tools.includes(tool) || servers.some(({ name }) => tool.startsWith(`${name}_`));
  for (const [name, helper] of helpers) {
    const unknown = helper.tools.find((tool) => !isKnown(tool));
    if (unknown !== undefined)
      return `namedHelpers.${name}.tools: the agent has no tool "${unknown}". ${suggest(unknown, tools)}`;
  }
  return undefined;
}
