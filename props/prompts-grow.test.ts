import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ROLES } from '../actors/features/composition.ts';
import { inTurnOrder } from '../host/adapters/models/turn-order.ts';
import { ModelError } from '../src/index.ts';
import { classify, other } from '../test/capture/support.ts';
import { found } from '../test/ledger/support.ts';
import { summary, summaryIn } from '../test/memory/support.ts';
import { DAY, HOUR, openRig, SECOND } from '../test/support/rig.ts';
import { calls, card, commit, say, verdict } from '../test/support/script.ts';
import {
  look,
  note,
  notebook,
  pin,
  registerIn,
  reply,
  spawn,
  unpin,
  verify,
} from '../test/support/tools.ts';
import { check, one, TIMEOUT_MS } from './support/check.ts';

const outage = new ModelError('outage', 'busy');
const FLAWED = [say(''), { text: 'And then', finish: 'length' }, outage];
const WORK = [look(), note('a page'), pin('goal', 'one'), pin('goal', 'two'), unpin('goal')];
const prose = say('Let me think.');

/** What each role may say. A reviewer often takes more than one call. */
const REPLIES = {
  agent: [
    ...WORK,
    ...FLAWED,
    commit(),
    commit(),
    calls(look(), pin('tasks')),
    verify(),
    spawn(),
    say('Done.'),
    say('Done.'),
    say('Done.'),
  ],
  helper: [...WORK, ...FLAWED, reply('Helped.'), reply('Helped.')],
  writer: [card('a'), card('a', 'a'), prose],
  verifier: [
    look(),
    prose,
    verdict('unknown'),
    verdict('unknown'),
    verdict('fail'),
    verdict('pass'),
  ],
  second_verifier: [look(), verdict('fail'), verdict('pass')],
  classifier: [other, classify('request', { work: [{ key: 'job', summary: 'Do the job' }] })],
  reader: [prose, found('Send the figures')],
  summariser: [prose, summary('Ann asked for a job.'), summary('Ann asked again.')],
};

/** A model that takes a second over each call, and binds each reply to the request that it answers. */
function bindingModel(choices, clock) {
  const answered = [];
  const requests = [];
  const model = async (request) => {
    const options = REPLIES[request.role];
    const step =
      options[(choices[requests.length % choices.length] + requests.length) % options.length];
    requests.push(request);
    await new Promise((resolve) => clock().after(SECOND, resolve));
    if (step instanceof Error) throw step;

    const given = typeof step === 'function' ? step(request) : step;
    const serial = answered.push(request) - 1;
    const isWhole = given.toolCalls || (given.text && !given.finish && !request.owedCall);
    return { ...given, ...(isWhole && { text: `reply ${serial}`, providerData: { serial } }) };
  };
  return { model, requests, answered };
}

const ORDINARY = {
  say: (host) => host.say('Please do the job for Bob'),
  second: (host) => host.advance(SECOND),
  seconds: (host) => host.advance(5 * SECOND),
  midnight: (host) => host.crash({ downMs: DAY - (host.clock.now() % DAY) }),
  restart: (host) => host.crash({ downMs: HOUR }),
  stop: (host) => host.say('stop'),
  // Kept apart, since the first sight of the ledger brings two tools with it.
  note: (host) =>
    host.host.sendNote({
      agent: 'default',
      text: `Bob owes figures ${host.clock.now()}`,
      conversation: 'notes',
    }),
};

const DISRUPTIVE = {
  persona: (host) =>
    host.host.updateAgent({
      agent: 'default',
      settings: { persona: `At ${host.clock.now()}` },
      reason: 'a change',
    }),
  long: (host) => host.say('x'.repeat(2_500)),
};

async function play(acts, choices, agent) {
  let host: Awaited<ReturnType<typeof openRig>>;
  const { model, requests, answered } = bindingModel(choices, () => host.clock);
  host = await openRig({
    model,
    agent: {
      tools: notebook().tools,
      capture: 'shadow',
      models: { second_verifier: model },
      turn: { conversationCalls: 8 },
      ...agent,
    },
  });
  for (const act of [ORDINARY.say, ...acts]) await act(host);
  await host.advance(30 * SECOND);
  host.kill();
  expect(host.store.find('set_aside', {})).toEqual([]);
  return { requests, answered };
}

/** Each earlier reply in a request, with all that stands before it and all that it was an answer to. */
function* replayed({ requests, answered }) {
  for (const request of requests) {
    for (const [index, { role, text, providerData }] of request.messages.entries()) {
      const serial = role === 'assistant' && /^reply (\d+)$/.exec(text)?.[1];
      if (!serial) continue;
      const before = { ...request, messages: request.messages.slice(0, index) };
      yield {
        request,
        before,
        original: answered[serial],
        hasReasoning: providerData !== undefined,
      };
    }
  }
}

const plays = (acts) => [
  fc.array(one(...Object.values(acts)), { minLength: 12, maxLength: 24 }),
  fc.array(fc.nat(100), { minLength: 20, maxLength: 40 }),
];

test('each request is the last one plus more, and keeps all reasoning, for every role', {
  timeout: TIMEOUT_MS,
}, async () => {
  const roles = new Set();
  const notes = new Set();

  await check(
    fc.asyncProperty(...plays(ORDINARY), async (acts, choices) => {
      const played = await play(acts, choices);
      for (const { request, before, original, hasReasoning } of replayed(played)) {
        // A question's last call has no tools, so no reasoning goes into it or comes out of it.
        const isLastCall = request.tools.length === 0 || original.tools.length === 0;
        expect(hasReasoning).toBe(before.tools.length === original.tools.length);
        if (isLastCall) continue;

        expect(before).toEqual(original);
        const sent = inTurnOrder(original.messages);
        expect(inTurnOrder(request.messages).slice(0, sent.length)).toEqual(sent);
      }
      for (const { role, messages } of played.requests) {
        // A classifier has one call, and a reader's first good one is its last.
        if (messages.length > 1 || role === 'classifier') roles.add(role);
        const order = inTurnOrder(messages)
          .map((message) => message.role[0])
          .join('');
        expect(order).toMatch(/^u(at*u?)*$/);
        expect(order).not.toMatch(/tu|aa/);
        const told = messages
          .slice(1)
          .map(({ text }) => text)
          .join('\n');
        for (const sign of told.match(/It is now|This is attempt|<pin key="goal"|last call/g) ?? [])
          notes.add(sign);
      }
    }),
    25,
  );
  // No history grows long enough here for a summariser. The next test has one.
  expect([...roles, 'summariser'].sort()).toEqual([...ROLES].sort());
  expect(notes.size).toBe(4);
});

test('when history is shortened or settings change, reasoning goes back only behind its own prompt', {
  timeout: TIMEOUT_MS,
}, async () => {
  const seen = { kept: 0, dropped: 0, summarised: 0 };

  await check(
    fc.asyncProperty(...plays({ ...ORDINARY, ...DISRUPTIVE }), async (acts, choices) => {
      const played = await play(acts, choices, { turn: { historyTokens: 1_500 } });
      for (const { before, original, hasReasoning } of replayed(played)) {
        seen[hasReasoning ? 'kept' : 'dropped']++;
        if (hasReasoning) expect(before).toEqual(original);
        if (hasReasoning && summaryIn(before)) seen.summarised++;
      }
      for (const request of played.requests) expect(registerIn(request)).not.toContain('MISSING');
    }),
    15,
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});
