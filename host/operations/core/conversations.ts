import { z } from 'zod';
import {
  acceptMessage,
  messageSchema,
  nameSchema,
} from '../../../actors/core/conversation/accept.ts';
import { turnOf } from '../../../actors/core/protocols/conversation.ts';
import { messageRoleSchema } from '../../../actors/core/protocols/rows.ts';
import { isHeard } from '../../../actors/core/protocols/turn-progress.ts';
import { attachmentsAt, dataOf, referenceTo } from '../../../actors/core/tables/attachments.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { readRegister } from '../../../actors/core/tables/subagents.ts';
import { rowsOf, take } from '../../../actors/kernel/slices.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { Core } from '../../engine/core.ts';
import { assertUsableOutput } from '../../engine/effects/output.ts';
import { withUploads } from '../../kernel/uploads.ts';
import { messageChange } from '../define/change.ts';
import { named, operation, orNotFound } from '../define/operation.ts';
import { ordinalPageFields, pageFields, pageOf, pageSchema, slicedPage } from '../define/pages.ts';
import type { Page } from '../define/route.ts';
import { attachmentSchema } from './commitment-shapes.ts';
import { holdupOf } from './holdups.ts';
import { plainField, plainMessage, plainPin } from './plain.ts';

const shownMessage = named(
  'Message',
  z.object({
    id: z.string(),
    role: messageRoleSchema,
    /** As people see it, with the host's status line. */
    text: z.string(),
    from: z.string().nullable(),
    commitment: z.string().nullable(),
    at: z.iso.datetime(),
    /** Its images and PDFs, if it has any. */
    attachments: z.array(attachmentSchema).optional(),
  }),
);

const pinSchema = named(
  'Pin',
  z.object({
    key: z.string(),
    kind: z.enum(['ordinary', 'commitment', 'service']),
    conversation: z.string(),
    body: z.string(),
  }),
);

export type PinItem = z.output<typeof pinSchema>;

/** The host's own id for the conversation that the outside world calls `name`. */
export function conversationId(core: Core, agent: string, name: string): string {
  return orNotFound(
    core.store.get('conversations', { agent: core.agent(agent).id, name }),
    `conversation: "${name}" has no messages. Send one to start it.`,
  ).id;
}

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
  return pageOf(rows, limit, 'cursor', ({ item }) => item);
}

const conversationSchema = named(
  'Conversation',
  z.object({
    /** What the outside world calls it. */
    id: z.string(),
    /** The id of its actor. */
    actor: z.string(),
    audience: z.array(z.string()),
    connector: z.string().nullable(),
    /** Whether a turn is running. */
    busy: z.boolean(),
    answering: z
      .string()
      .nullable()
      .describe('The running turn, if people will be shown its reply. The reply gets this id'),
    holdup: z.string().nullable().describe('Why the agent cannot answer now, if it cannot'),
    latest: z
      .object({ at: z.iso.datetime(), role: shownMessage.shape.role, text: z.string() })
      .nullable(),
  }),
);

export type ConversationItem = z.output<typeof conversationSchema>;

function conversationItem(
  { slots }: Core,
  view: AgentReader,
  id: string,
  isPlain = false,
): ConversationItem {
  const { name, audience, connector } = must(view.get('conversations', { id }), 'The conversation');
  const [latest] = view.find('messages', { conversation: id }, { newestFirst: true, limit: 1 });
  const conversation = view.peek('conversation', id);
  const turn = conversation ? turnOf(conversation.context) : null;
  const latestTurn = turn === null ? undefined : view.peek('turn', turn);
  const running = latestTurn?.matches('running') ? latestTurn.context : undefined;
  return {
    id: name,
    actor: id,
    audience,
    connector,
    busy: conversation?.matches({ open: 'running' }) ?? false,
    answering: running && isHeard(running) ? turn : null,
    holdup:
      holdupOf(view, [turn], slots) ??
      (running?.handoff?.isWaiting ? 'The agent is waiting for an approver.' : null),
    latest: latest
      ? {
          at: instant(latest.at),
          role: latest.role,
          text: headline(isPlain ? plainMessage(view, latest) : latest.text),
        }
      : null,
  };
}

