/**
 * A scripted ACP agent, written without the protocol's library. Its argument is a folder with
 * `script.json`: `turns` has the steps for each prompt, and the last is repeated. It appends what it
 * hears to `log.jsonl` there, which is also its memory across restarts.
 */

import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const [, , home] = process.argv;
const {
  turns,
  resumes = 'load',
  isSignedOut,
  ignores,
  garbles,
} = JSON.parse(readFileSync(join(home, 'script.json')));
const log = (entry) => appendFileSync(join(home, 'log.jsonl'), `${JSON.stringify(entry)}\n`);
const prompts = () =>
  readFileSync(join(home, 'log.jsonl'), 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('{"prompt"'));
const send = (message) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const never = () => new Promise(() => {});
const pause = () => new Promise((resolve) => setTimeout(resolve, 1));

const answers = new Map();
let ids = 0;
let onCancel = () => {};
const update = (sessionId, fields) =>
  send({ method: 'session/update', params: { sessionId, update: fields } });
const say = (session, text) =>
  update(session, { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

const STEPS = {
  say: (text, session) => say(session, text),
  write([path, content], session) {
    const toolCallId = `t${++ids}`;
    update(session, { sessionUpdate: 'tool_call', toolCallId, title: path, kind: 'edit' });
    writeFileSync(path, content);
    update(session, { sessionUpdate: 'tool_call_update', toolCallId, status: 'completed' });
  },
  claim: (title, session) =>
    update(session, {
      sessionUpdate: 'tool_call',
      toolCallId: `t${++ids}`,
      title,
      kind: 'execute',
      status: 'completed',
    }),
  update: (fields, session) => update(session, fields),
  async ask(file, sessionId) {
    const id = ++ids;
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
      kind,
      name: kind,
      optionId: kind,
    }));
    const toolCall = { toolCallId: `t${id}`, kind: 'edit', title: file[0], rawInput: { file } };
    send({ id, method: 'session/request_permission', params: { sessionId, toolCall, options } });
    const { outcome } = await new Promise((resolve) => answers.set(id, resolve));
    log({ answer: outcome.optionId ?? outcome.outcome });
    if (outcome.optionId?.startsWith('allow')) STEPS.write(file, sessionId);
  },
  /** Starts a process that leaves its group, as a coding agent's shell does. */
  daemon() {
    log({ pid: spawn('sleep', ['300'], { detached: true, stdio: 'ignore' }).pid });
  },
  die(how) {
    process.stderr.write('out of memory');
    return typeof how === 'number' ? process.exit(how) : process.kill(process.pid, how);
  },
  refuse() {
    throw { code: -32_603, message: 'Bad history' };
  },
  hang() {
    process.on('SIGTERM', () => {});
    log({ hanging: true });
    return never();
  },
  untilCancelled: () =>
    new Promise((resolve) => {
      onCancel = resolve;
    }),
  async babble(what, session) {
    for (;;) {
      for (let n = 0; n < 200; n++) {
        if (what === 'text') say(session, 'la '.repeat(100));
        else if (what === 'reports') STEPS.claim('again', session);
        else process.stdout.write('Loading…\n');
      }
      await pause();
    }
  },
};

const METHODS = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: ['load', 'forgets', 'dies'].includes(resumes),
      sessionCapabilities: resumes === 'resume' ? { resume: {} } : {},
    },
    authMethods: [{ id: 'login', name: 'Log in', description: 'Run `scripted login`' }],
  }),
  'session/new'() {
    if (isSignedOut) throw { code: -32_000, message: 'Authentication required' };
    return { sessionId: `s${process.pid}-${++ids}` };
  },
  'session/load'({ sessionId }) {
    if (resumes === 'dies') process.exit(1);
    if (resumes !== 'load') throw { code: -32_002, message: 'No such session' };
    say(sessionId, 'Replayed history. ');
    return {};
  },
  'session/resume': () => ({}),
  'session/cancel': () => onCancel(),
  async 'session/prompt'({ sessionId: session, prompt: [{ text }] }) {
    const steps = turns[Math.min(prompts().length, turns.length - 1)];
    log({ prompt: text, session });
    for (const [name, argument] of steps) await STEPS[name](argument, session);
    return { stopReason: 'end_turn' };
  },
};

log({ pid: process.pid, token: process.env.PINHOLD_TOKEN });
console.log('Scripted agent, ready.');
// It does not end with its input, so the host has to see to that.
setTimeout(() => process.exit(), 120_000);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) answers.get(id)(result);
  else if (method === garbles) send({ id, result: null });
  else if (method !== ignores)
    (async () => METHODS[method](params))().then(
      (given) => id !== undefined && send({ id, result: given }),
      (error) => send({ id, error }),
    );
}
