/** An MCP server's tool, as a tool of the host. */

import type { CallToolResult, Tool as Listed } from '@modelcontextprotocol/client';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import type { ToolEffect } from '../../../actors/core/protocols/rows.ts';
import type { Tool } from '../tools/port.ts';
import type { ServerOptions } from './options.ts';
import { toolName } from './port.ts';

type Args = Record<string, unknown>;

/** `idempotentHint` is never taken: a server does not know the host's idempotency key. */
export function effectOf({ name, annotations }: Listed, options: ServerOptions): ToolEffect {
  const isHinted = options.trustHints && annotations?.readOnlyHint === true;
  return isHinted || options.readOnly.includes(name) ? 'read' : 'write';
}

function asText(block: CallToolResult['content'][number]): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return block.uri;
  if (block.type !== 'resource') return `[${block.type} (${block.mimeType}) left out]`;
  return 'text' in block.resource ? block.resource.text : `[${block.resource.uri} left out]`;
}

/** JSON wherever the server gives it, also as text, so that an exact check can point into it. */
function resultOf({ content = [], structuredContent, isError }: CallToolResult): unknown {
  const text = content.map(asText).join('\n');
  if (isError) throw new Error(text || 'The server gave no reason.');
  if (structuredContent !== undefined) return structuredContent;
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : { text };
  } catch {
    return { text };
  }
}

/** A schema that cannot be compiled leaves the checking to the server. */
function problemFinder(schema: Listed['inputSchema']): (args: unknown) => string | undefined {
  try {
    const validate = new AjvJsonSchemaValidator().getValidator(schema as never);
    return (args) => validate(args).errorMessage;
  } catch {
    return () => undefined;
  }
}

export function toolFor(
  server: string,
  listed: Listed,
  options: ServerOptions,
  call: (args: Args, signal: AbortSignal) => Promise<CallToolResult>,
): Tool<Args> {
  const { $schema: _, ...parameters } = listed.inputSchema;
  let problemWith: ReturnType<typeof problemFinder> | undefined;
  return {
    name: toolName(server, listed.name),
    description: listed.description ?? listed.title ?? listed.name,
    parameters: { properties: {}, ...parameters },
    effect: effectOf(listed, options),
    needsApproval: options.needsApproval.includes(listed.name),
    timeoutSeconds: options.timeoutSeconds,
    validate(args) {
      problemWith ??= problemFinder(listed.inputSchema);
      const problem = problemWith(args);
      return problem === undefined ? { value: args as Args } : { problem };
    },
    run: async (args, { signal }) => resultOf(await call(args, signal)),
  };
}
