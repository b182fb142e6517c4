/**
 * The host that makes the stored folders and later opens them. A message names its scene, as in "Do
 * the approval job". While a folder is being made, each scene gets stuck in its own way. Afterwards
 * nothing does.
 */

import { z } from 'zod';
import { openStore } from '../../host/record/open.ts';
import { defineTool, UnknownResult } from '../../src/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { newLife, START, virtualClock } from '../../src/sim/world/clock.ts';
import { classify, other, promise } from '../capture/support.ts';
import { found } from '../ledger/support.ts';
import { issue } from '../mcp/support.ts';
import { call, card, say, textOf, toolResults, verdict } from '../support/script.ts';
import { hang, pin, reader, reply, spawn } from '../support/tools.ts';

/** Every folder is left at this moment, and opened at it. */
export const LEFT_AT = START + 10 * 60_000;
const PROMISE = 'I will look into it tomorrow.';

const waits = (reason, fields) => (key) => call('wait_on', { key, reason, ...fields });
const onSignal = waits('external', { signal: 'go' });
const uses = (name, args) => () => call(name, args);

/** By scene, what each role does in place of finishing. The agent makes its calls in order. */
const STUCK = {
  drafting: { writer: hang },
  running: { agent: [hang] },
  verifying: { verifier: hang },
  open: { verifier: verdict('fail') },
  escalated: { verifier: verdict('fail') },
  allowance: { verifier: verdict('fail') },
  failed: { writer: () => say('I have no card.') },
  question: { agent: [waits('human_input', { question: 'Which one?' })] },
  access: { agent: [waits('access', { question: 'May I have the key?' })] },
  signal: { agent: [() => pin('goal'), onSignal] },
  timer: { agent: [waits('external', { until: '1h' })] },
  poll: {
    agent: [waits('external', { check: { tool: 'ready', args: {}, op: 'equals', value: true } })],
  },
  deadline: { agent: [onSignal] },
  paused: { agent: [onSignal] },
  cancelled: { agent: [onSignal] },
  closed: { agent: [onSignal] },
  assigned: { agent: [hang] },
  files: { agent: [uses('write_file', { path: 'draft.txt', content: 'A draft' }), onSignal] },
  approval: { agent: [uses('publish')] },
  uncertain: { agent: [uses('queue')] },
  writing: { agent: [uses('upload')] },
  helper: { agent: [() => spawn('Help with the helper job')], helper: hang },
  review: { agent: [uses('review_commitments')] },
  offer: { agent: [() => say(PROMISE)] },
  intake: { classifier: hang },
  unread: { reader: hang },
  lengthy: { summariser: hang },
};

const FINISHING = {
  agent: () => say('Done.'),
  helper: () => reply('Here it is.'),
  writer: card('a'),
  verifier: verdict('pass'),
  reader: () => found('Send the figures'),
  summariser: () => call('history_summary', { text: 'Ann talked.' }),
  classifier({ messages: [{ text }] }) {
    if (text.endsWith(`${PROMISE}\n</reply>`)) return promise('Look into the crash');
    return text.endsWith('yes\n</message>') ? classify('assent', { about: [] }) : other;
  },
};

function play(request, isStuck) {
  const scene = /the (\w+) job/.exec(textOf(request))?.[1];
  const stuck = isStuck ? STUCK[scene]?.[request.role] : undefined;
  if (!Array.isArray(stuck)) return (stuck ?? FINISHING[request.role])(request);
  return (stuck[toolResults(request).length] ?? FINISHING.agent)(scene);
}

export async function openCast(data, { isStuck, retention }) {
  /** The writes and sends that this host made. */
  const made = [];
  const write = (name, stuck, settings) =>
    defineTool({
      name,
      description: `A write named ${name}`,
      effect: 'write',
      input: z.object({}),
      run: () => made.push(name) && (isStuck ? stuck() : {}),
      ...settings,
    });

  const tools = [
    write('publish', () => ({}), { needsApproval: true }),
    write('queue', () => Promise.reject(new UnknownResult('It was only queued.'))),
    write('upload', hang),
    reader('ready', () => !isStuck),
    reader('tracker_whoami', () => ({ login: 'bot', organisation: 'example' })),
    reader('tracker_list_issues', () => ({
      issues: [issue(1, { title: 'Do the assigned job' })],
      next: null,
    })),
  ];
  const chat = {
    name: 'chat',
    async send({ id, conversation }) {
      made.push(`send to ${conversation}`);
      if (isStuck && conversation === 'unsent') throw new Error('The line went dead');
      return isStuck && conversation === 'sending' ? hang() : { messageId: id };
    },
  };
  const agents = [
    { id: 'default', tools },
    { id: 'resting' },
    { id: 'forgetful', turn: { historyTokens: 1_000 } },
    { id: 'listening', capture: 'enforce' },
    { id: 'building', workspace: { perCommitment: true } },
    { id: 'visiting', outside: {} },
  ];

  const clock = virtualClock(isStuck ? START : LEFT_AT);
  const life = newLife(clock);
  const store = openStore(data);
  const { host, runtime } = await openHost(
    {
      data,
      agents,
      retention,
      connectors: [chat],
      model: async (request) => play(request, isStuck),
    },
    { store, clock: life.clock },
  );

  /** Files are written in real time, which a virtual clock does not wait for. */
  async function advance(ms) {
    await clock.advance(ms);
    const isOnFiles = ({ effect }) => effect.kind !== 'job';
    while (store.find('outbox', { agent: 'building' }).some(isOnFiles)) await clock.advance(0);
  }
  await advance(0);

  return {
    host,
    store,
    loop: runtime.core.loop,
    made,
    advance,
    kill: life.kill,
    /** Runs an operation, and lets the host come to rest. */
    async run(operation, input) {
      const result = await host[operation](input);
      await advance(0);
      return result;
    },
    async commitments() {
      const lists = agents.map(({ id }) => host.listCommitments({ agent: id, limit: 500 }));
      return (await Promise.all(lists)).flatMap(({ items }) => items);
    },
  };
}
