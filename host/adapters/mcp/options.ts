/** The MCP servers whose tools an agent is given. */

import { z } from 'zod';
import { shortNameSchema } from '../../../actors/features/sources/definition.ts';
import { objectionRouteSchema } from '../tools/port.ts';

/** YAML reads `8080` and `true` as other things than the text that a process is given. */
const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const toolNames = z.array(z.string().min(1));

const serverSchema = z
  .strictObject({
    /** Other clients' configs have it. `command` or `url` already says which. */
    type: z.enum(['stdio', 'http', 'streamable-http']).optional(),

    command: z.string().trim().min(1).optional(),
    args: z.array(word).optional(),
    env: z.record(z.string(), word).optional(),
    cwd: z.string().min(1).optional(),

    url: z.url({ protocol: /^https?$/, error: 'must be an http or https address' }).optional(),
    headers: z.record(z.string(), word).optional(),

    /** The only tools to offer. Default: all. */
    tools: toolNames.optional(),
    /** Tools that change nothing. Any other is a write. */
    readOnly: toolNames.default([]),
    /** Takes the server's word for which of its tools change nothing. */
    trustHints: z.boolean().default(false),
    needsApproval: toolNames.default([]),
    needsReview: toolNames.default([]),
    onObjection: objectionRouteSchema.optional(),
    timeoutSeconds: z.number().positive().max(86_400).default(120),
    startSeconds: z.number().positive().max(600).default(30),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), {
    error: 'needs a command to run or a url to reach, and not both',
  })
  .refine(({ url, args, env }) => !(url && (args ?? env)), {
    error: 'takes args and env only with a command. Send credentials to a url as headers',
  })
  .refine(({ command, headers }) => !(command && headers), {
    error: 'takes headers only with a url. Give a command its credentials as env',
  });

export const mcpServersSchema = z.record(shortNameSchema, serverSchema, {
  error: ({ code }) =>
    code === 'invalid_key' ? 'is not a name of 1 to 32 letters, digits, "_" or "-"' : undefined,
});

export type McpServers = Record<string, z.input<typeof serverSchema>>;
export type ServerOptions = z.output<typeof serverSchema>;
