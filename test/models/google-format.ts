/** Google's generateContent, from the server's side. */

import { dataEvent, jsonOrText, pieces, textIn } from './wire.ts';

const FINISH = { length: 'MAX_TOKENS', content_filter: 'SAFETY' };

/** The signature is on the first call, or else on the last part. */
function partsOf(texts, { toolCalls, reasoning }) {
  const calls = toolCalls.map(({ id, name, input }) => ({
    functionCall: { id, name, args: jsonOrText(input || '{}') },
  }));
  const parts = [...texts.map((text) => ({ text })), ...calls];
  const signed = calls[0] ?? parts.at(-1);
  if (signed && reasoning) signed.thoughtSignature = reasoning.signature;
  return parts;
}

const chunk = (parts) => ({ candidates: [{ content: { role: 'model', parts } }] });

const lastChunk = (parts, { finish, usage }) => ({
  candidates: [{ content: { role: 'model', parts }, finishReason: FINISH[finish] ?? 'STOP' }],
  usageMetadata: {
    promptTokenCount: usage.inputTokens,
    cachedContentTokenCount: usage.cachedTokens,
    candidatesTokenCount: usage.outputTokens,
  },
});

function readContent({ role, parts }) {
  if (role === 'user') {
    return parts.map(({ text, functionResponse: given }) => {
      if (!given) return { role, text };
      const { content } = given.response;
      const result = typeof content === 'string' ? jsonOrText(content) : content;
      return { role: 'tool', callId: given.id, result };
    });
  }
  return {
    role: 'assistant',
    text: textIn(parts.filter(({ thought }) => !thought)),
    toolCalls: parts.flatMap(({ functionCall }) => functionCall ?? []),
  };
}

export const googleFormat = {
  /** What the other formats say in the body is in the path here. */
  fieldsIn(url) {
    const [, model, method] = /models\/(.+):(\w+)/.exec(url);
    return { model, stream: method === 'streamGenerateContent' };
  },

  read: ({ systemInstruction, contents, tools = [] }) => ({
    system: textIn(systemInstruction?.parts),
    messages: contents.flatMap(readContent),
    tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations),
  }),

  carried: ({ contents }, issued) =>
    contents
      .flatMap(({ parts }) => parts)
      .flatMap(
        (part) =>
          issued.thoughts.find(({ signature }) => signature === part.thoughtSignature)?.text ?? [],
      ),

  whole: (reply) => lastChunk(partsOf([reply.text].filter(Boolean), reply), reply),

  events: (reply) => ({
    opening: partsOf(pieces(reply.text), reply).map((part) => dataEvent(chunk([part]))),
    closing: [dataEvent(lastChunk([{ text: '' }], reply))],
  }),

  errorEvent: (error) => dataEvent({ error: { code: 503, status: 'UNAVAILABLE', ...error } }),
};
