/** Turns Slack's events into messages, by whichever way they came. */

import { z } from 'zod';
import { unlistedReaders } from '../../../actors/core/tables/audience.ts';
import type { Inbox, Incoming } from '../../../host/adapters/connectors/port.ts';
import { usesName, withSlash } from '../platform/addressing.ts';
import { attachmentsFrom, type FetchFile, type Listed } from '../platform/files.ts';
import { type ChannelReaders, UNKNOWN } from './readers.ts';
import { plainText } from './text.ts';

export interface Bot {
  team: string;
  user: string;
  /** Its handle first. */
  names: string[];
}

const label = z.string().nullish();
const id = z.string().regex(/^\w+$/);
const timestamp = z.string().regex(/^\d+\.\d+$/);

const file = z.object({
  name: label,
  title: label,
  mimetype: label,
  size: z.number().nullish(),
  url_private: label,
});

/** Only a person's new message fits: not an edit, a bot's, or one of Slack's own remarks. */
const messageEvent = z.object({
  type: z.enum(['message', 'app_mention']),
  subtype: z.enum(['file_share', 'thread_broadcast', 'me_message']).nullish(),
  bot_id: z.null().optional(),
  edited: z.null().optional(),
  channel: id,
  channel_type: label,
  user: id.refine((user) => user !== 'USLACKBOT'),
  ts: timestamp,
  thread_ts: timestamp.nullish(),
  parent_user_id: label,
  text: label,
  files: z.array(file.catch({})).nullish(),
  attachments: z.array(z.object({ title: label, fallback: label }).catch({})).nullish(),
});

const membershipEvent = z.object({
  type: z.enum(['member_joined_channel', 'member_left_channel']),
  channel: id,
});

const callback = z.object({
  type: z.literal('event_callback'),
  event: z.union([messageEvent, membershipEvent]),
});

type MessageEvent = z.output<typeof messageEvent>;

function listedIn({ files, attachments }: MessageEvent): Listed[] {
  return [
    ...(files ?? []).map(({ name, title, mimetype, size, url_private }) => ({
      name: name ?? title ?? 'a file',
      mediaType: mimetype,
      bytes: size,
      source: url_private,
    })),
    ...(attachments ?? []).map(({ title, fallback }) => ({
      name: `${title ?? fallback ?? 'untitled'} (shared message or preview)`,
    })),
  ];
}

export class SlackEvents {
  readonly #name: string;
  readonly #readers: ChannelReaders;
  readonly #fetchFile: FetchFile;
  /** Each channel's last event in hand, so that a slow look-up cannot reorder its messages. */
  readonly #queues: Map<string, Promise<unknown>> = new Map();

  constructor(name: string, readers: ChannelReaders, fetchFile: FetchFile) {
    this.#name = name;
    this.#readers = readers;
    this.#fetchFile = fetchFile;
  }

  /** Once it resolves, the event may be acknowledged. */
  async take(payload: unknown, bot: Bot, inbox: Inbox): Promise<void> {
    const event = callback.safeParse(payload).data?.event;
    if (!event) return;

    const { channel } = event;
    const handle = async (): Promise<void> => {
      if (!('ts' in event)) return this.#readers.forget(channel);
      if (event.user !== bot.user) await inbox.receive(await this.#messageOf(event, bot, inbox));
    };
    const handled = (this.#queues.get(channel) ?? Promise.resolve()).then(handle, handle);
    this.#queues.set(channel, handled);
    await handled.finally(() => {
      if (this.#queues.get(channel) === handled) this.#queues.delete(channel);
    });
  }

  async #messageOf(event: MessageEvent, bot: Bot, inbox: Inbox): Promise<Incoming> {
    const { channel, user, ts, thread_ts: thread } = event;
    const isDirect = event.channel_type === 'im' || channel.startsWith('D');
    const identity = (member: string): string => `slack:${bot.team}:${member}`;

    // A message in a channel begins a thread, so a later mention there finds it in its conversation.
    const root = thread ?? (isDirect ? undefined : ts);
    const conversation = [this.#name, bot.team, channel, root].filter(Boolean).join(':');

    const markup = (event.text ?? '').trim();
    const mention = `<@${bot.user}(?:\\|[^<>]*)?>`;
    const rest = markup.replace(new RegExp(`^${mention}[\\s,:]*(?=[^\\s,:])`), '');
    const text = plainText(rest.replace(new RegExp(mention, 'g'), () => `@${bot.names[0]}`));

    const isReply =
      Boolean(thread) &&
      !markup.startsWith('<@') &&
      (event.parent_user_id === bot.user || inbox.recall(conversation)?.agentTakesPart);
    const isMeant = isDirect || isReply || new RegExp(mention).test(markup);
    const addressed = isMeant ? 'yes' : usesName(text, bot.names) ? 'maybe' : 'no';

    const isPassing = addressed === 'no' && !thread;
    const readers = isDirect
      ? { users: [], isWhole: true }
      : isPassing
        ? UNKNOWN
        : await this.#readers.of(channel, inbox.logger);
    // Dropping someone ends their work that drew on this thread, so a passing fault must not.
    const onRecord = readers === UNKNOWN && thread ? inbox.recall(conversation)?.members : [];
    const members = new Set([
      ...[user, ...readers.users].filter((one) => one !== bot.user).map(identity),
      ...(onRecord ?? []),
      ...(readers.isWhole ? [] : [unlistedReaders(identity(channel))]),
    ]);

    return {
      id: `${bot.team}:${channel}:${ts}`,
      conversation,
      from: identity(user),
      text: isMeant ? withSlash(text) : text,
      addressed,
      members: [...members],
      ...attachmentsFrom(listedIn(event), this.#fetchFile, inbox.logger),
    };
  }
}
