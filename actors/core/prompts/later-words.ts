import { must } from '../../kernel/tables.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { requestOf } from '../../pins/stored.ts';

/** What the requester has said since, in its attempts or as a follow-up. The rest is other business. */
export function laterWords(reader: AgentReader, commitment: string): string[] {
  const { conversation, sender } = must(
    reader.peek('commitment', commitment),
    'The commitment',
  ).context;
  const { heard } = requestOf(reader, commitment);

  const followUps = reader
    .find('messages', { conversation, role: 'user', commitment }, { after: heard })
    .filter(({ state }) => state !== 'stopped');
  return reader
    .find('commitment_turns', { commitment, role: 'agent' })
    .flatMap(({ turn }) => reader.find('messages', { turn }))
    .filter((message) => message.commitment !== commitment)
    .concat(followUps)
    .filter((message) => message.conversation === conversation && message.sender === sender)
    .filter(({ ordinal, state }) => ordinal > heard && state !== 'withheld')
    .sort((a, b) => a.ordinal - b.ordinal)
    .map(({ text }) => text);
}
