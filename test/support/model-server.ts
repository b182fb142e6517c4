/**
 * A model server on loopback that plays a script (see script.ts), for tests that reach their model
 * over HTTP. It speaks OpenAI's chat completions and Anthropic's messages, streamed or whole.
 */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { anthropicFormat } from '../models/anthropic-format.ts';
import { openaiFormat } from '../models/openai-format.ts';
import { gate, scripted } from './script.ts';

const FORMATS = { '/v1/chat/completions': openaiFormat, '/v1/messages': anthropicFormat };

/** A step that answers with an HTTP error. */
export const httpError = (status, body = { error: { message: 'It failed' } }, headers = {}) => ({
  http: { status, body, headers },
});

/**
 * A step whose reply is kept back. `reached` resolves when it is first asked for, and `release()`
 * lets it go, to those who are waiting and to any who ask later.
 */
export function hold(reply) {
  let arrive: (request: unknown) => void;
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const held = gate(reply);
  const step = (request) => {
    arrive(request);
    return held(request);
  };
  return Object.assign(step, { reached, release: held.open });
}

function roleOf(tools) {
  const offers = (wanted) => tools.some(({ name }) => name === wanted);
  if (offers('commitment_card')) return 'writer';
  if (offers('classify')) return 'classifier';
  return offers('commitment_verdict') ? 'verifier' : 'agent';
}

let callsMade = 0;

/** Arguments given as a string are sent as they are, so that a script can send malformed ones. */
function filledIn({ text = '', toolCalls = [], usage, ...rest }) {
  return {
    ...rest,
    text,
    toolCalls: toolCalls.map(({ id = `call_${++callsMade}`, name, args = {} }) => ({
      id,
      name,
      input: typeof args === 'string' ? args : JSON.stringify(args),
    })),
    usage: { inputTokens: 100, outputTokens: 10, cachedTokens: 0, ...usage },
  };
}

function sendWhole(response, { status = 200, body, headers }) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

function sendStream(response, format, reply) {
  const { opening, closing } = format.events(reply);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (reply.breaks === 'reset') response.write(opening.join(''), () => response.destroy());
  else if (reply.breaks === 'end') response.end(opening.join(''));
  else if (reply.breaks) response.end([...opening, format.errorEvent(reply.breaks)].join(''));
  else response.end([...opening, ...closing].join(''));
}

/**
 * Steps see a request as the model port gives it, so those of script.ts work here too. A reply may
 * also have `reasoning`, and `breaks`: `end`, `reset` or an error object, to spoil its stream.
 *
 * `log` has every request in order, as `{role, messages, tools, body, headers, answered}`, where
 * `answered` stays false if the caller went away first. `requests` and `counts()` are by role.
 */
export async function openModelServer(script = {}, { streams = true } = {}) {
  const model = scripted(script);
  const log = [];

  async function answer(incoming, response) {
    const format = FORMATS[incoming.url];
    if (!format) return sendWhole(response, httpError(404).http);

    const body = await json(incoming);
    const problem = format.problemWith(body);
    if (problem) return sendWhole(response, { status: 400, body: format.errorBody(problem) });

    const read = format.read(body);
    const { headers } = incoming;
    const request = { ...read, role: roleOf(read.tools), body, headers, answered: false };
    log.push(request);

    const reply = await model(request);
    if (response.destroyed) return;
    request.answered = true;
    if (reply.http) sendWhole(response, reply.http);
    else if (body.stream && streams) sendStream(response, format, filledIn(reply));
    else sendWhole(response, { body: format.whole(filledIn(reply)) });
  }

  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error) =>
      sendWhole(response, { status: 500, body: { error: { message: error.message } } }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/v1`;

  return {
    url,
    /** Points a `pinhold` command at this server. */
    flags: ['--model', 'openai-compatible:scripted', '--model-url', url],
    log,
    requests: model.requests,
    counts: model.counts,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

/** `openModelServer` for one test. */
export async function modelServer(script, options) {
  const server = await openModelServer(script, options);
  onTestFinished(server.close);
  return server;
}
