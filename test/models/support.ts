import { providerModel } from '../../host/adapters/models/providers.ts';
import { modelServer } from '../support/model-server.ts';

export const PROVIDERS = ['anthropic', 'openai', 'openai-compatible'];
export const KEY = 'a-very-secret-key';

export const user = (text, fields) => ({ role: 'user', text, ...fields });

export const requestWith = (fields) => ({
  role: 'agent',
  system: 'Be brief.',
  messages: [user('Hello')],
  tools: [{ name: 'look', description: 'Look', parameters: { type: 'object', properties: {} } }],
  maxOutputTokens: 1_000,
  ...fields,
});

/** Calls a model function, and keeps the text that it streams. */
export function caller(model) {
  const streamed = [];
  const ask = async (fields, signal = new AbortController().signal) =>
    model(requestWith(fields), { signal, onText: (text) => streamed.push(text) });
  return { ask, streamed };
}

/** A provider's model function, pointed at a local server that plays `steps`. */
export async function connect(provider, steps, options) {
  const server = await modelServer({ agent: steps }, options);
  const model = providerModel({ spec: `${provider}:scripted`, url: server.url, apiKey: KEY });
  return { server, ...caller(model) };
}

/** The history after `reply`, with every call in it answered. */
export const historyAfter = ({ text, toolCalls, providerData }) => [
  user('Hello'),
  { role: 'assistant', text, toolCalls, providerData },
  ...toolCalls.map(({ id, name }) => ({
    role: 'tool',
    callId: id,
    name,
    result: { seen: id },
    isError: false,
  })),
];
