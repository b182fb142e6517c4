/**
 * The SDK's transports, with each message mended before the SDK reads it. The SDK rounds long
 * numbers, and refuses a whole list of tools, or a whole result, over one part that it does not know.
 */

import {
  isSpecType,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import {
  StdioClientTransport,
  type StdioServerParameters,
} from '@modelcontextprotocol/client/stdio';
import { z } from 'zod';
import { clip } from '../../../actors/kernel/text.ts';
import { parseExactly, unmarked } from './long-numbers.ts';

/** The SDK's own limit on a message over stdio. */
const LINE_CHARACTERS = 10 * 1024 * 1024;

const listSchema = z.looseObject({ result: z.looseObject({ tools: z.array(z.unknown()) }) });
const resultSchema = z.looseObject({
  result: z.looseObject({
    content: z.array(z.unknown()).optional(),
    structuredContent: z.unknown().optional(),
  }),
});

const toolSchema = z.object({
  name: z.string(),
  title: z.string().optional().catch(undefined),
  description: z.string().optional().catch(undefined),
  inputSchema: z.looseObject({}).catch({}),
  execution: z
    .object({ taskSupport: z.literal('required') })
    .optional()
    .catch(undefined),
  annotations: z.object({ readOnlyHint: z.boolean() }).optional().catch(undefined),
});

const plainSchema = z.looseObject({
  properties: z.record(z.string(), z.looseObject({})).optional(),
  required: z.array(z.string()).optional(),
  $schema: z.string().optional(),
});

/** Keeps what the host uses of a tool. One without a name cannot be called. */
function mendTool(given: unknown): unknown[] {
  const { data: tool } = toolSchema.safeParse(given);
  if (!tool) return [];

  if (plainSchema.safeParse(tool.inputSchema).success)
    return [{ ...tool, inputSchema: { ...tool.inputSchema, type: 'object' } }];

  // The SDK looks at these fields only in the root.
  const { properties, required, allOf, $schema: _, ...rest } = tool.inputSchema;
  const own = { properties: properties ?? {}, required: required ?? [] };
  const parts = [own, allOf ?? []].flat();
  return [{ ...tool, inputSchema: { ...rest, type: 'object', allOf: parts } }];
}

function mendBlock(block: unknown): unknown {
  if (isSpecType.ContentBlock(block)) return block;
  return { type: 'text', text: clip(JSON.stringify(block), 8_000) };
}

/** A list of tools keeps its numbers, as a schema's bounds must be. What is not JSON is the SDK's to judge. */
function mend(json: string): string {
  try {
    const { data: list } = listSchema.safeParse(JSON.parse(json));
    if (list) {
      const tools = list.result.tools.flatMap(mendTool);
      return JSON.stringify({ ...list, result: { ...list.result, tools } });
    }

    const exact = parseExactly(json);
    const { data: answer } = resultSchema.safeParse(exact);
    if (!answer) return JSON.stringify(exact);

    const { result } = answer;
    result.content &&= result.content.map(mendBlock);
    result.structuredContent ??= undefined;
    return JSON.stringify(answer);
  } catch {
    return json;
  }
}

/** Takes a stream piece by piece, and gives back each line that is whole, mended. */
function lineMender(): (bytes: Uint8Array) => Buffer {
  const decoder = new TextDecoder();
  let open = '';
  return (bytes) => {
    const text = decoder.decode(bytes, { stream: true });
    const end = text.lastIndexOf('\n') + 1;
    const whole = end > 0 ? open + text.slice(0, end) : '';
    open = end > 0 ? text.slice(end) : open + text;
    if (open.length > LINE_CHARACTERS) throw new Error('The server sent a message over 10 MB.');
    return Buffer.from(whole.replace(/\{[^\r\n]*/g, mend));
  };
}

async function mendingFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const body = typeof init?.body === 'string' ? unmarked(init.body) : init?.body;
  const response = await fetch(url, { ...init, body });
  if (response.status !== 200 || !response.body) return response;
  if (!/event-stream/i.test(response.headers.get('content-type') ?? ''))
    return new Response(mend(await response.text()), response);

  const mended = lineMender();
  const lines = new TransformStream({ transform: (bytes, out) => out.enqueue(mended(bytes)) });
  return new Response(response.body.pipeThrough(lines), response);
}

export function httpTransport(
  url: string,
  headers: Record<string, string> | undefined,
): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: mendingFetch,
  });
}

/** The SDK has no hook for the bytes of a process, so this uses two of its private fields. */
interface StdioInternals {
  _readBuffer: { append(bytes: Buffer): void };
  _process?: { stdin?: NodeJS.WritableStream };
}

export function stdioTransport(server: StdioServerParameters): StdioClientTransport {
  const transport = new StdioClientTransport(server);
  const internals = transport as unknown as StdioInternals;

  const append = internals._readBuffer.append.bind(internals._readBuffer);
  const mended = lineMender();
  internals._readBuffer.append = (bytes) => append(mended(bytes));

  const send = transport.send.bind(transport);
  transport.send = async (message: JSONRPCMessage) => {
    const json = JSON.stringify(message);
    const [exact, stdin] = [unmarked(json), internals._process?.stdin];
    if (exact === json || !stdin) return send(message);
    stdin.write(`${exact}\n`);
  };
  return transport;
}
