/** A server on loopback that sends exactly what a test spells out, however odd. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { caller } from './support.ts';

const line = (data) => (typeof data === 'string' ? data : JSON.stringify(data));

/**
 * Each answer is `{status?, json}`, `{events}` or `{lines}`, or a function of the request's body
 * that gives one. With `hangs` the response never ends. The last answer repeats.
 */
export async function rawServer(answers) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming);
    const step = answers[Math.min(requests.length, answers.length - 1)];
    requests.push({ path: incoming.url, headers: incoming.headers, body });
    const answer = typeof step === 'function' ? await step(body) : step;

    const { status = 200, events, lines, hangs } = answer;
    const type = events ? 'text/event-stream' : `application/${lines ? 'x-ndjson' : 'json'}`;
    response.writeHead(status, { 'content-type': type });
    if (events) response.write(events.map((event) => `data: ${line(event)}\r\n\r\n`).join(''));
    else response.write((lines ?? [answer.json]).map(line).join('\n'));
    if (!hangs) response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests };
}

export async function rawModel(spec, answers, options) {
  const { url, requests } = await rawServer(answers);
  const model = providerModel({ spec, url, env: {}, ...options });
  return { model, url, requests, ...caller(model) };
}

export const delta = (said, finish_reason = null) => ({
  choices: [{ delta: said, finish_reason }],
});

/** A Chat Completions reply, streamed a character at a time if a stream is asked for. */
export const chat =
  ({ content = '', ...rest }, { finish = 'stop', usage = undefined } = {}) =>
  ({ stream }) =>
    stream
      ? {
          events: [
            ...[...content].map((character) => delta({ content: character })),
            { ...delta(rest, finish), usage },
            '[DONE]',
          ],
        }
      : { json: { choices: [{ message: { content, ...rest }, finish_reason: finish }], usage } };
