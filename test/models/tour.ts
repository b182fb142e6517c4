/**
 * The real host taken through every role, and down each path that changes what a model is sent. The
 * contract suite plays it on the stand-ins, and `npm run llama` shows its requests to llama-server.
 */

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROLES } from '../../actors/features/composition.ts';
import { standingFor } from '../../host/adapters/models/port.ts';
import { other } from '../capture/support.ts';
import { found } from '../ledger/support.ts';
import { HOUR, MINUTE, openRig, SECOND } from '../support/rig.ts';
import { call, calls, card, commit, say, verdict } from '../support/script.ts';
import { look, note, notebook, pin, reader, reply, spawn, unpin } from '../support/tools.ts';

const text = { type: 'string' };
const object = (properties, fields) => ({ type: 'object', properties, ...fields });

/** What MCP servers really list. Each is refused, as it stands, by one service or more. */
export const ODD_SCHEMAS = {
  root_union: { anyOf: [object({ id: text }), object({ title: text })] },
  one_field_needed: object(
    { id: text, title: text },
    { oneOf: [{ required: ['id'] }, { required: ['title'] }] },
  ),
  bare: {},
  untyped: object({ value: {}, list: { type: 'array' } }, { required: ['value', 'missing'] }),
  patterned: object({
    day: { ...text, pattern: '^\\d{2}\\/\\d{2}$' },
    word: { ...text, pattern: '\\S' },
  }),
  long: object({ rows: { type: 'array', maxItems: 5_000, items: { ...text, maxLength: 2_000 } } }),
  tuple: object({ pair: { type: 'array', items: [text, { type: 'number' }] } }),
  mixed: object({ level: { enum: [1, 'high', null] }, either: { type: ['string', 'array'] } }),
  recursive: object({ children: { type: 'array', items: { $ref: '#' } }, tags: { type: 'array' } }),
  odd_argument: object({ $filter: text }),
  '2fa': object({ code: text }),
};

const outsideTool = ([name, parameters]) => ({ ...reader(name, () => 'Fine'), parameters });

const TOOLS = [
  reader('archive', () => 'An old line.\n'.repeat(600)),
  ...Object.entries(ODD_SCHEMAS).map(outsideTool),
];

/** With these, an agent has more tools than OpenAI takes. */
export const SPARE_TOOLS = Array.from({ length: 128 }, (_, index) =>
  outsideTool([`spare_${index}`, object({ id: text })]),
);

/** Plays `steps` by how far the request's own thread has come, so that each run starts afresh. */
const eachRun =
  (...steps) =>
  (request) => {
    const step = steps[request.messages.filter(({ role }) => role === 'assistant').length];
    return typeof step === 'function' ? step(request) : step;
  };

/** Each takes a second step, so that its reasoning must come back. A classifier gets only one call. */
function subagents() {
  let verdicts = 0;
  return {
    classifier: other,
    reader: eachRun(call('note_obligations', '{"obligations": ['), found('Send the figures')),
    summariser: eachRun(call('history_summary'), call('history_summary', { text: 'Ann talked.' })),
    writer: eachRun(call('commitment_card'), card('a', 'b')),
    helper: eachRun(pin('lead'), look(), reply('Found it')),
    verifier: eachRun(look(), (request) =>
      verdict(verdicts++ === 0 ? { a: 'fail', b: 'unknown' } : 'pass')(request),
    ),
    second_verifier: eachRun(look(), verdict('pass')),
  };
}

/**
 * `connect(script)` gives the model function of each role. The agent says what `play` has queued, and
 * a step that is a function may act on the host before it gives its reply.
 */
export async function openTour(connect, moreTools = []) {
  const queue = [];
  let answers = 0;
  const agent = (request) => {
    const step = queue.shift() ?? say(`Answer ${++answers}.`);
    return typeof step === 'function' ? step(request) : step;
  };
  const modelOf = await connect({ ...subagents(), agent });

  // The clock is virtual and the calls are real, so the host is at rest only when none is out.
  const out = new Set();
  const watched = (role) =>
    standingFor({}, (request, options) => {
      const answer = modelOf(role)(request, options);
      const ended = answer.catch(() => {}).then(() => out.delete(ended));
      out.add(ended);
      return answer;
    });
  async function rest(stillOut = 0) {
    for (await host.settle(); out.size > stillOut; await host.settle()) await Promise.race(out);
  }

  const root = mkdtempSync(join(tmpdir(), 'pinhold-tour-'));
  const { agent: model, ...models } = Object.fromEntries(
    ROLES.map((role) => [role, watched(role)]),
  );
  const definition = {
    model,
    models,
    tools: [...notebook().tools, ...TOOLS, ...moreTools],
    workspace: { root },
    capture: 'enforce',
    obligations: { tools: true },
  };
  const host = await openRig({ agent: definition });

  async function wait(seconds) {
    for (let second = 0; second < seconds; second++) {
      await host.advance(SECOND);
      await rest();
    }
  }

  return {
    host,
    definition,
    rest,
    wait,
    /** Sends a message, and gives the steps that the agent did not get to. */
    async play(message, ...steps) {
      queue.push(...steps);
      await host.say(message);
      await rest();
      await wait(10);
      return queue.splice(0);
    },
    close() {
      host.kill();
      rmSync(root, { recursive: true });
    },
  };
}

/** Pins, steering, a helper, a failed verdict and its nudge, midnight, a crash, a note and a summary. */
export async function workingDay(tour) {
  const { host } = tour;
  const after = (event, step) => async () => {
    await event();
    return step;
  };
  const steer = async () => {
    await host.say('Make it blue');
    await tour.rest(1);
  };

  host.clock.skew(15 * HOUR - MINUTE);
  const unplayed = [
    await tour.play(
      'Remember the colour',
      pin('colour', 'Red'),
      { ...calls(call('root_union', { id: '7' }), look()), text: 'Let me look.' },
      after(steer, call('no.such tool', '{"cut": ')),
      pin('colour', 'Blue'),
      call('call_listed_tool', { name: '2fa', arguments: '{"code":"1"}' }),
      say('It is blue.'),
    ),
    await tour.play('Find a lead', spawn(), say('A helper is on it.'), say('It found one.')),
    await tour.play(
      'Do the job',
      commit(),
      note('First try'),
      say('Done.'),
      after(() => host.clock.skew(MINUTE), unpin('colour')),
      after(host.crash, say('This is lost with the host.')),
      note('Second try'),
      say('Now it is done.'),
    ),
  ];
  await host.host.sendNote({
    agent: 'default',
    text: 'Bob will send the figures',
    audience: ['*'],
  });
  await tour.rest();
  // A long message fills enough of the history for a summary, and not all of it.
  unplayed.push(await tour.play('And so on. '.repeat(20_000), say('I see.')));
  return unplayed.flat();
}
