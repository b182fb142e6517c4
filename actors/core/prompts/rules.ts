import type { AgentConfig } from '../../kernel/transaction.ts';

/** What the operator has told the agent to do and not to do. Its reviewers are shown the same text. */
export function standingRules({ settings }: AgentConfig): string {
  return settings.persona.trim();
}
