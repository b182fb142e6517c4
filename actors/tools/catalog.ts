/** Which tools a turn has. The same list decides what a model is offered and what it may call. */

import { isGroup } from '../audience.ts';
import { classifyTool } from '../capture/classifier.ts';
import { isCommand } from '../checks.ts';
import { isReader, type ToolSpec } from '../model.ts';
import { readerTool } from '../note/reader.ts';
import { LEDGER_TOOLS, ledgerTools } from '../obligation/in-turn.ts';
import { readDocument } from '../records.ts';
import { commitmentsOf } from '../turn/progress.ts';
import type { TurnContext } from '../turn/protocol.ts';
import type { View } from '../world.ts';
import { linkTool, resolveTool, reviewTool } from './backlog.ts';
import { lookingTools } from './check-problem.ts';
import { commitTool, resumeTool, submitTool, verifyTool, waitTool } from './commitments.ts';
import { cardTool, replyTool, silenceTool, verdictTool } from './final-calls.ts';
import type { HostTool } from './host-tool.ts';
import { pinTool, spawnTool, unpinTool } from './register.ts';

/** Runs an operator's command check for the agent. Offered only while there is one. */
export const RUN_CHECK = 'run_check';

export function hostTools(view: View, turn: TurnContext): HostTool[] {
  const { role } = turn;
  if (role === 'classifier') return [classifyTool];
  if (role === 'reader') return [readerTool];
  if (role === 'writer') return [cardTool];
  if (role === 'verifier' || role === 'second_verifier') return [verdictTool];

  const isOutside = turn.silenceMs !== undefined;
  const tools = isOutside ? [pinTool, unpinTool] : [pinTool, unpinTool, spawnTool];
  if (view.settings.commitments) {
    tools.push(commitTool, verifyTool, waitTool, linkTool);
    if (isOutside) tools.push(submitTool, reviewTool);
    else if (role === 'agent') tools.push(resumeTool, reviewTool, resolveTool);
  }
  if (role === 'helper') tools.push(replyTool);
  else if (!isOutside && isGroup(view, turn.origin)) tools.push(silenceTool);
  return [...tools, ...ledgerTools(view, turn)];
}

export const HOST_TOOLS: readonly HostTool[] = [
  pinTool,
  unpinTool,
  spawnTool,
  commitTool,
  verifyTool,
  waitTool,
  submitTool,
  resumeTool,
  linkTool,
  reviewTool,
  resolveTool,
  cardTool,
  verdictTool,
  replyTool,
  silenceTool,
  classifyTool,
  readerTool,
  ...LEDGER_TOOLS,
];

export function isHostToolName(name: string): boolean {
  return name === RUN_CHECK || HOST_TOOLS.some(({ spec }) => spec.name === name);
}

export function hostToolFor(view: View, turn: TurnContext, name: string): HostTool | undefined {
  return hostTools(view, turn).find(({ spec }) => spec.name === name);
}

function hasCommandCheck(view: View, turn: TurnContext): boolean {
  return commitmentsOf(turn).some((id) => {
    const card = readDocument(view, id, 'card');
    const checks =
      card?.criteria.map(({ check }) => check) ?? readDocument(view, id, 'request')?.checks;
    return checks?.some(isCommand);
  });
}

function outsideTools(view: View, turn: TurnContext): string[] {
  if (turn.role === 'writer' || isReader(turn.role)) return [];
  if (turn.owed) return lookingTools(view);
  return [...view.tools.keys()].filter((name) => name !== RUN_CHECK || hasCommandCheck(view, turn));
}

export function offeredTools(view: View, turn: TurnContext): ToolSpec[] {
  const outside = outsideTools(view, turn).flatMap((name) => view.tools.get(name)?.spec ?? []);
  return [...hostTools(view, turn).map(({ spec }) => spec), ...outside];
}
