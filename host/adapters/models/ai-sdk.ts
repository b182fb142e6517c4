/**
 * The model port over an AI SDK language model. It calls the model's own `doGenerate` and
 * `doStream`, beneath the SDK's loop, so nothing runs a tool, prints, or retries after an outage.
 */

import type { ModelReply, ModelRequest } from '../../../actors/core/protocols/model.ts';
import { messageOf } from '../../kernel/errors.ts';
import { attachmentsIn, hashesOf, without } from './attachments.ts';
import { breaksRules, mayForceCall } from './dialects.ts';
import { asModelError } from './failures.ts';
import { LiveText } from './live-text.ts';
import type { ModelCallOptions } from './port.ts';
import { withPortableTools } from './portable-tools.ts';
import { callOptions } from './prompt.ts';
import { throughPauses } from './provider-tools.ts';
import { holdsRefusal, replyOf, textOf } from './reply.ts';
import type { CallOptions, CurrentModel, SdkModel, Step } from './sdk-types.ts';
import { watchSilence } from './silence.ts';
import { gather } from './stream.ts';
import { beginsInThought } from './thinking.ts';

/** What calls have shown about a model, so that finding out costs one call in all. */
export interface Findings {
  cannotStream?: boolean;
  /** Its own `fetch` gave up waiting for a whole answer. */
  mustStream?: boolean;
  cannotBeForced?: boolean;
  /** Its last reply closed a `<think>` that its chat template had opened. */
  beginsInThought?: boolean;
}

export interface LanguageModelOptions extends ModelCallOptions {
  /** The key in use, to be kept out of error messages. */
  secret?: string | undefined;
  findings: Findings;
}

/** Gives `undefined` if the model turns out not to stream. */
async function streamStep(
  model: CurrentModel,
  call: CallOptions,
  options: LanguageModelOptions,
): Promise<Step | undefined> {
  const { onText, secret } = options;
  const { signal, heard, stop } = watchSilence(options);
  try {
    const opened = await model.doStream({ ...call, abortSignal: signal, includeRawChunks: true });
    const { ending, error, ...rest } = await gather(opened.stream, { onText, heard });
    if (ending && !error) return { ...ending, ...rest };

    const contentType = opened.response?.headers?.['content-type'] ?? '';
    if (rest.content.length === 0 && /\bjson\b/i.test(contentType)) return undefined;
    throw asModelError(error ?? 'the reply was cut off before its end', {
      midStream: true,
      secret,
    });
  } catch (error) {
    signal.throwIfAborted();
    if (/^not implemented/i.test(messageOf(error))) return undefined;
    throw error;
  } finally {
    stop();
  }
}

async function takeStep(
  model: CurrentModel,
  call: CallOptions,
  isWatched: boolean,
  options: LanguageModelOptions,
): Promise<Step> {
  const { findings, signal, secret } = options;
  const streams = (isWatched || findings.mustStream) && !findings.cannotStream;
  try {
    const streamed = streams && (await streamStep(model, call, options));
    if (streamed) return streamed;

    const whole = await model.doGenerate(call);
    if (streams) findings.cannotStream = true;
    return { ...whole, isRefusal: holdsRefusal(whole.response?.body) };
  } catch (error) {
    signal.throwIfAborted();
    if (/headers timeout/i.test(messageOf(error))) findings.mustStream = true;
    throw asModelError(error, { secret });
  }
}

/** A top-level agent's reply is streamed. Nobody watches a sub-agent's. */
async function callOnce(
  given: SdkModel,
  request: ModelRequest,
  options: LanguageModelOptions,
): Promise<ModelReply> {
  // The SDK's previous version takes the same calls. `Step` covers how its answers differ.
  const model = given as CurrentModel;
  options.identify?.({ provider: model.provider, model: model.modelId });

  const { findings } = options;
  const call = callOptions(model, request, options);
  const isWatched = request.role === 'agent';
  const live = new LiveText(isWatched ? options.onText : () => {}, findings.beginsInThought);
  const watched = { ...options, onText: (text: string) => live.add(text) };
  const take = (toolChoice?: CallOptions['toolChoice']): Promise<Step> =>
    throughPauses((said) =>
      takeStep(
        model,
        { ...call, toolChoice, prompt: [...call.prompt, ...said] },
        isWatched,
        watched,
      ),
    );

  // Any tool will do, not only the owed one: a verifier must be able to look first.
  async function forced(): Promise<Step> {
    try {
      return await take({ type: 'required' });
    } catch (error) {
      const { kind, message } = asModelError(error);
      if (kind !== 'rejected' && !/tool.choice/i.test(message)) throw error;
      const step = await take();
      findings.cannotBeForced = true;
      return step;
    }
  }

  const forces = request.owedCall && !findings.cannotBeForced && mayForceCall(model, call);
  const step = await (forces ? forced() : take());
  if (textOf(step)) findings.beginsInThought = beginsInThought(textOf(step));

  const reply = replyOf(model, request, step);
  if (!reply.unreadCall) live.end(reply.text ?? '');
  return reply;
}

export async function callLanguageModel(
  model: SdkModel,
  request: ModelRequest,
  options: LanguageModelOptions,
): Promise<ModelReply> {
  const leftOut = hashesOf(
    attachmentsIn(request.messages).filter((file) => breaksRules(model, file)),
  );
  const reply = await withPortableTools(model, without(request, leftOut), (sent) =>
    callOnce(model, sent, options),
  );
  return leftOut.length > 0 ? { ...reply, leftOut } : reply;
}
