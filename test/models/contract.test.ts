/** Every role, through the real host and adapter, on each service. A broken rule fails its test. */

import { describe, expect, onTestFinished, test } from 'vitest';
import { ROLES } from '../../actors/features/composition.ts';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { httpError, modelServer } from '../support/model-server.ts';
import { call, say, textOf } from '../support/script.ts';
import { look, pin } from '../support/tools.ts';
import { SERVICES } from './services.ts';
import { openTour, SPARE_TOOLS, workingDay } from './tour.ts';

const MODELS = {
  anthropic: { spec: 'anthropic:claude-sonnet-5-5' },
  'openai-chat': { spec: 'openai:gpt-5.5', api: 'chat' },
  'openai-responses': { spec: 'openai:gpt-5.5', api: 'responses' },
  google: { spec: 'google:gemini-3.8-flash' },
  compatible: { spec: 'openai-compatible:devstral' },
};

/** `using.service` may be changed between messages. */
async function tourOn(service) {
  const using = { service };
  let server: Awaited<ReturnType<typeof modelServer>>;
  const tour = await openTour(async (script) => {
    server = await modelServer(script);
    return (role) => {
      const { spec, api } = MODELS[using.service];
      const name = role === 'second_verifier' ? `${spec}-second` : spec;
      return providerModel({ spec: name, api, url: server.url, env: {}, temperature: 0.2 });
    };
  });
  onTestFinished(tour.close);
  return { ...tour, server, using };
}

const isReplyTo = ({ reply }, { text, toolCalls }) =>
  reply && (toolCalls[0] ? toolCalls[0].id === reply.toolCalls[0]?.id : text === reply.text);

/** Each request that goes on from a reply, with the request that got that reply. */
const continuations = (log) =>
  log.flatMap((request) => {
    const replies = request.messages.filter(({ role }) => role === 'assistant');
    const before = replies
      .flatMap((reply) => log.find((one) => isReplyTo(one, reply)) ?? [])
      .at(-1);
    return before ? { before, request } : [];
  });

const promptOf = ({ system, tools, messages }, length) => [
  system,
  tools,
  messages.slice(0, length),
];

function expectToGrow({ before, request }) {
  expect(promptOf(request, before.messages.length)).toEqual(promptOf(before));
  expect(request.carried).toEqual([...before.carried, before.thought].filter(Boolean));
}

describe.each(Object.keys(SERVICES))('%s', (service) => {
  test("takes a day's work from every role, and gets back all of its reasoning", async () => {
    const tour = await tourOn(service);
    const { host, server } = tour;

    const unplayed = await workingDay(tour);
    expect(server.refusals).toEqual([]);
    expect(unplayed).toEqual([]);
    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      verdicts: [{ outcome: 'fail' }, { outcome: 'pass' }],
    });

    const last = server.requests.agent.at(-1);
    for (const seen of ['Make it blue', 'Found it', 'a was seen to fail', '2030-01-02'])
      expect(textOf(last)).toContain(seen);

    expect(last.system).not.toContain('From "ann"');
    expect(last.messages[0].text).toMatch(/^<host>\nFrom "ann".*Remember the colour/s);

    const steps = continuations(server.log);
    expect(Object.keys(server.counts())).toEqual(ROLES);
    const wentOn = (role) => steps.some(({ request }) => request.role === role);
    expect(ROLES.filter((role) => !wentOn(role))).toEqual(['classifier']);
    for (const step of steps) expectToGrow(step);
    // All but the last reply, and the one that was lost with the host.
    const thoughts = SERVICES[service].hidesReasoning ? 0 : server.counts().agent - 2;
    expect(last.carried).toHaveLength(thoughts);
    if (service === 'openai-responses') expect(last.body.store).toBe(false);
  });

  test('takes a history that was trimmed or given new tools, and reasoning builds up again', async () => {
    const { host, server, play, definition } = await tourOn(service);
    const archive = call('archive');
    const tooLong = httpError(413, { error: { message: 'The request is too large' } });
    const fresh = [];
    const anew = (request) => {
      fresh.push(request);
      return look();
    };

    await play('Read it', pin('colour', 'Red'), archive, archive, say('Read.'));
    await play('Once more', archive, tooLong, anew, look());
    await host.crash({ agent: { ...definition, tools: [...definition.tools, ...SPARE_TOOLS] } });
    await play('With more tools', anew, look());

    expect(server.refusals).toEqual([]);
    expect(fresh.map(({ carried }) => carried)).toEqual([[], []]);
    expect(textOf(fresh[0])).toMatch(/history is left out.*Red/s);
    for (const step of continuations(server.log))
      if (!fresh.includes(step.request)) expectToGrow(step);
    expect(server.requests.agent.at(-1).carried).toHaveLength(
      SERVICES[service].hidesReasoning ? 0 : 2,
    );
  });

  test("takes a question's last call, which has a history of tools and none on offer", async () => {
    const { host, server, play, definition } = await tourOn(service);
    await host.crash({ agent: { ...definition, turn: { conversationCalls: 3 } } });
    await play('Look', look(), look(), say('Seen.'));
    await play('And again', look(), say('Seen again.'));

    expect(server.refusals).toEqual([]);
    expect(server.requests.agent[2].tools).toEqual([]);
    expect((await host.messages()).at(-1).text).toBe('Seen again.');
  });

  test('takes over a conversation from another service, whatever ids that gave its calls', async () => {
    const tour = await tourOn(service === 'compatible' ? 'openai-chat' : 'compatible');
    const lookAs = (id) => ({ toolCalls: [{ id, name: 'pages' }] });
    const long = `chatcmpl-tool-${'0'.repeat(service === 'compatible' ? 32 : 64)}`;
    await tour.play('Look', ...['functions.pages:0', 'functions.pages:0', long].map(lookAs));

    tour.using.service = service;
    await tour.play('And again', look(), say('Seen.'));

    expect(tour.server.refusals).toEqual([]);
    expect((await tour.host.messages()).at(-1).text).toBe('Seen.');
  });
});
