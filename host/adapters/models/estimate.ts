/** Caps must hold on a model that counts nothing, so what it leaves out is worked out from lengths. */

import type { ModelRequest, Reply, ToolSpec } from '../../../actors/core/protocols/model.ts';
import { CHARACTERS_PER_TOKEN } from '../../../actors/core/tables/transcript.ts';
import { attachmentsIn, withoutBytes } from './attachments.ts';

/** About what the providers charge for a large image, or for a page. */
const ATTACHMENT_TOKENS = 1_600;

/** Tools are most of a short request, and the same from call to call. */
const toolLengths = new WeakMap<ToolSpec, number>();

function lengthOf(tool: ToolSpec): number {
  const length = toolLengths.get(tool) ?? JSON.stringify(tool).length;
  toolLengths.set(tool, length);
  return length;
}

function tokensIn(content: unknown, system = '', tools: readonly ToolSpec[] = []): number {
  const characters = tools.reduce((sum, tool) => sum + lengthOf(tool), system.length);
  return Math.ceil((JSON.stringify(content).length + characters) / CHARACTERS_PER_TOKEN);
}

/** A count of 0 is taken as missing: no prompt is empty, and some servers send zeros for "unknown". */
export function withEstimates(reply: Reply, request: () => ModelRequest): Reply {
  const { text, toolCalls, providerData, usage } = reply;
  if (usage.inputTokens > 0 && usage.outputTokens > 0) return reply;

  const { system, messages, tools } = request();
  const files = attachmentsIn(messages).length * ATTACHMENT_TOKENS;
  const input = usage.inputTokens > 0 ? 0 : tokensIn(withoutBytes(messages), system, tools) + files;
  const output = usage.outputTokens > 0 ? 0 : tokensIn([text, toolCalls, providerData]);
  return {
    ...reply,
    usage: {
      ...usage,
      inputTokens: usage.inputTokens + input,
      outputTokens: usage.outputTokens + output,
      estimatedTokens: usage.estimatedTokens + input + output,
    },
  };
}
