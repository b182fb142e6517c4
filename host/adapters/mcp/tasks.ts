/** Calls a tool that runs only as a task, and waits for its result. The SDK does not. */

import {
  type CallToolResult,
  type Client,
  ProtocolError,
  specTypeSchemas,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { UnknownResult } from '../tools/port.ts';

const startedSchema = z.object({ task: z.object({ taskId: z.string() }) });

export async function callAsTask(
  client: Client,
  call: { name: string; arguments: Record<string, unknown> },
  options: { signal: AbortSignal; timeout: number },
): Promise<CallToolResult> {
  const start = { method: 'tools/call', params: { ...call, task: {} } };
  const { task: params } = await client.request(start, startedSchema, options);
  try {
    const wait = { method: 'tasks/result', params };
    return await client.request(wait, specTypeSchemas.CallToolResult, options);
  } catch (cause) {
    if (!(cause instanceof ProtocolError))
      client.request({ method: 'tasks/cancel', params }, z.unknown()).catch(() => {});
    // The task has begun, so no failure from here on shows that nothing was done.
    throw new UnknownResult('its task was started', { cause });
  }
}
