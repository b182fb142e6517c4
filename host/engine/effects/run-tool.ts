/** Runs a tool and says what is known of the result: it succeeded, it failed, or nobody can tell. */

import { cannotSee, notedResult } from '../../../actors/core/prompts/attachments.ts';
import { fileSchema } from '../../../actors/core/protocols/attachments.ts';
import type { ToolOutcome } from '../../../actors/core/protocols/call.ts';
import { isTooDeep, type Json } from '../../../actors/kernel/json.ts';
import { LIMITS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../../actors/kernel/refusal.ts';
import { clip, fitsBytes, wellFormed } from '../../../actors/kernel/text.ts';
import type { Gap } from '../../../actors/pins/checks.ts';
import {
  Presented,
  type Tool,
  type ToolContext,
  UnknownResult,
} from '../../adapters/tools/port.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { jsonUpTo } from '../../kernel/json-head.ts';
import { abortable, type Clock } from '../../kernel/ports.ts';
import { uploadsOf } from '../../kernel/uploads.ts';
import { INTERRUPTED } from '../loop/outbox.ts';

const DEFAULT_TIMEOUT_SECONDS = 120;
/** A tool that has been aborted gets this long to say how it ended. */
const GRACE_MS = 2 * SECOND_MS;

/** A request that met one of these may well have arrived. */
const LOST_IN_FLIGHT =
  /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT)|TimeoutError|AbortError)$/;

function leavesDoubt(error: unknown, depth = 0): boolean {
  if (!(error instanceof Error) || depth > 4) return false;
  if (error instanceof UnknownResult || LOST_IN_FLIGHT.test(error.name)) return true;
  return (
    ('code' in error && LOST_IN_FLIGHT.test(String(error.code))) ||
    leavesDoubt(error.cause, depth + 1)
  );
}

type Success = Extract<ToolOutcome, { status: 'succeeded' }>;
type Trouble = Exclude<ToolOutcome, Success>;

export function failed(refusal: Refusal): Trouble {
  return { status: 'failed', ...refusal };
}

/** The tool did its work, so a result that cannot be kept whole is cut and not called a failure. */
function resultIn(given: unknown): Success {
  const value = given instanceof Presented ? given.shown : given;
  const cut = (text: string): Success => ({
    status: 'succeeded',
    result: { cut: true, text },
    cut: true,
  });
  let text: string;
  try {
    text = jsonUpTo(value, LIMITS.toolResultBytes);
  } catch (error) {
    return cut(`The result is not JSON: ${messageOf(error)}`);
  }

  if (!fitsBytes(text, LIMITS.toolResultBytes)) {
    const head = Buffer.from(text.slice(0, LIMITS.toolResultBytes)).subarray(
      0,
      LIMITS.toolResultBytes / 2,
    );
    return cut(wellFormed(head.toString()));
  }
  const result = JSON.parse(text) as Json;
  return isTooDeep(result) ? cut(text) : { status: 'succeeded', result, cut: false };
}

/** Nor is it a failure if an attachment cannot be kept. The model is told. */
export function succeeded(given: unknown): Success {
  const success = resultIn(given);
  if (!(given instanceof Presented) || given.attachments.length === 0) return success;

  const all = uploadsOf(
    given.attachments.map(
      (file) => fileSchema.safeParse(file).data ?? 'one that is not {name, mediaType, data}',
    ),
  );
  const names = all.flatMap((name) => (typeof name === 'string' ? { name } : []));
  const result = names.length > 0 ? notedResult(success.result, cannotSee(names)) : success.result;
  return { ...success, result, uploads: all.filter((one) => typeof one !== 'string') };
}

export async function validArguments(
  tool: Tool,
  args: Json,
): Promise<{ value: unknown } | Refusal> {
  if (typeof args === 'string') {
    return refuse(
      'invalid_input',
      `The arguments were not a valid JSON object: ${clip(args, 200)}. Send the call again.`,
    );
  }
  try {
    const checked = await tool.validate(args);
    return 'value' in checked
      ? checked
      : refuse('invalid_input', `${checked.problem}. Correct the call and send it again.`);
  } catch (error) {
    return refuse('invalid_input', `The arguments could not be checked: ${messageOf(error)}`);
  }
}

/** Gives `work` a signal that also aborts when its time is up, and stops waiting soon after. */
export async function withinTime<T>(
  clock: Clock,
  { timeoutSeconds: seconds = DEFAULT_TIMEOUT_SECONDS }: { timeoutSeconds?: number },
  outer: AbortSignal,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const [inner, patience] = [new AbortController(), new AbortController()];
  const timers = [clock.after(seconds * SECOND_MS, () => abort(`it timed out after ${seconds} s`))];

  function abort(reason: string): void {
    inner.abort(new UnknownResult(reason));
    timers.push(clock.after(GRACE_MS, () => patience.abort(inner.signal.reason)));
  }
  const onAbort = (): void => {
    abort('it was interrupted');
    // Unless it was interrupted, nobody wants to hear how it ended.
    if (outer.reason !== INTERRUPTED) patience.abort(inner.signal.reason);
  };
  if (outer.aborted) onAbort();
  outer.addEventListener('abort', onAbort, { once: true });

  try {
    patience.signal.throwIfAborted();
    return await abortable((async () => work(inner.signal))(), patience.signal);
  } catch (error) {
    throw inner.signal.aborted && leavesDoubt(error) ? inner.signal.reason : error;
  } finally {
    outer.removeEventListener('abort', onAbort);
    for (const cancel of timers) cancel();
  }
}

async function attempt(
  clock: Clock,
  tool: Tool,
  args: Json,
  context: ToolContext,
): Promise<Trouble | { value: unknown }> {
  const valid = await validArguments(tool, args);
  if (isRefusal(valid)) return failed(valid);
  if (context.whenHeld) await context.whenHeld()?.catch(() => {});
  if (context.signal.aborted) return failed(refuse('not_run', 'It was stopped before it began.'));

  let wasCutOff = false;
  try {
    const result = await withinTime(clock, tool, context.signal, (signal) => {
      signal.addEventListener('abort', () => {
        wasCutOff = true;
      });
      return tool.run(valid.value, { ...context, signal });
    });
    return { value: result };
  } catch (error) {
    const reason = clip(messageOf(error), 8_000);
    if (error instanceof PinholdError && error.code === 'not_run')
      return failed(refuse('not_run', reason));

    const isUnknown =
      tool.effect !== 'read' && (leavesDoubt(error) || (wasCutOff && tool.effect === 'write'));
    return isUnknown ? { status: 'unknown', reason } : failed(refuse('tool_failed', reason));
  }
}

export async function runTool(...call: Parameters<typeof attempt>): Promise<ToolOutcome> {
  const ended = await attempt(...call);
  return 'value' in ended ? succeeded(ended.value) : ended;
}

/** For the host's own looks. `result` may hold what models must not see, so it is never stored. */
export async function readTool(
  ...call: Parameters<typeof attempt>
): Promise<Trouble | (Success & { shown: Success; gaps: readonly Gap[] })> {
  const ended = await attempt(...call);
  if (!('value' in ended)) return ended;

  const { value } = ended;
  const shown = resultIn(value);
  if (!(value instanceof Presented)) return { ...shown, shown, gaps: [] };
  return { ...resultIn(value.whole), shown, gaps: value.gaps };
}
