/** Telegram, by long polling or a webhook. */

import { createHmac } from 'node:crypto';
import type { MessageEntity } from 'grammy/types';
import { jsonIn } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Connection, Connector, Inbox } from '../../../host/adapters/connectors/port.ts';
import { checkOptions } from '../../../host/kernel/check-input.ts';
import { attachmentsFrom } from '../platform/files.ts';
import { spansOf, splitMarkdown } from '../platform/markdown.ts';
import { type Env, required, type TelegramOptions, telegramOptions } from '../platform/options.ts';
import {
  blaming,
  CALL_MS,
  isSameSecret,
  placeIn,
  unauthorized,
  withTimeout,
} from '../platform/wire.ts';
import { type TelegramCall, telegramApi, telegramFiles } from './api.ts';
import { GroupMembers } from './members.ts';
import { type Bot, messageIn } from './updates.ts';

const PART_CHARACTERS = 4_096;
const POLL_SECONDS = 30;
const WANTED = { allowed_updates: ['message'] } as const;
const ENTITY_TYPES = { bold: 'bold', code: 'code', block: 'pre' } as const;

/** With entities and no parse mode, Telegram reads no markup in the text. */
function formatted(markdown: string): { text: string; entities: MessageEntity[] } {
  const entities: MessageEntity[] = [];
  let text = '';
  for (const { text: piece, style } of spansOf(markdown)) {
    if (style !== 'plain')
      entities.push({ type: ENTITY_TYPES[style], offset: text.length, length: piece.length });
    text += piece;
  }
  return { text, entities };
}

/** Telegram forgets an update when asked for a later one, so the offset moves only once it is stored. */
async function startPolling(
  call: TelegramCall,
  { signal, lost }: Connection,
  take: (update: unknown) => Promise<void>,
): Promise<void> {
  let offset: number | undefined;

  async function poll(timeout: number): Promise<void> {
    const updates = await call(withTimeout(timeout * SECOND_MS + CALL_MS, signal), (api, inner) =>
      api.getUpdates({ ...WANTED, offset, timeout }, inner),
    );
    // An empty answer confirms the offset, and after a quiet week ids start again anywhere.
    if (updates.length === 0) offset = undefined;
    for (const update of updates) {
      if (signal.aborted) return;
      await take(update);
      if (Number.isInteger(update?.update_id)) offset = update.update_id + 1;
    }
  }

  await poll(0);
  void (async () => {
    while (!signal.aborted) await poll(POLL_SECONDS);
  })().catch(lost);
}

/** A token that `options` lacks is read from `env`. */
export function telegram(options: TelegramOptions = {}, env: Env = process.env): Connector {
  const {
    name = 'telegram',
    agent,
    allow,
    names = [],
    apiUrl,
    webhookUrl,
    botToken,
  } = checkOptions(telegramOptions, options, 'Telegram');
  const token = required('Telegram', env, 'botToken', 'TELEGRAM_BOT_TOKEN', botToken);
  // Derived from the token, so that there is no second secret to configure or store.
  const webhookSecret = createHmac('sha256', token).update('pinhold webhook').digest('hex');
  const call = telegramApi(token, apiUrl);
  const fetchFile = telegramFiles(call, token, apiUrl);
  const groups = new GroupMembers(call);
  let bot: Bot | undefined;

  async function identify(signal?: AbortSignal): Promise<Bot> {
    const { id, username, first_name } = await call(withTimeout(CALL_MS, signal), (api, inner) =>
      api.getMe(inner),
    ).catch(blaming('botToken', 'Copy it from @BotFather.', [401, 404]));
    bot = { id, username, names: [first_name, username, ...names] };
    return bot;
  }

  async function take(update: unknown, inbox: Inbox): Promise<void> {
    groups.recordDeparture(update);
    const heard = messageIn(update, name, bot ?? (await identify()));
    if (!heard) return;

    const { message, files, sender, group } = heard;
    const earlier = inbox.recall(message.conversation)?.members ?? [];
    const members = group === undefined ? [message.from] : await groups.of(group, sender, earlier);
    await inbox.receive({
      ...message,
      members,
      ...attachmentsFrom(files, fetchFile, inbox.logger),
    });
  }

  return {
    name,
    agent,
    allow,

    async connect(inbox, connection) {
      await identify(connection.signal);
      const signal = withTimeout(CALL_MS, connection.signal);
      if (webhookUrl) {
        // One connection at a time keeps the messages in order.
        const settings = { ...WANTED, secret_token: webhookSecret, max_connections: 1 };
        await call(signal, (api, inner) => api.setWebhook(webhookUrl, settings, inner)).catch(
          blaming('webhookUrl', 'Give a public https address, or leave it out to poll.', [400]),
        );
        return;
      }
      await call(signal, (api, inner) => api.deleteWebhook({}, inner));
      await startPolling(call, connection, (update) => take(update, inbox));
    },

    async webhook(request, inbox) {
      if (!isSameSecret(request.headers.get('x-telegram-bot-api-secret-token'), webhookSecret))
        return unauthorized(
          'X-Telegram-Bot-Api-Secret-Token does not match. Restart the host to set it again.',
        );
      await take(jsonIn(await request.text()), inbox);
      return new Response(null, { status: 200 });
    },

    split: (text) => splitMarkdown(text, PART_CHARACTERS),

    async send({ conversation, text: markdown }, signal) {
      const [chat, topic] = placeIn(conversation, name, /^(-?\d+)(?::(\d+))?$/, 'CHAT_ID');
      const { text, entities } = formatted(markdown);
      const settings = {
        entities,
        message_thread_id: topic ? Number(topic) : undefined,
        // A preview would have Telegram fetch any address that a model was led to write.
        link_preview_options: { is_disabled: true },
      };
      const sent = await call(signal, (api, inner) =>
        api.sendMessage(Number(chat), text, settings, inner),
      );
      return { messageId: String(sent?.message_id ?? '') };
    },
  };
}
