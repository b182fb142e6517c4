/** A runner that is a function in the host's own process. */

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { modelReplySchema, type ToolSpec } from '../../../actors/core/protocols/model.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { DAY_MS } from '../../../actors/kernel/limits.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import { messageOf } from '../../kernel/errors.ts';
import { type Runner, RunnerUnusable } from './port.ts';

export interface RunnerInput {
  /** All that a model needs: the rules, the dialogue, the task, its card and the last findings. */
  prompt: string;
  /** For a runner with a memory of its own: only what this session has not been given. */
  latest: string;
  /** The same for every run in a conversation, across restarts, until that is cleared. */
  session: string;
  /** Aborts when the run must stop. The host cannot kill a function, so heed it. */
  signal: AbortSignal;
  /** The agent's folder, if it has one. */
  workspace: string | undefined;
  /** What `callTool` offers. `parameters` is a JSON Schema. */
  tools: Pick<ToolSpec, 'name' | 'description' | 'parameters'>[];
  /** Calls run one at a time, and leave receipts. A refusal or failure is a result: `{error: {code, message}}`. */
  callTool(name: string, args?: unknown): Promise<Json>;
  /** What people and the host have said since the prompt or the last asking, or an empty string. */
  news(): Promise<string>;
  /** Shows text as it is written. */
  onText(text: string): void;
}

export interface RunnerResult {
  text: string;
  /** A question for the requester, without whom it cannot go on. */
  blocked?: string;
  /** Charged to the allowance. Without it, caps on tokens and cost do not see this run. */
  usage?: { inputTokens?: number; outputTokens?: number; cachedTokens?: number };
}

export type RunnerFunction = (input: RunnerInput) => RunnerResult | Promise<RunnerResult>;

// An AI SDK result is taken as it is, and has more fields than these.
const resultSchema = z.object({
  text: z.string(),
  blocked: z.string().trim().optional(),
  usage: modelReplySchema.shape.usage.unwrap().optional(),
});

export function functionRunner(work: RunnerFunction): Runner {
  return {
    callsTools: true,
    // It gives no signs of life, so the turn's time limit bounds it.
    silenceMs: DAY_MS,
    tools: [],
    close: async () => {},

    async run({ prompt, latest, signal, workspace, tools, callTool, news, onText, ...run }) {
      const session = run.session ?? randomUUID();
      if (!run.session) await run.keepSession(session);

      const input = { prompt, latest, session, signal, workspace, callTool, news, onText };
      let result: unknown;
      try {
        result = await work({ ...input, tools: tools.filter(({ provider }) => !provider) });
      } catch (error) {
        throw new Error(`its runner threw: ${messageOf(error)}`);
      }
      const { data, error } = resultSchema.safeParse(result);
      if (data) return data;
      throw new RunnerUnusable(`its runner must return {text}: ${describeIssues(error.issues)}`);
    },
  };
}
