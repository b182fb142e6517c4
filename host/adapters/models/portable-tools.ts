/**
 * Offers a request's tools in a form that every provider takes. A provider refuses the whole request
 * over one tool, so a tool that it would refuse, or has no room for, is described in the system
 * prompt and called through one more tool. The host never sees that one.
 */

import type {
  ModelMessage,
  ModelReply,
  ModelRequest,
  ToolSpec,
} from '../../../actors/core/protocols/model.ts';
import { fence } from '../../../actors/kernel/fence.ts';
import { isRecord } from '../../../actors/kernel/json.ts';
import { readCall } from './arguments.ts';
import { familyOf } from './dialects.ts';
import { portableSchema } from './portable-schema.ts';
import { canOffer } from './provider-tools.ts';
import type { SdkModel } from './sdk-types.ts';

/** OpenAI's limit, which compatible servers and some of Google's models share. */
const MOST_TOOLS = 128;
/** Google's rule for a tool's name, and Anthropic's for an argument's. */
const TOOL_NAME = /^[A-Za-z_]/;
const ARGUMENT_NAME = /^[A-Za-z0-9_.-]{1,64}$/;
/** Well within what the AI SDK will convert for Google. */
const SCHEMA_CHARACTERS = 60_000;

/** The arguments are text, since some providers can fill only an object whose fields they know. */
const DISPATCHER: ToolSpec = {
  name: 'call_listed_tool',
  description: 'Calls one of the tools that the system prompt lists under more_tools.',
  parameters: {
    type: 'object',
    properties: {
      name: { type: 'string' },
      arguments: { type: 'string', description: "A JSON object that fits that tool's parameters" },
    },
    required: ['name', 'arguments'],
  },
};

type Call = NonNullable<ModelReply['toolCalls']>[number];

function portable({ name, description, parameters }: ToolSpec): ToolSpec | undefined {
  const whole = portableSchema(parameters);
  if (!whole || !TOOL_NAME.test(name) || name === DISPATCHER.name) return undefined;

  // Some servers show the model nothing of the root but its fields.
  const { description: rules, ...schema } = whole;
  const fits =
    Object.keys(schema.properties ?? {}).every((key) => ARGUMENT_NAME.test(key)) &&
    JSON.stringify(schema).length <= SCHEMA_CHARACTERS;
  const told = [description, rules].filter(Boolean).join('\n');
  return fits ? { name, description: told, parameters: schema } : undefined;
}

function throughDispatcher(message: ModelMessage, listed: ReadonlySet<string>): ModelMessage {
  const { name: dispatcher } = DISPATCHER;
  if (message.role === 'tool' && listed.has(message.name)) return { ...message, name: dispatcher };
  if (message.role !== 'assistant') return message;

  const toolCalls = message.toolCalls.map((call) => {
    if (!listed.has(call.name)) return call;
    const text = typeof call.args === 'string' ? call.args : JSON.stringify(call.args);
    return { ...call, name: dispatcher, args: { name: call.name, arguments: text } };
  });
  return { ...message, toolCalls };
}

function dispatched(call: Call, tools: readonly ToolSpec[]): Call {
  const { name, arguments: given = '' } = isRecord(call.args) ? call.args : {};
  if (call.name !== DISPATCHER.name || typeof name !== 'string') return call;
  const input = typeof given === 'string' ? given : JSON.stringify(given ?? {});
  return { ...call, ...readCall(tools, name, input) };
}

/** The same tools always give the same offer. The host's own come first, so they keep their places. */
export async function withPortableTools(
  model: SdkModel,
  request: ModelRequest,
  call: (request: ModelRequest) => Promise<ModelReply>,
): Promise<ModelReply> {
  const native = request.tools.filter((tool) => tool.provider && canOffer(model, tool));
  const tools = request.tools.filter((tool) => !tool.provider);
  const most = familyOf(model) === 'anthropic' ? Number.POSITIVE_INFINITY : MOST_TOOLS;
  const room = most - native.length;

  const fit = tools.flatMap((tool) => portable(tool) ?? []);
  if (fit.length === tools.length && fit.length <= room)
    return call({ ...request, tools: [...fit, ...native] });

  const direct = fit.slice(0, room - 1);
  const others = tools.filter(({ name }) => !direct.some((tool) => tool.name === name));
  const listed = new Set(others.map(({ name }) => name));
  const listing = fence('more_tools', others.map((tool) => JSON.stringify(tool)).join('\n'));

  const reply = await call({
    ...request,
    system: `${request.system}\n\nYou also have these tools. Call them with ${DISPATCHER.name}.\n${listing}`,
    tools: [...direct, DISPATCHER, ...native],
    messages: request.messages.map((message) => throughDispatcher(message, listed)),
  });
  return { ...reply, toolCalls: reply.toolCalls?.map((made) => dispatched(made, tools)) };
}
