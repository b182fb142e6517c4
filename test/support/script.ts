/** Scripted models: what each role says, written as short lists of replies. */

import { ROLES } from '../../actors/features/composition.ts';

export const say = (text) => ({ text });
export const call = (name, args = {}) => ({ toolCalls: [{ name, args }] });
export const calls = (...replies) => ({ toolCalls: replies.flatMap((reply) => reply.toolCalls) });
export const commit = (key = 'job', description = 'Do the job') =>
  call('commit', { key, description });

const isStamp = ({ volatile, text }) => volatile && text.startsWith('<host>\nFrom "');

/** All the text of a request's messages, apart from who sent each and when. */
export const textOf = (request) =>
  request.messages
    .filter((message) => !isStamp(message))
    .map((message) => (message.role === 'tool' ? JSON.stringify(message.result) : message.text))
    .join('\n');

/** It comes second once the host has had to say that it left some history out. */
const briefIn = ({ messages }) =>
  messages.find(({ text }) => !text.startsWith('<host>Earlier')).text;

export const keyIn = (request) => /commitment:[\w.-]+/.exec(briefIn(request))[0];
export const toolResults = (request) =>
  request.messages.filter(({ role }) => role === 'tool').map(({ result }) => result);
export const criteriaIn = (request) =>
  /<criteria>\n(.*?)\n<\/criteria>/s
    .exec(briefIn(request))[1]
    .split('\n')
    .map((line) => JSON.parse(line).id);

/** A writer's reply. Each criterion is an id, or a whole criterion. */
export const card =
  (...criteria) =>
  (request) =>
    call('commitment_card', {
      key: keyIn(request),
      summary: 'The job is done',
      criteria: criteria.map((item) =>
        typeof item === 'string' ? { id: item, text: `${item} holds` } : item,
      ),
    });

/** A verifier's reply: one status for every criterion asked about, or a status by id. */
export const verdict = (statuses) => (request) =>
  call('commitment_verdict', {
    key: keyIn(request),
    summary: 'Looked at it',
    criteria: criteriaIn(request).map((id) => {
      const status = typeof statuses === 'string' ? statuses : statuses[id];
      return { id, status, evidence: `${id} was seen to ${status}` };
    }),
  });

/** The same step, reporting this usage. The host estimates that of a step which reports none. */
export const reporting = (usage) => (step) => async (request) => ({
  ...(typeof step === 'function' ? await step(request) : step),
  usage,
});

/** A reply that is held back until the test opens it. */
export function gate(reply) {
  let open: () => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const step = async (request) => {
    await opened;
    return typeof reply === 'function' ? reply(request) : reply;
  };
  return Object.assign(step, { open: () => open() });
}

const DEFAULTS = { agent: [say('Done.')], writer: [card('a')], verifier: [verdict('pass')] };

/**
 * A model that plays each role's list in order and then repeats its last step. A step is a reply,
 * an error to throw, or a function of the request. `requests` keeps what each role was asked.
 */
export function scripted(script = {}) {
  const requests = Object.fromEntries(ROLES.map((role) => [role, []]));
  const model = async (request, options) => {
    const steps = [script[request.role] ?? DEFAULTS[request.role]].flat();
    const step = steps[Math.min(requests[request.role].length, steps.length - 1)];
    requests[request.role].push(request);

    const reply = typeof step === 'function' ? await step(request, options) : step;
    if (reply instanceof Error) throw reply;
    return reply;
  };
  const counts = () =>
    Object.fromEntries(
      Object.entries(requests)
        .filter(([, made]) => made.length > 0)
        .map(([role, made]) => [role, made.length]),
    );
  return Object.assign(model, { requests, counts });
}

/** A verdict that passes every criterion, and objects. */
export const objecting =
  (...objections) =>
  (request) =>
    call('commitment_verdict', { ...verdict('pass')(request).toolCalls[0].args, objections });
