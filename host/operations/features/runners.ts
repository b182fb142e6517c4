/** What an agent that runs elsewhere can do. The MCP server and the gate are views of these. */

import { z } from 'zod';
import { blockOn } from '../../../actors/core/agent/block.ts';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { registerLines } from '../../../actors/core/prompts/changes.ts';
import { toolSpecSchema } from '../../../actors/core/protocols/model.ts';
import type { TurnContext } from '../../../actors/core/protocols/turn.ts';
import * as session from '../../../actors/features/runners/external-session.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { LIMITS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../../actors/kernel/refusal.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { textSchema } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { Core } from '../../engine/core.ts';
import type { Step } from '../../engine/loop/step.ts';
import { unlessRefused } from '../../kernel/errors.ts';
import { change, until } from '../define/change.ts';
import { ofFeature, operation } from '../define/operation.ts';

const BASELINE_MS = 60 * SECOND_MS;

const place = { agent: z.string(), conversation: nameSchema, from: nameSchema.optional() };

function outsideView(core: Core, agent: string): AgentReader {
  const view = core.loop.view(agent);
  unlessRefused(session.outsideRefusal(view));
  return view;
}

/** Gives the conversation a running turn that owns all its open work. */
function ensureExternalTurn(
  step: Step,
  conversation: string,
  sender: string,
): TurnContext | Refusal {
  session.openExternalTurn(step, conversation, sender);
  step.runToRest();
  const turn = session.runningTurn(step, conversation);
  if (turn?.silenceMs === undefined) {
    return refuse(
      'not_allowed',
      'This conversation is busy with a turn in the host, or set aside. Try again, or use another.',
    );
  }
  session.takeUpWork(step, turn);
  step.runToRest();
  return must(step.peek('turn', turn.id), 'The turn').context;
}

/** The keys of the work that is not closed, waiting, escalated or paused, by who has the next move. */
function activeWork(view: AgentReader, conversation: string): { agent: string[]; host: string[] } {
  const keys = { agent: [] as string[], host: [] as string[] };
  for (const { id, key } of view.find('commitments', { conversation, closedAt: null })) {
    const isIn = (work: string): boolean =>
      view.peek('commitment', id)?.matches({ active: { work } }) === true;
    if (isIn('open') || isIn('in_progress')) keys.agent.push(key);
    if (isIn('verifying') || isIn('checkpointing')) keys.host.push(key);
  }
  return keys;
}

function statusText(view: AgentReader, conversation: string): string {
  const open = view.find('commitments', { conversation, closedAt: null });
  return open.map(({ key, status }) => `${key} is ${status}.`).join('\n') || 'Nothing is owed.';
}

export const runnerOperations = ofFeature('runners', {
  listOutsideTools: operation({
    summary: 'The tools that an agent which runs elsewhere may call.',
    route: 'GET /api/agents/{agent}/outside-tools',
    rights: 'agent',
    input: z.strictObject({ agent: place.agent }),
    output: z.object({ items: z.array(toolSpecSchema), next: z.null() }),
    run: (core, { agent }) => ({
      items: session.outsideToolSpecs(outsideView(core, agent)),
      next: null,
    }),
  }),

  callOutsideTool: operation({
    summary: 'Call one of those tools. A refusal is a result, as it is for a hosted agent.',
    route: 'POST /api/agents/{agent}/conversations/{conversation}/calls',
    rights: 'agent',
    input: z.strictObject({
      ...place,
      from: nameSchema,
      name: z.string(),
      args: jsonSchema.default({}),
    }),
    output: z.object({ result: jsonSchema, isError: z.boolean() }),
    async run(core, input) {
      const { agent, conversation: name, from } = input;
      outsideView(core, agent);
      const { turn, result } = await change(core, agent, 'outside_call', (step) => {
        const row = session.enter(step, name, from);
        const turn = isRefusal(row) ? row : ensureExternalTurn(step, row.id, from);
        if (isRefusal(turn)) return turn;
        return { turn, result: session.runTool(step, turn, input.name, input.args) };
      });

      // The agent starts on the files once this returns, so they are hashed first.
      const isPrepared = (): boolean =>
        !core.loop.view(agent).peek('turn', turn.id)?.matches({ running: 'preparing' });
      await until(core, agent, BASELINE_MS, isPrepared);
      return { result, isError: isRefusal(result) };
    },
  }),

  getOutsideRegister: operation({
    summary:
      "That agent's pins and news in one conversation, as a hosted agent would be shown them.",
    route: 'GET /api/agents/{agent}/conversations/{conversation}/register',
    rights: 'agent',
    input: z.strictObject(place),
    output: z.object({ text: z.string() }),
    run(core, { agent, conversation: name, from }) {
      const view = outsideView(core, agent);
      const conversation = unlessRefused(session.findConversation(view, name, from))?.id ?? '';
      const turn = session.runningTurn(view, conversation);
      const lines = [
        ...(turn ? session.unheard(view, turn) : []),
        ...registerLines(view, turn ?? { conversation, owns: [] }),
      ];
      return { text: lines.join('\n') || 'Nothing is pinned.' };
    },
  }),

  settleOutside: operation({
    summary:
      "End that agent's attempt and wait for the verdict. `held` means that it should carry on, and `text` says with what.",
    route: 'POST /api/agents/{agent}/conversations/{conversation}/settle',
    rights: 'agent',
    input: z.strictObject({
      ...place,
      /** Its final answer. It is judged as a reply, and is never a receipt. */
      text: textSchema(LIMITS.messageBytes).optional(),
      waitSeconds: z.number().min(0).max(3_600).default(120),
    }),
    output: z.object({ held: z.boolean(), text: z.string() }),
    async run(core, input) {
      const { agent, conversation: name, from, text = null, waitSeconds } = input;
      const row = unlessRefused(session.findConversation(outsideView(core, agent), name, from));
      if (!row) return { held: false, text: 'Nothing is owed.' };
      const { id, owner } = row;

      await change(core, agent, 'outside_stop', (step) => {
        const hasWork = activeWork(step, id).agent.length > 0;
        const turn = hasWork ? ensureExternalTurn(step, id, owner) : session.runningTurn(step, id);
        if (isRefusal(turn)) return turn;
        return turn && step.send('turn', turn.id, { type: 'outside.finished', text });
      });
      const isOver = (): boolean => {
        const view = core.loop.view(agent);
        return activeWork(view, id).host.length === 0 || blockOn(view) !== undefined;
      };
      await until(core, agent, waitSeconds * SECOND_MS, isOver);

      return change(core, agent, 'outside_nudge', (step) => {
        const next = activeWork(step, id);
        // No verdict will come until a person acts, so sending the agent back would never end.
        const block = next.host.length > 0 && blockOn(step);
        if (block)
          return refuse(
            'not_allowed',
            `${next.host.join(', ')} is not verified. ${block.explanation}`,
          );

        const turn = next.agent.length > 0 ? ensureExternalTurn(step, id, owner) : undefined;
        if (isRefusal(turn)) return turn;
        if (turn?.owns.length) return { held: true, text: session.sendBack(step, turn) };
        if (next.host.length === 0) return { held: false, text: statusText(step, id) };
        return {
          held: true,
          text: `${next.host.join(', ')} is still being verified. Change nothing, and end your turn again.`,
        };
      });
    },
  }),
});
