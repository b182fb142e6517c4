/** Which tools a turn has. The same list decides what a model is offered and what it may call. */

import { classifyTool } from '../../features/capture/classifier.ts';
import { readerTool } from '../../features/ledger/note/reader.ts';
import { LEDGER_TOOLS, ledgerTools } from '../../features/ledger/obligation/in-turn.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { isCommand } from '../../pins/checks.ts';
import { lookingTools } from '../protocols/check-problem.ts';
import { isReader, type ToolSpec } from '../protocols/model.ts';
import { readDocument } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { commitmentsOf } from '../protocols/turn-progress.ts';
import { isGroup } from '../tables/audience.ts';
import { linkTool, resolveTool, reviewTool } from './backlog.ts';
import { commitTool, resumeTool, submitTool, verifyTool, waitTool } from './commitments.ts';
import { cardTool, replyTool, silenceTool, verdictTool } from './final-calls.ts';
import type { HostTool } from './host-tool.ts';
import { pinTool, spawnTool, unpinTool } from './register.ts';

/** Runs an operator's command check for the agent. Offered only while there is one. */
export const RUN_CHECK = 'run_check';

export function hostTools(reader: AgentReader, turn: TurnContext): HostTool[] {
  const { role } = turn;
  if (role === 'classifier') return [classifyTool];
  if (role === 'reader') return [readerTool];
  if (role === 'writer') return [cardTool];
  if (role === 'verifier' || role === 'second_verifier') return [verdictTool];

  const isOutside = turn.silenceMs !== undefined;
  const tools = isOutside ? [pinTool, unpinTool] : [pinTool, unpinTool, spawnTool];
  if (reader.settings.commitments) {
    tools.push(commitTool, verifyTool, waitTool, linkTool);
    if (isOutside) tools.push(submitTool, reviewTool);
    else if (role === 'agent') tools.push(resumeTool, reviewTool, resolveTool);
  }
  if (role === 'helper') tools.push(replyTool);
  else if (!isOutside && isGroup(reader, turn.origin)) tools.push(silenceTool);
  return [...tools, ...ledgerTools(reader, turn)];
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

export function hostToolFor(
  reader: AgentReader,
  turn: TurnContext,
  name: string,
): HostTool | undefined {
  return hostTools(reader, turn).find(({ spec }) => spec.name === name);
}

function hasCommandCheck(reader: AgentReader, turn: TurnContext): boolean {
  return commitmentsOf(turn).some((id) => {
    const card = readDocument(reader, id, 'card');
    const checks =
      card?.criteria.map(({ check }) => check) ?? readDocument(reader, id, 'request')?.checks;
    return checks?.some(isCommand);
  });
}

function outsideTools(reader: AgentReader, turn: TurnContext): string[] {
  if (turn.role === 'writer' || isReader(turn.role)) return [];
  if (turn.owed) return lookingTools(reader);
  return [...reader.tools.keys()].filter(
    (name) => name !== RUN_CHECK || hasCommandCheck(reader, turn),
  );
}

export function offeredTools(reader: AgentReader, turn: TurnContext): ToolSpec[] {
  const outside = outsideTools(reader, turn).flatMap((name) => reader.tools.get(name)?.spec ?? []);
  return [...hostTools(reader, turn).map(({ spec }) => spec), ...outside];
}
