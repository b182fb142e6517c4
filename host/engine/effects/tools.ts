/** The effects of a tool call's chart: vetting the call, then running or recovering it. */

import { createHash } from 'node:crypto';
import { blockOn } from '../../../actors/core/agent/block.ts';
import type { CallEvent, ToolOutcome } from '../../../actors/core/protocols/call.ts';
import type { Principal } from '../../../actors/core/protocols/turn.ts';
import { canonical, type Json } from '../../../actors/kernel/json.ts';
import { isRefusal, type Refusal, refuse } from '../../../actors/kernel/refusal.ts';
import { must } from '../../../actors/kernel/tables.ts';
import {
  type Condition,
  isGuarded,
  type Tool,
  type ToolContext,
} from '../../adapters/tools/port.ts';
import { traceTool } from '../../adapters/tracing/spans.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Core } from '../core.ts';
import type { Task } from '../loop/outbox.ts';
import { failed, runTool, succeeded, validArguments, withinTime } from './run-tool.ts';

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

export function toolContext(
  { store, observers, share }: Core,
  { row: { agent, actor }, signal, update, whenHeld }: Task,
  { origin, sender, message }: Principal,
  commitments: string[],
): ToolContext {
  return {
    agent,
    conversation: observers.nameOf(origin),
    sender,
    context: store.get('messages', { conversation: origin, role: 'user', id: message })?.extra
      ?.context,
    commitments,
    idempotencyKey: digest(actor),
    signal,
    async checkpoint(note) {
      const isWanted = await update('checkpoint', (step) => step.saveProgress(actor, { note }));
      if (!isWanted) throw new Error('The call is no longer wanted.');
      await whenHeld();
    },
    ...(share && { whenHeld }),
  };
}

interface Call {
  tool: Tool;
  args: Json;
  context: ToolContext;
}

/** Under the authority of now: a tool that is gone, or now has another effect, is not run. */
function callOf(core: Core, task: Task): Call | Refusal {
  const { agent, actor } = task.row;
  const { context: call } = must(core.loop.view(agent).peek('call', actor), `Call ${actor}`);
  const { tool: name, args } = must(core.store.get('receipts', { id: actor }), `Receipt ${actor}`);

  const tool = core.agent(agent).implementations.get(name);
  if (!tool || tool.effect !== call.effect || (isGuarded(tool) && !call.guarded)) {
    return refuse(
      'unknown_tool',
      `The tool "${name}" was removed or changed before this call ran.`,
    );
  }
  return { tool, args, context: toolContext(core, task, call, call.serves) };
}

export async function vetCall(core: Core, task: Task): Promise<CallEvent> {
  const call = callOf(core, task);
  if (isRefusal(call)) return { type: 'refused', refusal: call };
  const { tool, args, context } = call;
  const valid = await validArguments(tool, args);
  if (isRefusal(valid)) return { type: 'refused', refusal: valid };

  try {
    const fingerprint = digest(`${tool.name} ${canonical(args)}`);
    const target = tool.target ? digest(`target ${tool.target(valid.value)}`) : fingerprint;
    const holds = async (rule: Condition<unknown> = false): Promise<boolean> =>
      typeof rule === 'boolean'
        ? rule
        : Boolean(
            await withinTime(core.clock, tool, context.signal, (signal) =>
              rule(valid.value, { ...context, signal }),
            ),
          );
    const needsApproval = await holds(tool.needsApproval);
    const review = (await holds(tool.needsReview)) && { review: tool.onObjection ?? 'agent' };
    return { type: 'vetted', target, fingerprint, needsApproval, ...review };
  } catch (error) {
    return {
      type: 'refused',
      refusal: refuse('tool_failed', `It was not run: ${messageOf(error)}`),
    };
  }
}

function reported(outcome: ToolOutcome): CallEvent {
  return { type: 'tool.ended', outcome };
}

const CUT_OFF: ToolOutcome = { status: 'unknown', reason: 'the host stopped while it was running' };

/** For a call that is known not to have taken effect. Since it was stored, it may have been stopped or held. */
async function begin(
  core: Core,
  { row: { agent, actor }, interruptOnLapse }: Task,
  call: Call | Refusal,
): Promise<CallEvent> {
  if (isRefusal(call)) return reported(failed(call));
  if (core.loop.actor(actor)?.snapshot.matches('stopping')) {
    return reported(failed(refuse('not_run', 'It was stopped before it took effect.')));
  }
  if (blockOn(core.loop.view(agent))) return { type: 'block.placed' };

  const { tool, args, context } = call;
  if (tool.runsPrograms) interruptOnLapse();
  const subject = { agent, actor, commitment: context.commitments[0] };
  const run = (): Promise<ToolOutcome> => runTool(core.clock, tool, args, context);
  return reported(
    await traceTool(subject, { name: tool.name, args }, { content: core.traceContent }, run),
  );
}

async function recover(core: Core, task: Task, call: Call | Refusal): Promise<CallEvent> {
  if (isRefusal(call)) return reported(CUT_OFF);
  const { tool, args, context } = call;
  const valid = await validArguments(tool, args);
  if (!tool.recover || isRefusal(valid)) return reported(CUT_OFF);

  const recovery = await withinTime(core.clock, tool, context.signal, async (signal) => {
    await task.whenHeld();
    return tool.recover?.(valid.value, task.row.note, { ...context, signal });
  }).catch(() => undefined);
  if (recovery?.happened === true) return reported(succeeded(recovery.result));
  // In a cluster the host that began it may be frozen or cut off, and may yet carry it out.
  const isKnownUndone = recovery?.happened === false && !core.share;
  return isKnownUndone ? begin(core, task, call) : reported(CUT_OFF);
}

export async function runCall(core: Core, task: Task): Promise<CallEvent> {
  const call = callOf(core, task);
  await core.loop.pace?.();
  return (task.recovering ? recover : begin)(core, task, call);
}
