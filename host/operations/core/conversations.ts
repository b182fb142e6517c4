import { z } from 'zod';
import {
  acceptMessage,
  messageSchema,
  nameSchema,
} from '../../../actors/core/conversation/accept.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { readRegister } from '../../../actors/core/tables/subagents.ts';
import { instant } from '../../../actors/kernel/text.ts';
import type { Slot } from '../../../actors/pins/register.ts';
import type { Core } from '../../engine/core.ts';
import { PinholdError } from '../../kernel/errors.ts';
import {
  change,
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
  pageOf,
} from '../define/operation.ts';

export interface MessageItem {
  id: string;
  role: MessageRow['role'];
  /** As people see it, with the host's status line. */
  text: string;
  from: string | null;
  commitment: string | null;
  at: string;
}

export interface PinItem extends Slot {
  conversation: string;
}

/** The host's own id for the conversation that the outside world calls `name`. */
export function conversationId(core: Core, agent: string, name: string): string {
  const row = core.store.get('conversations', { agent: core.agent(agent).id, name });
  if (row) return row.id;
  throw new PinholdError(
    'not_found',
    `conversation: "${name}" has no messages. Send one to start it.`,
  );
}

export const sendMessage = operation({
  summary: 'Give an agent a message. Done once it is durable; the same id again changes nothing.',
  input: messageSchema.extend({ agent: z.string() }),
  async run(core, { agent, ...message }): Promise<{ id: string; duplicate: boolean }> {
    const { duplicate } = await change(core, agent, 'message', (tx) => acceptMessage(tx, message));
    return { id: message.id, duplicate };
  },
});

export const listMessages = operation({
  summary: 'What the people in a conversation see, oldest first unless told otherwise.',
  input: z.strictObject({
    agent: z.string(),
    conversation: nameSchema,
    newestFirst: z.boolean().optional(),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, conversation: name, newestFirst, limit, after }): Page<MessageItem> {
    const conversation = conversationId(core, agent, name);
    const rows = core.store.find(
      'messages',
      { conversation },
      {
        ...(after && { [newestFirst ? 'before' : 'after']: Number(after) }),
        newestFirst,
        limit: limit + 1,
      },
    );
    return pageByOrdinal(rows, { limit }, (row) => ({
      id: row.id,
      role: row.role,
      text: shownText(row),
      from: row.sender,
      commitment: row.commitment,
      at: instant(row.at),
    }));
  },
});

export function pinsOf({ store }: Core, agent: string, limit: number, after = ''): Page<PinItem> {
  const from = after.split(' ', 1)[0] ?? '';
  const rows = store
    .registers(agent, from, limit + 2)
    .flatMap(({ id, name }) =>
      readRegister(store, id)
        .map(({ key, kind, body }) => ({
          cursor: `${id} ${key}`,
          item: { key, kind, conversation: name, body },
        }))
        .sort((a, b) => (a.cursor < b.cursor ? -1 : 1)),
    )
    .filter(({ cursor }) => cursor > after);
  return pageOf(
    rows,
    limit,
    ({ cursor }) => cursor,
    ({ item }) => item,
  );
}

export const listPins = operation({
  summary: "The agent's pins, in all of its conversations.",
  input: z.strictObject({ agent: z.string(), ...pageFields }),
  run: (core, { agent, limit, after }): Page<PinItem> =>
    pinsOf(core, core.agent(agent).id, limit, after),
});
