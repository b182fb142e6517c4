/**
 * Servers that speak Chat Completions disagree about its details, and a model's name seldom says
 * which server it is on. So a request that is refused for one of these details is changed and sent
 * again, and later requests are changed from the start.
 */

import { shortId } from './call-ids.ts';
import { tidyReply } from './chat-replies.ts';
import { type Fields, recordsIn } from './loose-json.ts';

interface Concession {
  /** What the server's error says. */
  complaint: RegExp;
  change(body: Fields): Fields;
}

const inMessages =
  (change: (message: Fields) => Fields) =>
  (body: Fields): Fields => ({ ...body, messages: recordsIn(body.messages).map(change) });

function mistralId(id: unknown): unknown {
  return typeof id !== 'string' || /^[A-Za-z0-9]{9}$/.test(id) ? id : shortId(id);
}

/** Mistral's models, wherever they are served, take only ids of nine letters or digits. */
const SHORT_IDS: Concession = {
  complaint: /tool.call.id.{0,120}\b9\b/i,
  change: inMessages(({ tool_call_id: id, tool_calls: calls, ...message }) => ({
    ...message,
    tool_calls: calls && recordsIn(calls).map((call) => ({ ...call, id: mistralId(call.id) })),
    tool_call_id: mistralId(id),
  })),
};
const MISTRAL = /(mis|mix|pix|codes|devs|magis|minis)tral/i;

const CONCESSIONS: readonly Concession[] = [
  SHORT_IDS,
  // DeepSeek and Kimi want the field on every earlier reply, though its reasoning is gone.
  {
    complaint: /reasoning_content.{0,60}(passed back|missing)|missing.{0,20}reasoning_content/i,
    change: inMessages((message) =>
      message.role === 'assistant' ? { reasoning_content: ' ', ...message } : message,
    ),
  },
  // Mistral, Groq and Cerebras refuse it.
  {
    complaint: /^(?=.*reasoning_content)(?=.*(extra_forbidden|not permitted|unsupported))/is,
    change: inMessages(({ reasoning_content: _, ...message }) => message),
  },
  { complaint: /stream_options/, change: ({ stream_options: _, ...body }) => body },
  {
    complaint: /max_tokens.{0,80}use .?max_completion_tokens/i,
    change: ({ max_tokens: limit, ...body }) => ({ max_completion_tokens: limit, ...body }),
  },
];

/** A `fetch` for all the calls of one model. */
export function chatFetch(send: typeof fetch, model: string): typeof fetch {
  const made = new Set(MISTRAL.test(model) ? [SHORT_IDS] : []);

  return async (input, init) => {
    const asked: Fields = JSON.parse(String(init?.body));
    const tried = new Set(made);
    for (;;) {
      const changed = [...tried].reduce((body, { change }) => change(body), asked);
      const body = JSON.stringify(changed);
      const response = await send(input, { ...init, body });
      if (response.ok) {
        for (const concession of tried) made.add(concession);
        return tidyReply(response, Number(asked.max_tokens ?? asked.max_completion_tokens));
      }

      const said = await response.clone().text();
      const next = CONCESSIONS.find(
        (one) =>
          !tried.has(one) &&
          one.complaint.test(said) &&
          JSON.stringify(one.change(changed)) !== body,
      );
      if (!next) return response;
      tried.add(next);
    }
  };
}
