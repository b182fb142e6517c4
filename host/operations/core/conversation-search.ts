/** Finding a conversation, and seeing how it stands. */

import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { readRegister } from '../../../actors/core/tables/subagents.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { Slot } from '../../../actors/pins/register.ts';
import { operation, ordinalCursor, type Page, pageFields, pageOf } from '../define/operation.ts';
import { conversationId } from './conversations.ts';

export interface ConversationItem {
  /** What the outside world calls it. */
  id: string;
  /** The id of its actor. */
  actor: string;
  audience: string[];
  connector: string | null;
  /** Whether a turn is running. */
  busy: boolean;
  latest: { at: string; text: string } | null;
}

function conversationItem(view: AgentReader, id: string): ConversationItem {
  const { name, audience, connector } = must(view.get('conversations', { id }), 'The conversation');
  const [latest] = view.find('messages', { conversation: id }, { newestFirst: true, limit: 1 });
  return {
    id: name,
    actor: id,
    audience,
    connector,
    busy: view.peek('conversation', id)?.matches({ open: 'running' }) ?? false,
    latest: latest ? { at: instant(latest.at), text: headline(latest.text) } : null,
  };
}

export const listConversations = operation({
  summary: "An agent's conversations that have messages, the one with the latest first.",
  input: z.strictObject({
    agent: z.string(),
    search: nameSchema.optional().describe('Part of its id, in any letter case'),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, search, limit, after }): Page<ConversationItem> {
    const view = core.loop.view(agent);
    const before = after === undefined ? undefined : Number(after);
    return pageOf(
      core.store.reports.conversations({ agent, search, before, limit: limit + 1 }),
      limit,
      ({ place }) => String(place),
      ({ id }) => conversationItem(view, id),
    );
  },
});

export const getConversation = operation({
  summary: 'One conversation with its pin register.',
  input: z.strictObject({ agent: z.string(), conversation: nameSchema }),
  run(core, { agent, conversation }): ConversationItem & { pins: Slot[] } {
    const view = core.loop.view(agent);
    const id = conversationId(core, agent, conversation);
    const pins = readRegister(view, id).map(({ key, kind, body }) => ({ key, kind, body }));
    return { ...conversationItem(view, id), pins };
  },
});
