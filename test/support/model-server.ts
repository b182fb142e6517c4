/**
 * A model server on loopback that plays a script (see script.ts), for tests that reach their model
 * over HTTP. It stands in for each service of models/services.ts: it reasons before each reply, and
 * refuses what that service refuses.
 */

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { refusalBy, SERVICES, serviceAt } from '../models/services.ts';
import { gate, scripted } from './script.ts';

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

const ROLE_THAT_OWES = {
  commitment_card: 'writer',
  commitment_verdict: 'verifier',
  classify: 'classifier',
  note_obligations: 'reader',
  history_summary: 'summariser',
  reply: 'helper',
};

/** The two verifiers are asked alike, so the second is known by a model name with `second` in it. */
function roleOf(tools, model) {
  const role = tools.map(({ name }) => ROLE_THAT_OWES[name]).find(Boolean) ?? 'agent';
  return role === 'verifier' && /second/.test(model) ? 'second_verifier' : role;
}

let made = 0;

/** Nine letters and digits, which every service takes. */
const newCallId = () => `call${(++made).toString(36).padStart(5, '0')}`;
const newThought = () => ({ text: `Thought ${++made}.`, signature: btoa(randomUUID()) });

/** Arguments given as a string are sent as they are, so that a script can send malformed ones. */
function filledIn({ text = '', toolCalls = [], reasoning = newThought(), usage, ...rest }) {
  return {
    ...rest,
    text,
    reasoning,
    toolCalls: toolCalls.map(({ id = newCallId(), name, args = {} }) => ({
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

function sendStream(response, format, reply, body) {
  const { opening, closing } = format.events(reply, body);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (reply.breaks === 'reset') response.write(opening.join(''), () => response.destroy());
  else if (reply.breaks === 'end') response.end(opening.join(''));
  else if (reply.breaks) response.end([...opening, format.errorEvent(reply.breaks)].join(''));
  else response.end([...opening, ...closing].join(''));
}

/**
 * Steps see a request as the model port gives it, so those of script.ts work here too. A reply may
 * also have `reasoning` (`{text, signature}`, or null for none), and `breaks`: `end`, `reset` or an
 * error object, to spoil its stream.
 *
 * `log` has each accepted request in order, as `{role, messages, tools, body, headers, carried,
 * reply, thought, answered}`. `carried` is the earlier reasoning that reached the model, `thought` is
 * the reply's, and `answered` stays false if the caller went away first. `requests` and `counts()`
 * are by role. `refusals` has each broken rule, as `{service, rule, role, message}`.
 *
 * The service is known by the request's path, unless `service` names it.
 */
export async function openModelServer(script = {}, { streams = true, service } = {}) {
  const model = scripted(script);
  const log = [];
  const refusals = [];
  const issued = { thoughts: [], callIds: new Set() };

  async function answer(incoming, response) {
    const { url, headers } = incoming;
    const name = service ?? serviceAt(url, headers);
    if (!name) return sendWhole(response, httpError(404).http);

    const { format, hidesReasoning } = SERVICES[name];
    const body = { ...format.fieldsIn?.(url), ...(await json(incoming)) };
    const read = format.read(body);
    const role = roleOf(read.tools, body.model);
    const refusal = refusalBy(name, { ...read, body, headers, issued });
    if (refusal) {
      refusals.push({ service: name, rule: refusal.rule, role, message: refusal.message });
      return sendWhole(response, refusal);
    }

    const carried = format.carried(body, issued);
    const request = { ...read, role, body, headers, carried, answered: false };
    log.push(request);

    const step = await model(request);
    if (response.destroyed) return;
    request.answered = true;
    if (step.http) return sendWhole(response, step.http);

    const reply = filledIn(hidesReasoning ? { ...step, reasoning: null } : step);
    Object.assign(request, { reply, thought: reply.reasoning?.text });
    for (const { id } of reply.toolCalls) issued.callIds.add(`${name} ${id}`);
    if (reply.reasoning)
      issued.thoughts.push({ ...reply.reasoning, ...format.bindingOf?.(body, issued) });

    if (body.stream && streams) sendStream(response, format, reply, body);
    else sendWhole(response, { body: format.whole(reply, body) });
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
    refusals,
    requests: model.requests,
    counts: model.counts,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

/** `openModelServer` for one test, which fails if a rule was broken unless `refuses` expects that. */
export async function modelServer(script, { refuses = false, ...options } = {}) {
  const server = await openModelServer(script, options);
  onTestFinished(async () => {
    await server.close();
    if (!refuses && server.refusals.length > 0)
      throw new Error(`A provider's rule was broken: ${JSON.stringify(server.refusals[0])}`);
  });
  return server;
}
