/** What a helper's name means for it: its persona, its model, and the tools that it may use. */

import type { AgentReader } from '../../kernel/transaction.ts';
import type { NamedHelper } from './config.ts';

/** The names of a helper and of those above it, its own last. Other conversations have none. */
export function helperNamesOf(reader: AgentReader, conversation: string): string[] {
  return reader.peek('conversation', conversation)?.context.helperTask?.names ?? [];
}

export function namedHelperOf(reader: AgentReader, conversation: string): NamedHelper | undefined {
  return reader.namedHelpers.get(helperNamesOf(reader, conversation).at(-1) ?? '');
}

/** No helper has more than any above it. One whose definition has gone has nothing. */
export function mayUse(reader: AgentReader, conversation: string, tool: string): boolean {
  return helperNamesOf(reader, conversation).every((name) =>
    reader.namedHelpers.get(name)?.tools.includes(tool),
  );
}
