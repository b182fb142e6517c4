/** What an agent that runs elsewhere can do. The MCP server and the gate are views of these. */

import { z } from 'zod';
import { blockOn } from '../../../actors/core/agent/block.ts';
import { unmet } from '../../../actors/core/commitment/notices.ts';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { registerLines } from '../../../actors/core/prompts/changes.ts';
import { toolSpecSchema } from '../../../actors/core/protocols/model.ts';
import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import type { TurnContext } from '../../../actors/core/protocols/turn.ts';
import * as claims from '../../../actors/features/runners/claims.ts';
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
import { commitmentItem } from '../core/commitment-view.ts';
import { change, until } from '../define/change.ts';
import { ofTurn } from '../define/events.ts';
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
function activeWork(view: AgentReader, rows: CommitmentRow[]): { agent: string[]; host: string[] } {
  const keys = { agent: [] as string[], host: [] as string[] };
  for (const { id, key } of rows) {
    const isIn = (work: string): boolean =>
      view.peek('commitment', id)?.matches({ active: { work } }) === true;
    if (isIn('open') || isIn('in_progress')) keys.agent.push(key);
    if (isIn('verifying') || isIn('checkpointing')) keys.host.push(key);
  }
  return keys;
}

const hookSchema = z.strictObject({
  session: nameSchema.optional().describe("With it, other sessions' work is left alone"),
  mentions: z.array(z.string()).optional().describe("The keys in the session's transcript"),
  tasks: z
    .array(nameSchema)
    .max(LIMITS.pageItems)
    .default([])
    .describe('Running in the background'),
  isOver: z.boolean().optional().describe('The session has ended. Its work is left to the next'),
});

const settlementSchema = z.object({
  held: z.boolean(),
  text: z.string(),
  message: z.string().optional().describe('With `hook`: what the person must be shown'),
});

type Settlement = z.output<typeof settlementSchema>;

const NOTHING_OWED: Settlement = { held: false, text: 'Nothing is owed.' };

function notVerified(view: AgentReader, row: CommitmentRow): string {
  const { id, key, status, next } = commitmentItem(view, row);
  return `${key} is NOT verified (${status}). ${next}${unmet(view, id)}\nSee: pinhold commitments show ${id}`;
}

/** Lets the agent stop. Its own last words may be "All done!", so the person is told what is not. */
function letGo(
  step: Step,
  conversation: string,
  hook: claims.Stop | undefined,
  isBusy: boolean,
): Settlement {
  const { own, others } = claims.divideWork(step, conversation, hook);
  const text = own.map(({ key, status }) => `${key} is ${status}.`).join('\n') || NOTHING_OWED.text;
  if (!hook) return { held: false, text };

  const deferred = isBusy ? activeWork(step, own).agent : [];
  const lines = [...claims.takeUnverified(step, conversation, hook), ...own].map((row) =>
    deferred.includes(row.key)
      ? `${row.key} is NOT verified yet. It is judged at the first stop after the background tasks have ended, or run for ${claims.BACKGROUND_MINUTES} minutes.`
      : notVerified(step, row),
  );
  // By id, since a key in this session's transcript would let it claim the work.
  for (const { id } of others)
    lines.push(
      `Another session's work is open, and was not judged. See: pinhold commitments show ${id}`,
    );
  return { held: false, text, ...(lines.length > 0 && { message: lines.join('\n') }) };
}

export const runnerEvent = ofTurn.extend({
  type: z.literal('tool.reported'),
  callId: z.string(),
  kind: z.string(),
  title: z.string(),
  status: z.string(),
});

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
    async run(core, input, { once, signal }) {
      const { agent, conversation: name, from } = input;
      outsideView(core, agent);
      const call = (step: Step) => {
        const row = session.enter(step, name, from);
        const turn = isRefusal(row) ? row : ensureExternalTurn(step, row.id, from);
        if (isRefusal(turn)) return turn;
        const result = session.runHostTool(step, turn, input.name, input.args);
        step.runToRest();
        const committed = input.name === 'commit' && session.committedBy(step, turn, input.args);
        if (committed) claims.awaitClaim(step, committed);
        return { turn: turn.id, result };
      };
      const { turn, result } = await once(() => change(core, agent, 'outside_call', call));

      // The agent starts on the files once this returns, so they are hashed first.
      const isPrepared = (): boolean =>
        !core.loop.view(agent).peek('turn', turn)?.matches({ running: 'preparing' });
      await until(core, agent, BASELINE_MS, isPrepared, signal);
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
      hook: hookSchema.optional().describe('What a stop hook knows'),
    }),
    output: settlementSchema,
    async run(core, input, { once, signal }) {
      const { agent, conversation: name, from, text = null, waitSeconds, hook } = input;
      const row = unlessRefused(session.findConversation(outsideView(core, agent), name, from));
      if (!row) return NOTHING_OWED;
      const { id, owner } = row;
      const ownIn = (view: AgentReader): CommitmentRow[] => claims.divideWork(view, id, hook).own;

      const stop = (step: Step): Settlement | Refusal | undefined => {
        const own = ownIn(step);
        if (hook?.isOver) {
          claims.releaseClaims(step, own);
          return { held: false, text: 'Any work of this session is left to the next.' };
        }
        if (hook && claims.claim(step, own, hook)) return letGo(step, id, hook, true);

        const hasWork = activeWork(step, own).agent.length > 0;
        const turn = hasWork ? ensureExternalTurn(step, id, owner) : session.runningTurn(step, id);
        if (isRefusal(turn)) return turn;
        if (turn)
          session.finishAttempts(
            step,
            turn,
            own.map(({ id }) => id),
            text,
          );
        return undefined;
      };
      const { early, giveUpAt } = await once(async () => ({
        early: await change(core, agent, 'outside_stop', stop),
        giveUpAt: core.clock.now() + waitSeconds * SECOND_MS,
      }));
      if (early) return early;

      const isOver = (): boolean => {
        const view = core.loop.view(agent);
        return activeWork(view, ownIn(view)).host.length === 0 || blockOn(view) !== undefined;
      };
      await until(core, agent, Math.max(0, giveUpAt - core.clock.now()), isOver, signal);

      return change(core, agent, 'outside_nudge', (step) => {
        const { own, others } = claims.divideWork(step, id, hook);
        const next = activeWork(step, own);
        // No verdict will come until a person acts, so sending the agent back would never end.
        const block = next.host.length > 0 && blockOn(step);
        if (block)
          return refuse(
            'not_allowed',
            `${next.host.join(', ')} is not verified. ${block.explanation}`,
          );

        const turn = next.agent.length > 0 ? ensureExternalTurn(step, id, owner) : undefined;
        if (isRefusal(turn)) return turn;
        const owns = turn?.owns.filter((one) => own.some(({ id }) => id === one)) ?? [];
        if (turn && owns.length > 0)
          return { held: true, text: session.sendBack(step, { ...turn, owns }, others) };
        if (next.host.length === 0) return letGo(step, id, hook, false);
        return {
          held: true,
          text: `${next.host.join(', ')} is still being verified. Change nothing, and end your turn again.`,
        };
      });
    },
  }),
});
