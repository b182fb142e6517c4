/** What the operator and the workspace have told the agent to do and not to do. */

import { readDocument } from '../../kernel/documents.ts';
import type { AgentConfig, AgentReader } from '../../kernel/transaction.ts';

export function personaOf({ settings }: AgentConfig): string {
  return settings.persona.trim();
}

/** As they stood when the first of these commitments was opened. With none, as they stand now. */
export function workspaceRules(reader: AgentReader, [first]: readonly string[]): string {
  if (!reader.hasWorkspace) return '';
  if (first === undefined) return reader.readWorkspaceRules();
  return readDocument(reader, first, 'workspace_rules') ?? '';
}

/** All of them, for those who review the work. */
export function standingRules(reader: AgentReader, commitments: readonly string[]): string {
  return [personaOf(reader), workspaceRules(reader, commitments)].filter(Boolean).join('\n\n');
}
