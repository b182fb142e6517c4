/** Which tools a turn has. The same list decides what a model is offered and what it may call. */

import { readDocument } from '../../kernel/documents.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { isCommand } from '../../pins/checks.ts';
import { lookingTools } from '../protocols/check-problem.ts';
import type { HostTool, ToolUser } from '../protocols/host-tool.ts';
import type { ToolSpec } from '../protocols/model.ts';
import { mayUse } from '../protocols/named-helpers.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { commitmentsOf } from '../protocols/turn-progress.ts';

/** Runs an operator's command check for the agent. Offered only where there has been one. */
export const RUN_CHECK = 'run_check';

export function hostTools(reader: AgentReader, turn: ToolUser): HostTool[] {
  const { roles, features } = reader.composition;
  const { hostTools, owes } = roles[turn.role];
  const added =
    turn.role === 'agent'
      ? features
          .flatMap(({ tools }) => tools?.offered(reader, turn) ?? [])
          .filter(({ spec }) => !reader.tools.has(spec.name))
      : [];
  return [...(hostTools?.(reader, turn) ?? []), ...(owes ? [owes] : []), ...added];
}

export function hostToolFor(
  reader: AgentReader,
  turn: TurnContext,
  name: string,
): HostTool | undefined {
  return hostTools(reader, turn).find(({ spec }) => spec.name === name);
}

/** It stays on offer after the work, since a change of tools costs the model its reasoning. */
function hasCommandCheck(reader: AgentReader, turn: TurnContext): boolean {
  return (
    reader.settings.checks.some(isCommand) ||
    readDocument(reader, turn.origin, 'has_command_checks') === true ||
    commitmentsOf(turn).some((id) =>
      readDocument(reader, id, 'card')?.criteria.some(({ check }) => isCommand(check)),
    )
  );
}

function outsideTools(reader: AgentReader, turn: TurnContext): string[] {
  const { agentTools } = reader.composition.roles[turn.role];
  if (agentTools !== 'all') return agentTools === 'read_only' ? lookingTools(reader) : [];
  return [...reader.tools.keys()]
    .filter((name) => name !== RUN_CHECK || hasCommandCheck(reader, turn))
    .filter((name) => turn.role !== 'helper' || mayUse(reader, turn.conversation, name));
}

export function offeredTools(reader: AgentReader, turn: TurnContext): ToolSpec[] {
  const outside = outsideTools(reader, turn).flatMap((name) => reader.tools.get(name)?.spec ?? []);
  return [...hostTools(reader, turn).map(({ spec }) => spec), ...outside];
}
