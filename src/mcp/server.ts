/** The MCP server: an outside agent's tools, over whichever transport. */

import { createRequire } from 'node:module';
import { type CallToolResult, Server, type Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { jsonSchemaOf } from '../../actors/core/protocols/host-tool.ts';
import type { ToolSpec } from '../../actors/core/protocols/model.ts';
import type { Json } from '../../actors/kernel/json.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { textSchema } from '../../actors/kernel/text.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import type { ExternalSession } from './session.ts';

/** Clients commonly give up on a call after a minute. */
const WAIT_SECONDS = 45;

const INSTRUCTIONS =
  'Pinhold holds you to your word. Before you start on a task, call commit with a key and a full ' +
  'description in the words of whoever asked. The host writes the criteria: see them with read_pins. ' +
  'Do the work with your own tools, then call end_attempt. A verifier looks for itself, and only its ' +
  'pass clears the commitment. If you are blocked, call wait_on. Never say that work is done while it is pinned.';

const { version } = createRequire(import.meta.url)('pinhold/package.json') as { version: string };

const endingSchema = z.object({
  text: textSchema(LIMITS.messageBytes).optional().describe('Your final answer'),
});

/** A hosted agent is shown its pins, and ends its attempts, without a tool. */
const READ_PINS: ToolSpec = {
  name: 'read_pins',
  description:
    "Your pins: each open commitment with its criteria and last verdict, and people's answers.",
  parameters: jsonSchemaOf(z.object({})),
};

const END_ATTEMPT: ToolSpec = {
  name: 'end_attempt',
  description:
    'Say that you have finished, and wait for the verdict on all your open commitments. ' +
    'If "held" is true, carry on as "text" says. Attempts are limited.',
  parameters: jsonSchemaOf(endingSchema),
};

const READS = [READ_PINS.name, 'review_commitments', 'list_obligations'];

/** These delete a note, or close on somebody's word. The others add, or revise the agent's own text. */
const DESTRUCTIVE = ['unpin', 'close_obligation', 'settle_occurrence'];

function listed({ name, description, parameters }: ToolSpec): Tool {
  return {
    name,
    description,
    inputSchema: { ...parameters, type: 'object' },
    annotations: {
      readOnlyHint: READS.includes(name),
      destructiveHint: DESTRUCTIVE.includes(name),
      openWorldHint: false,
    },
  };
}

function answer(result: unknown, isError = false): CallToolResult {
  const text = typeof result === 'string' ? result : JSON.stringify(result);
  return { content: [{ type: 'text', text }], isError };
}

async function call(session: ExternalSession, name: string, args: Json): Promise<CallToolResult> {
  const { agent, conversation, from } = session;
  const host = await session.host();

  if (name === READ_PINS.name)
    return answer((await host.getOutsideRegister({ agent, conversation, from })).text);
  if (name === END_ATTEMPT.name) {
    const { text } = checkInput(endingSchema, args);
    return answer(
      await host.settleOutside({ agent, conversation, from, text, waitSeconds: WAIT_SECONDS }),
    );
  }
  const { result, isError } = await host.callOutsideTool({ agent, conversation, from, name, args });
  return answer(result, isError);
}

export function mcpServer(session: ExternalSession): Server {
  const server = new Server(
    { name: 'pinhold', version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  server.setRequestHandler('tools/list', async () => {
    const { items } = await (await session.host()).listOutsideTools({ agent: session.agent });
    return { tools: [...items, READ_PINS, END_ATTEMPT].map(listed) };
  });
  server.setRequestHandler('tools/call', ({ params }) =>
    call(session, params.name, (params.arguments ?? {}) as Json).catch((error: unknown) => {
      if (!(error instanceof PinholdError)) throw error;
      return answer({ error: { code: error.code, message: error.message } }, true);
    }),
  );
  return server;
}
