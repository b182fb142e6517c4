/** What went quietly wrong with a call that was answered. */

import type { ModelRequest, ModelWarning } from '../../../actors/core/protocols/model.ts';
import { CHARACTERS_PER_TOKEN } from '../../../actors/core/tables/transcript.ts';
import { count } from '../../../actors/kernel/text.ts';
import { recordsIn } from './loose-json.ts';
import type { Step } from './sdk-types.ts';

/** A server that cuts a prompt keeps about half of at least a 2,048-token window. A lower count means something else. */
const LEAST_WINDOW_TOKENS = 1_020;
/** Tokenizers differ, but not by this much. */
const FAR_SHORTER = 0.6;

/** On the low side: it leaves out reasoning, which a server may drop, and runs of one character. */
function tokensSent({ system, messages, tools }: ModelRequest): number {
  const said = messages.map((message) =>
    message.role === 'tool'
      ? message.result
      : [message.text, 'toolCalls' in message ? message.toolCalls : []],
  );
  const text = JSON.stringify([system, said, tools]).replace(/(\\.|.)\1+/g, '$1');
  return Math.round(text.length / CHARACTERS_PER_TOKEN);
}

function promptCut(request: ModelRequest, reported: number): ModelWarning[] {
  const sent = reported < LEAST_WINDOW_TOKENS ? 0 : tokensSent(request);
  if (reported >= sent * FAR_SHORTER) return [];

  const message =
    `The server read ${reported} tokens of a prompt of about ${sent}, so it is probably cutting prompts short. ` +
    "With Ollama, name the model as ollama:NAME. With another server, enlarge its context window and give that size as the model's contextTokens.";
  return [{ code: 'prompt_cut', message }];
}

function reasoningDropped({ providerMetadata }: Step): ModelWarning[] {
  const dropped = recordsIn(providerMetadata?.anthropic?.inputTransformations).length;
  const message = `Anthropic dropped ${count(dropped, 'block')} of earlier reasoning that no longer matched the prompt. The model may think those steps through again.`;
  return dropped > 0 ? [{ code: 'reasoning_dropped', message }] : [];
}

export function warningsOf(request: ModelRequest, step: Step, inputTokens: number): ModelWarning[] {
  return [...promptCut(request, inputTokens), ...reasoningDropped(step)];
}
