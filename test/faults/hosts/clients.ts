/** People who use whichever host they reach: they place orders, read them back, and follow the events. */

import { setTimeout as sleep } from 'node:timers/promises';
import { messagesPath, toldOf } from '../audit.ts';
import { AGENTS } from './fleet.ts';

const AT_ONCE = 16;
const ORDER_EVERY_MS = 700;
const READ_EVERY_MS = 400;
/** Sooner than Retry-After asks, so that a repeat can meet the try before it. */
const RETRY_MS = 300;
/** Longer than any fault lasts, and than a host waits for a shard. */
const ANSWER_MS = 90_000;
const CHANCE_OF_GIVING_UP = 0.3;

export const agentOf = (order) => AGENTS[Number(order.split('-')[1]) % AGENTS.length];

/** Gives each frame of a stream of server-sent events, as its fields. */
async function* framesOf(response) {
  let rest = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const frames = (rest + text).split('\n\n');
    rest = frames.pop();
    for (const frame of frames)
      yield Object.fromEntries(frame.split('\n').map((line) => line.split(/: (.*)/s, 2)));
  }
}

export function startClients(record, anyHost, dice) {
  const ending = new AbortController();
  const pause = () => sleep(RETRY_MS, undefined, { ref: false });
  /** Orders that a message may never reach, since a person must first say whether one was sent. */
  const heldUp = new Set();
  const inFlight = new Set();
  let ordered = 0;

  const clients = {
    /** Every event that the stream gave. */
    events: [],
    /** Why each request failed that did. */
    failures: [],
    /** Answers that no fault excuses. */
    wrongs: [],
    counts: { requests: 0, streams: 0 },
    underWay: () => ordered - new Set([...toldOf(record), ...record.refused, ...heldUp]).size,
    /** Resolves once the requests that have been made so far are over. */
    answered: () => Promise.all(inFlight),
    stopOrdering: () => clearInterval(timers[0]),
    stop() {
      for (const timer of timers) clearInterval(timer);
      ending.abort();
    },
  };

  /** Gives nothing if no host was reached, or no answer came. */
  async function exchange(path, body) {
    const host = anyHost();
    if (!host) return undefined;
    clients.counts.requests++;
    try {
      const response = await host.send(path, { body, signal: AbortSignal.timeout(ANSWER_MS) });
      const { status } = response;
      const { error, items } = await response.json();
      if (status === 503) clients.failures.push(error.message);
      else if (error) clients.wrongs.push(`${path}: ${status} ${error.message}`);
      return { status, code: error?.code, items };
    } catch (error) {
      const problem = `${path}: ${error.cause?.message ?? error.message}`;
      (error.name === 'TimeoutError' ? clients.wrongs : clients.failures).push(problem);
      return undefined;
    }
  }

  function ask(path, fields) {
    const answer = exchange(path, JSON.stringify(fields)).finally(() => inFlight.delete(answer));
    inFlight.add(answer);
    return answer;
  }

  /** An order in doubt is sent again under its id. One that was certainly not stored may be dropped. */
  async function place(order) {
    const message = { id: order, conversation: order, from: 'ann', connector: 'chat' };
    const path = `/agents/${agentOf(order)}/messages`;
    for (let isInDoubt = false; !ending.signal.aborted; await pause()) {
      const answer = await ask(path, { ...message, text: `Place ${order}` });
      if (answer?.status === 202) return record.acknowledged.add(order);
      isInDoubt ||= answer?.code !== 'store_unavailable';
      if (!isInDoubt && dice.chance(CHANCE_OF_GIVING_UP)) return record.refused.add(order);
    }
  }

  /** A host that answered from a stale copy would not have the newest order. */
  async function readBack() {
    const order = [...record.acknowledged].at(-1);
    const answer = order && (await ask(messagesPath(agentOf(order), order)));
    if (answer?.status === 200 && !answer.items.some(({ role }) => role === 'user'))
      clients.wrongs.push(`${order} was acknowledged, and a later read did not show it`);
  }

  async function follow() {
    let lastId = '0.0';
    async function listen(host) {
      const init = { headers: { 'last-event-id': lastId }, signal: ending.signal };
      const response = await host.send('/events', init);
      if (!response.ok) {
        const { error } = await response.json();
        if (response.status !== 503) clients.wrongs.push(`The event stream: ${error.message}`);
        return;
      }
      clients.counts.streams++;
      for await (const { id = lastId, data } of framesOf(response)) {
        lastId = id;
        if (!data) continue;
        const event = JSON.parse(data);
        clients.events.push(event);
        if (event.state === 'uncertain') heldUp.add(event.conversation);
      }
    }
    // A stream that breaks is taken up again, as a browser does.
    while (!ending.signal.aborted) await listen(anyHost()).then(pause, pause);
  }

  const timers = [
    setInterval(() => clients.underWay() < AT_ONCE && place(`order-${++ordered}`), ORDER_EVERY_MS),
    setInterval(readBack, READ_EVERY_MS),
  ];
  follow();
  return clients;
}
