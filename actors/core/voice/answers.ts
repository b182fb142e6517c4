/** The words in which the host answers the core's commands. */

import type { CommitmentStatus } from '../protocols/commitment.ts';
import type { CommandAnswers, NamedWork, Wordings } from '../protocols/notices.ts';
import { bullets, plainCall, technicalCall, titleOf } from './phrases.ts';

const STANDING: Partial<Record<CommitmentStatus, string>> = {
  proposed: 'offered, if you want it',
  verifying: 'being checked',
  waiting: 'waiting',
  escalated: 'stopped, unfinished',
  paused: 'on hold',
};

const keys = (all: NamedWork[]): string => all.map(({ key }) => key).join(', ');
const titles = (all: NamedWork[]): string => all.map(titleOf).join(', ');

export const ANSWER_WORDINGS: Wordings<CommandAnswers> = {
  cleared: {
    technical: () => 'Cleared. The agent starts afresh here; the record stays.',
    plain: () => "All right, I'm starting afresh.",
  },
  may_not_clear: {
    technical: ({ owner }) => `Only ${owner} or an approver can clear this conversation.`,
    plain: () => 'Only whoever began this conversation can have me start afresh.',
  },
  stopped: {
    technical: ({ cancelled }) =>
      cancelled.length === 0 ? 'Stopped.' : `Stopped, and cancelled ${keys(cancelled)}.`,
    plain: ({ cancelled }) =>
      cancelled.length === 0 ? 'Stopped.' : `Stopped, and called off ${titles(cancelled)}.`,
  },
  stopped_unanswered: {
    technical: () => 'It was stopped before the agent answered.',
    plain: () => 'I was stopped before I could answer.',
  },
  open_work: {
    technical: ({ items }) =>
      items.map(({ work, status }) => `${work.key}: ${status} (${work.id})`).join('\n') ||
      'Nothing is owed in this conversation.',
    plain: ({ items }) =>
      items.length === 0
        ? 'I have nothing open here.'
        : `Still open:${bullets(items.map(({ work, status }) => `${titleOf(work)}: ${STANDING[status] ?? 'under way'}`))}`,
  },
  confirmed: {
    technical: ({ items }) => `Confirmed: ${keys(items)}.`,
    plain: () => 'Thanks for confirming.',
  },
  ending_confirmed: {
    technical: ({ items }) =>
      `Confirmed.${bullets(items.map(({ work, status, changed }) => `${work.key}: ${changed ? `left as it is, because it has changed (now ${status})` : status}`))}`,
    plain: ({ items }) =>
      `All right.${bullets(items.map(({ work, changed }) => `${titleOf(work)}: ${changed ? 'left as it is, because it has moved on since I asked' : 'dropped'}`))}`,
  },
  nothing_to_confirm: {
    technical: () => 'Nothing here awaits your confirmation.',
    plain: () => 'There is nothing for you to confirm.',
  },
  may_not_confirm: {
    technical: ({ requester }) =>
      `Only ${requester}, who asked for that work, can confirm ending it.`,
    plain: () => 'Only the person who asked for it can confirm that.',
  },
  decided: {
    technical: ({ approved }) => (approved ? 'Approved.' : 'Denied.'),
    plain: ({ approved }) => (approved ? 'Thanks, going ahead.' : "All right, I won't do that."),
  },
  not_decided: {
    technical: ({ message }) => message,
    plain: ({ code }) =>
      code === 'forbidden'
        ? 'Sorry, someone else has to decide that.'
        : 'That is not waiting for approval, or no longer is.',
  },
  which_call: {
    technical: ({ calls }) =>
      `Say which call you mean, by its id:${bullets(calls.map((call) => `${call.id}: ${technicalCall(call, 300)}`))}`,
    plain: ({ calls }) =>
      `Which do you mean? Reply "approve" or "deny" with its number.${calls.map((call) => `\n${call.number}: ${plainCall(call, 300)}`).join('')}`,
  },
};