export const conversationOperations = {
  sendMessage: operation({
    summary: 'Give an agent a message. Done once it is durable; the same id again changes nothing.',
    route: 'POST /api/agents/{agent}/messages',
    status: 202,
    rights: 'agent',
    input: messageSchema.extend({ agent: z.string() }),
    output: z.object({ id: z.string(), duplicate: z.boolean() }),
    isRepeatable: true,
    async run(core, { agent, ...given }) {
      if (given.output) await assertUsableOutput(given.output);
      const message = withUploads(given);
      const { duplicate } = await messageChange(core, agent, message, (tx) =>
        acceptMessage(tx, message),
      );
      return { id: message.id, duplicate };
    },
  }),

  listMessages: operation({
    summary: 'What the people in a conversation see, oldest first unless told otherwise.',
    route: 'GET /api/agents/{agent}/conversations/{conversation}/messages',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      conversation: nameSchema,
      newestFirst: z.boolean().optional(),
      ...ordinalPageFields,
      ...plainField,
    }),
    output: pageSchema(shownMessage),
    *run(core, { agent, conversation: name, newestFirst, limit, after, plain }) {
      const conversation = conversationId(core, agent, name);
      const range = { [newestFirst ? 'before' : 'after']: after, newestFirst };
      const rows = yield* take(
        rowsOf(core.store, 'messages', { conversation }, 'ordinal', range),
        limit + 1,
      );
      return yield* slicedPage(rows, limit, 'ordinal', (row) => {
        const isShown = row.role === 'user' && row.state !== 'withheld';
        const attachments = isShown ? attachmentsAt(core.store, conversation, row.ordinal) : [];
        return {
          id: row.id,
          role: row.role,
          text: plain ? plainMessage(core.loop.view(agent), row) : shownText(row),
          from: row.sender,
          commitment: row.commitment,
          at: instant(row.at),
          ...(attachments.length > 0 && { attachments }),
        };
      });
    },
  }),

  getAttachment: operation({
    summary:
      "An image or PDF of one of a conversation's messages or tool calls, with its bytes in base64.",
    route: 'GET /api/agents/{agent}/conversations/{conversation}/attachments/{hash}',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), conversation: nameSchema, hash: z.string() }),
    output: attachmentSchema.extend({ data: z.string() }),
    run(core, { agent, conversation: name, hash }) {
      const conversation = conversationId(core, agent, name);
      const shown = core.store
        .find('attachments', { agent, hash, origin: conversation })
        .find(({ ordinal }) => {
          const message = core.store.get('messages', { conversation, ordinal });
          return message
            ? message.state !== 'withheld'
            : core.store.get('receipts', { origin: conversation, ordinal }) !== undefined;
        });
      const file = orNotFound(
        shown,
        'hash: no message here has this attachment. List the messages to find it.',
      );
      return { ...referenceTo(file), data: must(dataOf(core.store, agent, hash), `Blob ${hash}`) };
    },
  }),

  listPins: operation({
    summary: "The agent's pins, in all of its conversations.",
    route: 'GET /api/agents/{agent}/pins',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), ...pageFields }),
    output: pageSchema(pinSchema),
    run: (core, { agent, limit, after }) => pinsOf(core, core.agent(agent).id, limit, after),
  }),

  listConversations: operation({
    summary: "An agent's conversations that have messages, the one with the latest first.",
    route: 'GET /api/agents/{agent}/conversations',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      search: nameSchema.optional().describe('Part of its id, in any letter case'),
      ...ordinalPageFields,
      ...plainField,
    }),
    output: pageSchema(conversationSchema),
    *run(core, { agent, search, limit, after: before, plain }) {
      const view = core.loop.view(agent);
      const query = { agent, search, before, limit: limit + 1 };
      const rows = yield* core.store.reports.conversations(query);
      return yield* slicedPage(rows, limit, 'place', ({ id }) =>
        conversationItem(core, view, id, plain),
      );
    },
  }),

  getConversation: operation({
    summary: 'One conversation with its pin register.',
    route: 'GET /api/agents/{agent}/conversations/{conversation}',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), conversation: nameSchema, ...plainField }),
    output: conversationSchema.extend({ pins: z.array(pinSchema.omit({ conversation: true })) }),
    run(core, { agent, conversation, plain }) {
      const view = core.loop.view(agent);
      const id = conversationId(core, agent, conversation);
      const pins = readRegister(view, id).map(({ key, kind, body }) => ({
        key,
        kind,
        body: plain ? plainPin({ kind, body }) : body,
      }));
      return { ...conversationItem(core, view, id, plain), pins };
    },
  }),
};
