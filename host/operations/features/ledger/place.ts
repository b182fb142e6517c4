/** The conversation that a record belongs to, which decides who may see it. */

import { z } from 'zod';
import { nameSchema } from '../../../../actors/core/conversation/accept.ts';
import { isIn } from '../../../../actors/core/tables/audience.ts';
import { startConversation } from '../../../../actors/core/tables/conversations.ts';
import type { Home } from '../../../../actors/features/ledger/obligation/record.ts';
import { LIMITS } from '../../../../actors/kernel/limits.ts';
import { type Refusal, refuse } from '../../../../actors/kernel/refusal.ts';
import { headline } from '../../../../actors/kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../../../actors/kernel/transaction.ts';
import { orNotFound } from '../../define/operation.ts';

export const placeFields = {
  conversation: nameSchema.optional().describe('Default: one for this audience alone'),
  audience: z
    .array(nameSchema)
    .max(10_000)
    .optional()
    .describe('For a new conversation: who besides `by` may see it. `*` stands for everyone'),
};

interface Place {
  by: string;
  conversation?: string | undefined;
  audience?: string[] | undefined;
}

/** Work in a conversation is done for somebody who is in it. */
export function requesterIn(view: AgentReader, origin: string, by: string): string {
  const row = view.get('conversations', { id: origin });
  return !row || isIn(row, by) ? by : row.owner;
}

/** Starts the conversation if it is new. */
export function homeOf(
  tx: AgentTransaction,
  { by, conversation, audience }: Place,
): Home | Refusal {
  const people = [...new Set([by, ...(audience ?? [])])].sort();
  const name = conversation ?? headline(`ledger:${people.join(',')}`, LIMITS.idCharacters);
  const known = tx.get('conversations', { agent: tx.agent, name });

  const isAsAsked =
    !known ||
    (conversation !== undefined && !audience) ||
    String([...new Set([by, ...known.audience])].sort()) === String(people);
  if (!isAsAsked) {
    return refuse(
      'unprocessable',
      `audience: the conversation "${name}" already has another. Leave this out, or name a new conversation.`,
    );
  }

  const row = known ?? startConversation(tx, { conversation: name, from: by, audience });
  return { origin: row.id, requester: requesterIn(tx, row.id, by) };
}

export function conversationNamed(view: AgentReader, name: string): string {
  return orNotFound(
    view.get('conversations', { agent: view.agent, name }),
    `conversation: there is no "${name}". Check its name.`,
  ).id;
}
