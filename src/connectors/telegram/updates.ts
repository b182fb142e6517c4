/** Turns Telegram's updates into messages, by whichever way they came. */

import { z } from 'zod';
import type { Incoming } from '../../../host/adapters/connectors/port.ts';
import { isCommand, usesName, withSlash } from '../platform/addressing.ts';
import type { Listed } from '../platform/files.ts';

export interface Bot {
  id: number;
  username: string;
  names: string[];
}

/** The fields of a message that hold something other than text. */
const MEDIA = [
  'animation',
  'audio',
  'checklist',
  'contact',
  'dice',
  'document',
  'game',
  'location',
  'paid_media',
  'photo',
  'poll',
  'sticker',
  'story',
  'video',
  'video_note',
  'voice',
];

const user = z.object({ id: z.int(), is_bot: z.boolean().optional() });
const entities = z
  .array(
    z.object({
      offset: z.int(),
      length: z.int(),
      url: z.string().optional(),
      user: user.optional(),
    }),
  )
  .catch([]);
const file = z.object({
  file_id: z.string().optional(),
  file_size: z.number().optional(),
  file_name: z.string().optional(),
  mime_type: z.string().optional(),
});

/** An edit is an update of another kind, and does not fit. */
const updateSchema = z.object({
  message: z.looseObject({
    message_id: z.int(),
    from: user.refine(({ is_bot }) => !is_bot),
    /** Set where a channel or an anonymous administrator speaks, and `from` is a placeholder. */
    sender_chat: z.undefined().optional(),
    chat: z.object({ id: z.int(), type: z.enum(['private', 'group', 'supergroup']) }),
    message_thread_id: z.int().optional(),
    is_topic_message: z.boolean().optional(),
    text: z.string().optional(),
    caption: z.string().optional(),
    entities,
    caption_entities: entities,
    reply_to_message: z.looseObject({ message_id: z.int(), from: user.optional() }).optional(),
  }),
});

type Message = z.output<typeof updateSchema>['message'];

function listedIn(message: Record<string, unknown>): Listed[] {
  // An animation comes as a document too.
  return MEDIA.filter((kind) => message[kind] && !(kind === 'document' && message.animation)).map(
    (kind) => {
      // A photo comes in several sizes, the largest last.
      const found = file.safeParse([message[kind]].flat().at(-1)).data;
      return {
        name: found?.file_name ?? kind.replace('_', ' '),
        mediaType: kind === 'photo' && found?.file_id ? 'image/jpeg' : found?.mime_type,
        bytes: found?.file_size,
        source: found?.file_id,
      };
    },
  );
}

/** The text, with the address of each link that hides behind a label. */
function writtenIn({ text, caption, entities, caption_entities }: Message): string {
  return [...entities, ...caption_entities]
    .filter(({ url }) => url)
    .map(({ offset, length, url }) => ({ end: offset + length, url }))
    .sort((a, b) => b.end - a.end)
    .reduce(
      (written, { end, url }) => `${written.slice(0, end)} (${url})${written.slice(end)}`,
      text ?? caption ?? '',
    )
    .trim();
}

function readText(message: Message, bot: Bot): { text: string; isCalled: boolean | 'another' } {
  const written = writtenIn(message);
  // Someone else wrote it, so it is neither the sender's command nor their call.
  if (message.forward_origin) return { text: written && `Forwarded: ${written}`, isCalled: false };

  const [suffixed, command = '', target = ''] = /^(\/\w+)@(\w+)/.exec(written) ?? [];
  if (suffixed) {
    return target.toLowerCase() === bot.username.toLowerCase()
      ? { text: command + written.slice(suffixed.length), isCalled: true }
      : { text: written, isCalled: 'another' };
  }

  const isCalled =
    isCommand(written) ||
    new RegExp(`(?<!\\w)@${bot.username}\\b`, 'i').test(written) ||
    [...message.entities, ...message.caption_entities].some(({ user }) => user?.id === bot.id);
  const opening = new RegExp(`^@${bot.username}[\\s,:]+(?=[^\\s,:])`, 'i');
  return { text: written.replace(opening, ''), isCalled };
}

export interface Heard {
  message: Incoming;
  files: Listed[];
  sender: number;
  /** Absent in a direct chat. */
  group?: number;
}

/** Gives nothing for an update that is not a person's new message. */
export function messageIn(update: unknown, name: string, bot: Bot): Heard | undefined {
  const message = updateSchema.safeParse(update).data?.message;
  if (!message) return undefined;

  const { chat, reply_to_message: quoted } = message;
  const { text, isCalled } = readText(message, bot);
  const files = listedIn(message);
  if (text === '' && files.length === 0) return undefined;

  // Every message in a topic is a reply to the one that opened it.
  const isReply = quoted?.from?.id === bot.id && !quoted.forum_topic_created;
  const isDirect = chat.type === 'private';
  const isMeant = isDirect || isCalled === true || (isReply && !isCalled);
  const topic = message.is_topic_message ? message.message_thread_id : undefined;

  // In a group, that is how one shows the bot what was posted before.
  if (quoted && isCalled === true && !isDirect) files.push(...listedIn(quoted));

  const incoming: Incoming = {
    id: `${chat.id}:${message.message_id}`,
    conversation: [name, chat.id, topic].filter((part) => part !== undefined).join(':'),
    from: `telegram:${message.from.id}`,
    text: isMeant ? withSlash(text) : text,
    addressed: isMeant ? 'yes' : !isCalled && usesName(text, bot.names) ? 'maybe' : 'no',
    inReplyTo: isReply ? String(quoted.message_id) : undefined,
  };
  return {
    message: incoming,
    files,
    sender: message.from.id,
    group: isDirect ? undefined : chat.id,
  };
}
