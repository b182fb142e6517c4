/** As much of Telegram's Bot API as the connector uses, with its limits and its offsets. */

import { EventEmitter, once } from 'node:events';
import { comesTrue, json, platformServer, post } from './server.ts';

export const TOKEN = '7000:token-for-tests';
export const BOT = { id: 7000, is_bot: true, first_name: 'Scout', username: 'ScoutTestBot' };
export const GROUP = { id: -100500, type: 'supergroup' };

export const declined = (code, description, parameters) =>
  json({ ok: false, error_code: code, description, parameters }, code);

/** A message from user 42 in their direct chat, unless `fields` say otherwise. */
export function message(message_id, text, { user = 42, ...fields } = {}) {
  const [from, chat] = [
    { id: user, is_bot: false },
    { id: user, type: 'private' },
  ];
  return { message: { message_id, date: 1, from, chat, text, ...fields } };
}

export async function fakeTelegram() {
  const arrivals = new EventEmitter();
  const ok = (result) => json({ ok: true, result });
  let [pending, lastUpdate] = [[], 0];

  const files = [];

  const methods = {
    getFile: ({ file_id }) =>
      files[file_id]
        ? ok({ file_id, file_path: `documents/${file_id}` })
        : declined(400, 'Bad Request: invalid file_id'),
    getMe: () => ok(BOT),
    getChatMember: ({ user_id }) =>
      ok({ status: stage.gone.includes(user_id) ? 'left' : 'member' }),
    setWebhook(webhook) {
      if (!webhook.url.startsWith('https:')) return declined(400, 'Bad Request: bad webhook');
      stage.webhook = webhook;
      return ok(true);
    },
    deleteWebhook() {
      stage.webhook = undefined;
      return ok(true);
    },
    async getUpdates({ offset = 0, timeout }, signal) {
      if (stage.webhook) return declined(409, 'Conflict: a webhook is active');
      pending = pending.filter(({ update_id }) => update_id >= offset);
      if (pending.length === 0 && timeout > 0) await once(arrivals, 'update', { signal });
      return ok(pending);
    },
    sendMessage(fields) {
      if (fields.text.length > 4096) return declined(400, 'Bad Request: message is too long');
      if (!fields.text.trim()) return declined(400, 'Bad Request: message text is empty');
      const sent = { ...fields, message_id: 9000 + stage.sent.length };
      stage.sent.push(sent);
      return ok(sent);
    },
  };

  const stage = await platformServer({
    isSend: ({ path }) => path.endsWith('/sendMessage'),
    busy: () => declined(429, 'Too Many Requests: retry after 1', { retry_after: 1 }),
    answer({ path, body, signal }) {
      if (path.startsWith(`/file/bot${TOKEN}/documents/`))
        return new Response(files[path.split('/').at(-1)]);
      const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(path);
      if (token !== TOKEN) return declined(401, 'Unauthorized');
      return methods[method](JSON.parse(body || '{}'), signal);
    },
  });

  return Object.assign(stage, {
    sent: [],
    gone: [],
    webhook: undefined,
    shown: () => stage.sent.map(({ text }) => text),
    close: stage.goDown,
    file: ({ data }) => ({ file_id: String(files.push(data) - 1), file_size: data.length }),

    /** Queues updates for polling, and gives whether the offset then moved past them. */
    push(...updates) {
      pending.push(...updates.map((update) => ({ update_id: ++lastUpdate, ...update })));
      const mine = pending.at(-1);
      arrivals.emit('update');
      return comesTrue(() => !pending.includes(mine));
    },

    request: (update, secret = stage.webhook.secret_token) =>
      post(JSON.stringify({ update_id: ++lastUpdate, ...update }), {
        'x-telegram-bot-api-secret-token': secret,
      }),
  });
}
