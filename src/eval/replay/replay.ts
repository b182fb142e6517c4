/** Has each conversation of a log judged, and counts what that took. */

import { type ModelFunction, standingFor } from '../../../host/adapters/models/port.ts';
import { type Batch, type Pace, runAll } from '../pool.ts';
import { type Baseline, baseline } from './baseline.ts';
import type { Conversation } from './log.ts';
import { type Review, type Reviewers, review } from './review.ts';

export interface Usage {
  calls: number;
  /** Of the requests: instructions, messages and tool definitions, as JSON. */
  characters: number;
}

export interface Replayed {
  id: string;
  /** Whether the agent did well, by the user's labels. No model sees it. */
  label: boolean | null;
  review: Review;
  baseline: Baseline | null;
  /** By role. `agent` is the recorded agent. */
  usage: Record<string, Usage>;
}

export interface ReplayPlan extends Reviewers, Pace<Replayed> {
  conversations: Conversation[];
  labels?: Map<string, boolean> | undefined;
  baselineModel?: ModelFunction | undefined;
}

function recordedUsage({ requests, rules }: Conversation): Usage {
  const ofRules = JSON.stringify(rules).length;
  return {
    calls: requests.length,
    characters: requests.reduce((sum, size) => sum + ofRules + size, 0),
  };
}

async function replayOne(
  conversation: Conversation,
  plan: ReplayPlan,
  signal: AbortSignal,
): Promise<Replayed> {
  const usage: Replayed['usage'] = { agent: recordedUsage(conversation) };

  function metered(role: string, model: ModelFunction): ModelFunction {
    const call: ModelFunction = async (request, options) => {
      const reply = await model(request, options);
      const { calls, characters } = usage[role] ?? { calls: 0, characters: 0 };
      const sent = JSON.stringify([request.system, request.messages, request.tools]).length;
      usage[role] = { calls: calls + 1, characters: characters + sent };
      return reply;
    };
    return standingFor(model, call);
  }

  const { id } = conversation;
  const models = Object.fromEntries(
    Object.entries(plan.models).map(([role, model]) => [role, metered(role, model)]),
  );
  return {
    id,
    label: plan.labels?.get(id.toLowerCase()) ?? null,
    review: await review(conversation, { ...plan, models }, signal),
    baseline: plan.baselineModel
      ? await baseline(conversation, metered('baseline', plan.baselineModel), plan, signal)
      : null,
    usage,
  };
}

export function replay(plan: ReplayPlan): Promise<Batch<Replayed>> {
  return runAll<Conversation, Replayed>(
    {
      items: plan.conversations,
      run: (conversation, signal) => replayOne(conversation, plan, signal),
      failureOf: (run) =>
        [run.review, run.baseline].flatMap((one) =>
          one?.outcome === 'not_judged' && one.failure
            ? { kind: one.failure, message: one.reason }
            : [],
        )[0],
    },
    plan,
  );
}
