import { blockOn } from '../../../actors/core/agent/block.ts';
import type { TurnContext, TurnEvent } from '../../../actors/core/protocols/turn.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { tracedModelCall } from '../../adapters/tracing/spans.ts';
import type { Core } from '../core.ts';
import type { EffectHandler } from '../loop/outbox.ts';
import { typedAnswer } from './output.ts';
import { asTurnEvent, promptFor } from './prompt.ts';

/** Gives a function that shows subscribers each next piece of one text. */
export function textStream(
  { observers }: Core,
  agent: string,
  { id: turn, origin }: TurnContext,
): (text: string) => void {
  let conversation: string | undefined;
  let offset = 0;
  return (text) => {
    conversation ??= observers.nameOf(origin);
    observers.stream(origin, { type: 'text', agent, conversation, turn, text, offset });
    offset += text.length;
  };
}

/** A top-level agent's model call. The prompt is built once it has a slot, from the latest state. */
export function modelHandler(core: Core): EffectHandler {
  const { loop, clock, slots, logger, traceContent, agent: agentOf } = core;
  return async ({ row: { agent, actor, token }, signal, whenHeld, report, update }) => {
    const event = await slots.run({ agent, turn: actor, clock }, async (): Promise<TurnEvent> => {
      await loop.pace?.();
      await whenHeld();
      signal.throwIfAborted();
      const view = loop.view(agent);
      if (blockOn(view)) return { type: 'block.placed' };

      const { context: turn } = must(view.peek('turn', actor), `Turn ${actor}`);
      const model = agentOf(agent).models.agent;
      const { request, memo } = promptFor(view, turn, model.mediaTypes);

      const tell = (type: 'model.silent' | 'model.heard'): void => {
        update(type, (step) => step.deliver(actor, { type })).catch(() => {});
      };
      let heardAt = turn.markedAt;
      const onHeard = (): void => {
        if (signal.aborted || clock.now() - heardAt < LIMITS.modelHeardMs) return;
        heardAt = clock.now();
        tell('model.heard');
      };

      const { holdReplies } = view.settings;
      const show = textStream(core, agent, turn);
      const onText = (text: string): void => {
        onHeard();
        // Nothing tells beforehand whether the text will have to be held.
        if (!signal.aborted && !holdReplies) show(text);
      };

      const subject = { agent, actor, commitment: turn.owns[0] };
      const outcome = await tracedModelCall(subject, model, request, {
        content: traceContent,
        signal,
        onText,
        onHeard,
        onSilence: () => tell('model.silent'),
        callId: token,
      });
      for (const { message: problem } of 'reply' in outcome ? (outcome.reply.warnings ?? []) : [])
        logger.warn({ agent, turn: actor, problem }, 'model warning');
      return asTurnEvent(outcome, memo);
    });
    const reply = event.type === 'model.replied' ? event.reply : undefined;
    if (reply?.toolCalls.length === 0 && reply.finish === 'stop' && !reply.unreadCall)
      reply.typed = await typedAnswer(core, agent, actor, reply.text);
    await report(event);
  };
}
