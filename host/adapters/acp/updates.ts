/** What an agent says and asks in the course of one prompt. */

import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { PermissionRequest } from '../../../actors/features/runners/permissions.ts';
import { isTooDeep, type Json } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { fitsBytes, headline } from '../../../actors/kernel/text.ts';
import type { Run } from '../runners/port.ts';
import { isAllowed, TOOL_KINDS } from './options.ts';

/** Past these, in one prompt, it is taken to be babbling. */
const MOST_CHARACTERS = LIMITS.messageBytes;
const MOST_REPORTS = 4_000;

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

const callSchema = z.object({
  toolCallId: z.string(),
  kind: z.enum(TOOL_KINDS).nullish().catch('other'),
  title: z.string().nullish(),
  status: z.string().nullish(),
  rawInput: z.unknown().optional(),
});

/** Any other update, such as one from a later version of the protocol, is only a sign of life. */
const updateSchema = z
  .union([
    z.object({
      sessionUpdate: z.literal('agent_message_chunk'),
      content: z.object({ type: z.literal('text'), text: z.string() }),
    }),
    callSchema.extend({ sessionUpdate: z.enum(['tool_call', 'tool_call_update']) }),
  ])
  .optional()
  .catch(undefined);

export const notificationSchema = z.object({
  method: z.literal('session/update'),
  params: z.object({ sessionId: z.string(), update: updateSchema }).catch({ sessionId: '' }),
});

type ToolCallUpdate = z.output<typeof callSchema>;

export class Updates {
  /** Its last message. What it says between tools is commentary. */
  answer = '';
  readonly #run: Run;
  readonly #allow: readonly string[];
  readonly #giveUp: (reason: Error) => void;
  /** An update holds only the fields that have changed. */
  readonly #calls: Map<string, PermissionRequest & { status?: string }> = new Map();
  #isNewMessage = false;
  #characters = 0;
  #reports = 0;

  constructor(run: Run, allow: readonly string[], giveUp: (reason: Error) => void) {
    this.#run = run;
    this.#allow = allow;
    this.#giveUp = giveUp;
  }

  take(update: z.output<typeof updateSchema>): void {
    this.#run.heard();
    if (update?.sessionUpdate === 'agent_message_chunk') this.#say(update.content.text);
    else if (update) this.#report(update);
  }

  #say(text: string): void {
    this.#characters += text.length;
    if (this.#characters > MOST_CHARACTERS) {
      this.#giveUp(
        new Error(`it wrote over ${MOST_CHARACTERS / 1_024} KB without ending its turn`),
      );
      return;
    }
    this.answer = this.#isNewMessage ? text : this.answer + text;
    this.#isNewMessage = false;
    this.#run.onText(text);
  }

  #describe({ toolCallId, kind, title, rawInput }: ToolCallUpdate): PermissionRequest {
    const known = this.#calls.get(toolCallId);
    return {
      kind: kind ?? known?.kind ?? 'other',
      title: title ?? known?.title ?? '',
      input: (rawInput as Json | undefined) ?? known?.input ?? null,
    };
  }

  #report(update: ToolCallUpdate): void {
    const known = this.#calls.get(update.toolCallId);
    const call = { ...this.#describe(update), status: update.status ?? known?.status ?? 'pending' };
    this.#calls.set(update.toolCallId, call);
    if (!known) this.#isNewMessage = true;
    if (call.status === known?.status) return;

    if (++this.#reports > MOST_REPORTS) {
      this.#giveUp(new Error(`it sent over ${MOST_REPORTS} tool reports without ending its turn`));
      return;
    }
    const { kind, title, status } = call;
    this.#run.report({ callId: headline(update.toolCallId), kind, title: headline(title), status });
  }

  async permit({
    toolCall,
    options,
  }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const request = this.#describe(toolCall);
    // A decision is for one call, so "always" is never chosen on the approver's behalf.
    const [yes, no] = ['allow_once', 'reject_once'].map((wanted) =>
      options.find(({ kind }) => kind === wanted),
    );
    const choose = (option: typeof yes): RequestPermissionResponse =>
      option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;

    this.#run.heard();
    if (isAllowed(this.#allow, request.kind))
      return choose(yes ?? options.find(({ kind }) => kind === 'allow_always'));

    const canBeShown =
      !isTooDeep(request) && fitsBytes(JSON.stringify(request), LIMITS.toolResultBytes);
    if (!yes || !canBeShown) return choose(no);
    return this.#run.permit(request).then(
      (isGranted) => choose(isGranted ? yes : no),
      () => CANCELLED,
    );
  }
}
