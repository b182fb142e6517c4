/** The words for tool calls that need a person, and for what keeps the agent from answering. */

import { count, instant } from '../../kernel/text.ts';
import type { HostNotices, Wordings } from '../protocols/notices.ts';
import { bullets, estimateCaveat, plainCall, plainTime, technicalCall } from './phrases.ts';

function digest({ agent, open, stuck, items }: HostNotices['digest']): string {
  const lines = items.map(
    ({ id, key, status, waitingFor, createdAt }) =>
      `${key === null ? id : `${id} ${key}`}: ${status}${waitingFor ? ` on ${waitingFor}` : ''}, opened ${instant(createdAt).slice(0, 10)}`,
  );
  if (stuck > items.length) lines.push(`and ${stuck - items.length} more`);
  return `Digest for ${agent}: ${count(open, 'open commitment')}, ${stuck} waiting or escalated.${bullets(lines)}`;
}

function plainConcern({ concern }: HostNotices['approval_needed']): string {
  if (!concern) return '';
  return concern.code === 'review_objection'
    ? `\nA check raised a concern: ${concern.message.replace(/^[^:]*: /, '')}`
    : '\nIt could not be checked beforehand.';
}

export const HOST_WORDINGS: Wordings<HostNotices> = {
  approval_needed: {
    technical: ({ call, approvers, concern }) =>
      `The agent wants to run ${technicalCall(call, 2_000)}. This needs approval from one of: ` +
      `${approvers.join(', ')}. Answer with /approve ${call.id} or /deny ${call.id}.${concern ? `\n${concern.message}` : ''}`,
    plain(facts) {
      if (!facts.isApproverHere)
        return "A person has to approve the next step. I'll carry on once they have decided.";
      const which = facts.number > 1 ? ` ${facts.number}` : '';
      return (
        `I need approval for this: ${plainCall(facts.call, 2_000)}.${plainConcern(facts)}\n` +
        `Reply "approve${which}" or "deny${which}".`
      );
    },
  },
  result_unknown: {
    technical: ({ call, requester, reason }) =>
      `${requester}: it is not known whether ${technicalCall(call, 300)} took effect (${reason}). ` +
      'It will not be tried again. Please check, then have an operator record the result: ' +
      `pinhold commitments record-result ${call.id} --happened (or --not-happened).`,
    plain: () =>
      "I can't tell whether my last step went through. So that it doesn't happen twice, a person has to check before I go on.",
  },

  no_answer: {
    technical: ({ reason, hasOpenWork }) =>
      `The agent could not answer: ${reason}. ${hasOpenWork ? 'What it committed to is still open.' : 'Ask again to retry.'}`,
    plain: ({ hasOpenWork }) =>
      hasOpenWork
        ? "Sorry, I haven't finished this yet. I'll tell you how it goes."
        : "Sorry, I couldn't answer that. Please try again.",
  },
  // The work is tried again, and its requester is told if it stops.
  broke_off: { technical: ({ reason }) => `The agent broke off: ${reason}.`, plain: () => null },
  delayed: {
    technical(facts) {
      const { role } = facts;
      switch (facts.because) {
        case 'worker':
          return `The ${role} is waiting for a worker. Work carries on once \`pinhold worker\` takes it.`;
        case 'provider':
          return `The ${role}'s model is unavailable (${facts.problem}). The host keeps trying.`;
        case 'slow':
          return `The ${role}'s model is taking over a minute to answer. The host is waiting.`;
        case 'silence':
          return `The ${role}'s model has gone quiet. The host is waiting, and will ask again if it stays so.`;
      }
    },
    plain: () => "This is taking longer than usual. I'm still on it.",
  },
  daily_cap: {
    technical: ({ until, isEstimate }) =>
      `The agent has reached its daily cap. It carries on at ${instant(until)}, or once the cap is raised.${estimateCaveat(isEstimate)}`,
    plain: ({ until }, listener) =>
      `I've reached my limit for today. I'll pick this up by ${plainTime(until, listener)}.`,
  },
  agent_blocked: {
    technical(facts) {
      switch (facts.because) {
        case 'stopped':
          return 'An operator has stopped all agents. Nothing is lost; work carries on when they are resumed.';
        case 'disabled':
          return 'An operator has disabled this agent. Nothing is lost; work carries on when it is enabled.';
        case 'credentials':
          return `The agent is paused: its provider refused the credentials (${facts.problem}). Nothing is lost. Fix the key, then restart the host or resume the agent.`;
        case 'credit':
          return `The agent is paused: its provider's account is out of credit or at its spending limit (${facts.problem}). Nothing is lost. Add credit or raise the limit, then restart the host or resume the agent.`;
      }
    },
    plain: () =>
      "Sorry, I'm unavailable until a person gets me going again. Nothing is lost: I'll pick this up then.",
  },
  model_warning: {
    technical: ({ role, message }) => `About the ${role}'s model: ${message}`,
    plain: () => null,
  },
  queue_full: {
    technical: ({ message }) => `Messages are not being taken. ${message}`,
    plain: () =>
      "I have too many messages waiting, and can't take more. Please send that again later.",
  },

  // Its readers are operators, who need the ids to act.
  digest: { technical: digest, plain: digest },
};
