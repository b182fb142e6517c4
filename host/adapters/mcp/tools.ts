/** An MCP server's tool, as a tool of the host. */

import type { CallToolResult, Tool as Listed } from '@modelcontextprotocol/client';
import type { ToolEffect } from '../../../actors/core/protocols/rows.ts';
import { portableSchema } from '../models/portable-schema.ts';
import type { Tool, ToolContext } from '../tools/port.ts';
import { compileSchema } from './json-schema.ts';
import { hasRoundedNumber, marked, withNumbers } from './long-numbers.ts';
import type { ServerOptions } from './options.ts';
import { resultOf } from './results.ts';
import { toolName } from './tool-name.ts';

type Args = Record<string, unknown>;

const ROUNDED =
  'A whole number of over 15 digits must be given as a string, to keep all its digits';

/** `idempotentHint` is never taken: a server does not know the host's idempotency key. */
export function effectOf({ name, annotations }: Listed, options: ServerOptions): ToolEffect {
  const isHinted = options.trustHints && annotations?.readOnlyHint === true;
  return isHinted || options.readOnly.includes(name) ? 'read' : 'write';
}

/** A schema that cannot be compiled leaves the checking to the server. */
function problemFinder(schema: Listed['inputSchema']): (args: unknown) => string | undefined {
  try {
    return compileSchema(schema);
  } catch {
    return () => undefined;
  }
}

export function toolFor(
  server: string,
  listed: Listed,
  options: ServerOptions,
  call: (args: Args, context: ToolContext) => Promise<CallToolResult>,
): Tool<Args> {
  const { $schema: _, ...parameters } = listed.inputSchema;
  const shape = [portableSchema(parameters)];
  let problemWith: ReturnType<typeof problemFinder> | undefined;
  return {
    name: toolName(server, listed.name),
    description: listed.description ?? listed.title ?? listed.name,
    parameters: { properties: {}, ...parameters },
    effect: effectOf(listed, options),
    needsApproval: options.needsApproval.includes(listed.name),
    needsReview: options.needsReview.includes(listed.name),
    onObjection: options.onObjection,
    timeoutSeconds: options.timeoutSeconds,
    validate(args) {
      problemWith ??= problemFinder(listed.inputSchema);
      const problem = hasRoundedNumber(args)
        ? ROUNDED
        : problemWith(withNumbers(args, shape, Number));
      return problem === undefined ? { value: args as Args } : { problem };
    },
    run: async (args, context) =>
      resultOf(await call(withNumbers(args, shape, marked) as Args, context)),
  };
}
