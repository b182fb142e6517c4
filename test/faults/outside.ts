/**
 * The world around the host: a model, a shop and a chat platform. It lives in this process, which is
 * never killed, and keeps the record that the host is held to. Neither shop nor platform drops a repeat.
 */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openModelServer } from '../support/model-server.ts';
import { call, card, commit, say, textOf, toolResults, verdict } from '../support/script.ts';

const SLOWEST_MODEL_MS = 150;
const SLOWEST_SERVICE_MS = 60;

/** Every fourth order is called done before it is placed, and so needs a second attempt. */
const isRushed = (order) => Number(order.split('-')[1]) % 4 === 0;
const orderIn = (request) => /order-\d+/.exec(textOf(request))[0];

/** Each reply follows from the request alone, so a call that is made again gets the same one. */
function agent(request) {
  const order = orderIn(request);
  const results = toolResults(request);
  // A result that a note from the host follows comes as text.
  const hasPlaced = results.some((result) => result.placed || /^{"placed":true/.test(result));
  const hasAnswered = request.messages.some(({ role, text }) => role === 'assistant' && text);

  if (results.length === 0) return commit(order, `Place ${order}`);
  // Told that its write may have happened, it tries once more all the same, which the host must refuse.
  if (results.slice(0, -1).some((result) => /result_unknown/.test(JSON.stringify(result))))
    return say('I will wait.');
  if (hasPlaced || (isRushed(order) && !hasAnswered)) return say('Done.');
  return call('place_order', { order });
}

export const newRecord = () => ({
  /** Orders whose message the host answered with 202. */
  acknowledged: new Set(),
  /** Orders whose message the host said that it had not stored, and that were not sent again. */
  refused: new Set(),
  /** `{id, order}` for each write that reached the shop. */
  placed: [],
  /** `{id, conversation, role, text}` for each message that reached the platform. */
  sent: [],
});

/** `script` replaces roles of the model. */
export async function openOutside(dice, script = {}) {
  const record = newRecord();
  const isPlaced = (wanted) => record.placed.some(({ order }) => order === wanted);
  const slowly = (step) => async (request) => {
    await sleep(dice.between(0, SLOWEST_MODEL_MS));
    return step(request);
  };

  const model = await openModelServer({
    agent: slowly(agent),
    writer: slowly(card('placed')),
    verifier: slowly((request) => verdict(isPlaced(orderIn(request)) ? 'pass' : 'fail')(request)),
    ...script,
  });

  const has = (list, wanted) => list.some(({ id }) => id === wanted);
  const routes = {
    '/place': (write) => record.placed.push(write) && { placed: true },
    '/placed': ({ id }) => ({ happened: has(record.placed, id), result: { placed: true } }),
    '/send': (message) => record.sent.push(message) && { messageId: message.id },
    '/sent': ({ id }) => (has(record.sent, id) ? { messageId: id } : null),
  };
  const server = createServer(async (request, response) => {
    const fields = await json(request).catch(() => undefined);
    if (!fields) return response.destroy();
    const answer = routes[request.url](fields);
    // It has taken effect and the host does not know it yet: the worst moment for a kill.
    await sleep(dice.between(0, SLOWEST_SERVICE_MS));
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    record,
    model,
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await model.close();
    },
  };
}
