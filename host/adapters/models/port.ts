/** The one seam to a model. */

import {
  type ModelFailure,
  type ModelReply,
  type ModelRequest,
  modelReplySchema,
  type Reply,
} from '../../../actors/core/protocols/model.ts';
import { isTooDeep, type Json, jsonSchema } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import { wellFormed } from '../../../actors/kernel/text.ts';
import { messageOf } from '../../kernel/errors.ts';
import { abortable, usableDelay } from '../../kernel/ports.ts';
import { suspects, without } from './attachments.ts';
import { withEstimates } from './estimate.ts';
import { merged, type Tuning } from './tuning.ts';

export interface ModelCallOptions {
  signal: AbortSignal;
  /** Call it with each piece of text as it arrives. The reply must still hold the whole text. */
  onText(text: string): void;
  /** Call it when the model has sent nothing for a while, and a waiting person is told. */
  onSilence?(): void;
  /** Call it when anything but text arrives, such as reasoning, so that the model is not shown as silent. */
  onHeard?(): void;
  /** The settings of this role's model, if it has any. */
  tuning?: Tuning;
  /** Call it to name the model in the call's trace span. */
  identify?(identity: { provider: string; model: string }): void;
}

/**
 * Makes one call and runs no tools. It must not retry: the host does, within its bounds. Throw a
 * `ModelError` to say what kind of failure it met; anything else thrown counts as `rejected`.
 */
export interface ModelFunction {
  (request: ModelRequest, options: ModelCallOptions): ModelReply | Promise<ModelReply>;
  /** The model's context window, where it is known. */
  contextTokens?: number | undefined;
  /** The types of attachment that it can be shown. It is told of the others in words. */
  mediaTypes?: readonly string[] | undefined;
  /** Which model it is, where that is known. A cluster's hosts compare it. */
  label?: string | undefined;
}

/** The host's own functions, which take a request as the core builds it. */
const OWN = new WeakSet<ModelFunction>();

/** For a function that stands in front of a model: gives it what is known of that model. */
export function standingFor(
  {
    contextTokens,
    mediaTypes,
    label,
  }: Pick<ModelFunction, 'contextTokens' | 'mediaTypes' | 'label'>,
  call: ModelFunction,
): ModelFunction {
  OWN.add(call);
  return Object.assign(call, { contextTokens, mediaTypes, label });
}

/**
 * An embedder's function may count on the first message being the person's own. So for such a
 * function, the note of who sent that message and when ends the system prompt instead.
 */
export function adapted(model: ModelFunction): ModelFunction {
  if (OWN.has(model)) return model;
  return standingFor(model, (request, options) => {
    const [first, ...messages] = request.messages;
    if (first?.role !== 'user' || !first.volatile) return model(request, options);
    return model({ ...request, system: `${request.system}\n\n${first.text}`, messages }, options);
  });
}

/** The model with these settings laid over its own. */
export function tuned(model: ModelFunction, tuning: Tuning): ModelFunction {
  const { contextTokens = model.contextTokens, mediaTypes = model.mediaTypes } = tuning;
  return standingFor({ contextTokens, mediaTypes, label: model.label }, (request, options) =>
    model(request, { ...options, tuning: merged(tuning, options.tuning) }),
  );
}

export class ModelError extends Error {
  override readonly name: string = 'ModelError';
  readonly kind: ModelFailure['kind'];
  readonly retryAfterMs: number | undefined;

  constructor(
    kind: ModelFailure['kind'],
    message: string,
    options: ErrorOptions & { retryAfterMs?: number } = {},
  ) {
    super(message, options);
    this.kind = kind;
    this.retryAfterMs = usableDelay(options.retryAfterMs);
  }
}

export type ModelOutcome = { reply: Reply } | { failure: ModelFailure };

/** Arguments that are not plain JSON become a string, which every tool sends back to the model. */
export function plainArguments(args: unknown): Json {
  if (isTooDeep(args)) return `(arguments nested more than ${LIMITS.jsonDepth} deep)`;
  return jsonSchema.safeParse(args).success ? (args as Json) : '(arguments that are not JSON)';
}

/**
 * Checks what a model gave, names each tool call that came without an id after `callId`, and
 * estimates any usage that is missing. Only then is `request` called.
 */
export function checkReply(
  given: unknown,
  callId: string,
  request: () => ModelRequest,
): ModelOutcome {
  const parsed = modelReplySchema.safeParse(given);
  if (!parsed.success) {
    const message = `the model's reply is malformed: ${describeIssues(parsed.error.issues)}`;
    return { failure: { kind: 'rejected', message, isFinal: true } };
  }

  const toolCalls = parsed.data.toolCalls.map(({ id, name, args }, index) => ({
    id: id || `call_${callId.replaceAll('-', '').slice(-12)}_${index}`,
    name,
    args: plainArguments(args),
  }));
  const reply = { ...parsed.data, text: wellFormed(parsed.data.text), toolCalls };
  return { reply: withEstimates(reply, request) };
}

async function callOnce(
  model: ModelFunction,
  request: ModelRequest,
  options: ModelCallOptions & { callId: string },
): Promise<ModelOutcome> {
  const { callId, ...given } = options;
  const { signal } = given;
  signal.throwIfAborted();
  try {
    const reply = await abortable(Promise.resolve(model(request, given)), signal);
    return checkReply(reply, callId, () => request);
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof ModelError))
      return { failure: { kind: 'rejected', message: messageOf(error) } };

    const { kind, message, retryAfterMs } = error;
    if (kind === 'refused') {
      const { usage } = withEstimates(
        { ...modelReplySchema.parse({}), toolCalls: [] },
        () => request,
      );
      return { failure: { kind, message, usage } };
    }
    return { failure: { kind, message, ...(retryAfterMs !== undefined && { retryAfterMs }) } };
  }
}

/** Goes on without attachments that the model will not take. Rejects only when aborted. */
export async function callModel(
  model: ModelFunction,
  request: ModelRequest,
  options: ModelCallOptions & { callId: string },
): Promise<ModelOutcome> {
  const first = await callOnce(model, request, options);
  if ('reply' in first) return first;

  for (const hashes of suspects(request, first.failure)) {
    const outcome = await callOnce(model, without(request, hashes), options);
    if ('reply' in outcome) {
      const leftOut = [...new Set([...hashes, ...(outcome.reply.leftOut ?? [])])];
      return { reply: { ...outcome.reply, leftOut } };
    }
    if (suspects(request, outcome.failure).length === 0) return outcome;
  }
  return first;
}
