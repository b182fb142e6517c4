/** The words for what becomes of commitments. */

import { count, headline, instant } from '../../kernel/text.ts';
import type { Finding } from '../../pins/verdicts.ts';
import type { NamedWork, Wordings, WorkNotices } from '../protocols/notices.ts';
import { bullets, estimateCaveat, plainTime, titleOf, unmetIn } from './phrases.ts';

const NEEDS_A_PERSON = 'A person needs to look at it before I can go on.';

const to = ({ requester, key }: NamedWork): string => `${requester}: ${key}`;
const agentsAnswer = (answer: string | null): string =>
  answer === null ? '' : `\n\nThe agent's answer:\n${answer}`;
const paragraph = (text: string | null): string => (text === null ? '' : `\n\n${text}`);
const unfinished = (work: NamedWork): string =>
  `I had to stop working on ${titleOf(work)}, and can't confirm that it is done.`;

function tally(findings: readonly Finding[]): string {
  const waived = findings.filter(({ status }) => status === 'waived');
  const { length } = findings;
  if (waived.length === 0)
    return length === 1 ? 'its criterion passes' : `all ${length} criteria pass`;
  const listed = waived.map(({ id, evidence }) => `${id} (${headline(evidence)})`).join(', ');
  return `criteria passed: ${length - waived.length} of ${length}. Waived and not checked: ${listed}`;
}

export const WORK_WORDINGS: Wordings<WorkNotices> = {
  working: {
    technical: () => 'The agent is at work. Its reply follows once the work is verified.',
    plain: () => "I'm on it.",
  },
  verified: {
    technical: ({ work, findings, summary, answer }) =>
      `Verified: ${work.key} is complete; ${tally(findings)}. ${summary}`.trim() +
      agentsAnswer(answer),
    plain({ work, findings, answer, followsReply }) {
      const isWhole = findings.every(({ status }) => status !== 'waived');
      if (followsReply && isWhole) return null;
      const caveat = isWhole ? '' : ' Part of it was set aside, and not checked.';
      return `Done: ${titleOf(work)}.${caveat}${paragraph(answer)}`;
    },
  },
  failed: {
    technical: ({ work, reason }) => `${work.key} has failed and was not verified: ${reason}.`,
    plain: ({ work }) =>
      `Sorry, I can't confirm that ${titleOf(work)} is done, and have stopped working on it. Ask me again if you still need it.`,
  },
  cancelled: {
    technical: ({ work, by, reason }) => `${work.key} was cancelled by ${by}: ${reason}`,
    plain: ({ work }) => `I'm no longer working on ${titleOf(work)}: it was called off.`,
  },
  closed_incomplete: {
    technical: ({ work, by, reason }) => `${work.key} was closed as incomplete by ${by}: ${reason}`,
    plain: ({ work }) => `I'm no longer working on ${titleOf(work)}. It was left unfinished.`,
  },
  escalated: {
    technical: ({ work, reason, verdict }) =>
      `${work.requester}: work on ${work.key} has stopped unverified, because ${reason}. ` +
      `Give a new direction here, or have an operator resume or cancel ${work.id}.${unmetIn(verdict)}`,
    plain: ({ work }) =>
      `${unfinished(work)} Tell me if you'd like me to try again, or another way.`,
  },
  paused: {
    technical: ({ work }) =>
      `${work.key} is paused, because commitments were turned off for this agent.`,
    plain: ({ work }) => `${unfinished(work)} It is on hold until a person lets me go on.`,
  },
  allowance_spent: {
    technical({ work, measure, attempts, calls, isEstimate, verdict }) {
      const isCounted = measure === 'attempts' || measure === 'calls';
      return (
        `${to(work)} has stopped unverified, because its allowance of ${isCounted ? measure : 'tokens or money'} is spent ` +
        `(${count(attempts, 'attempt')}, ${count(calls, 'call')}).${estimateCaveat(isEstimate && !isCounted)} ` +
        `An operator can raise the allowance of ${work.id} or close it.${unmetIn(verdict)}`
      );
    },
    plain: ({ work }) => `${unfinished(work)} ${NEEDS_A_PERSON}`,
  },
  deadline_passed: {
    technical: ({ work, deadline, verdict }) =>
      `${to(work)} has stopped unverified, because its deadline passed at ${instant(deadline)}. ` +
      `An operator can move the deadline of ${work.id} or close it.${unmetIn(verdict)}`,
    plain: ({ work, deadline }, listener) =>
      `Sorry, I didn't finish ${titleOf(work)} by ${plainTime(deadline, listener)}. ${NEEDS_A_PERSON}`,
  },
  review_due: {
    technical: ({ work, verdict }) =>
      `${to(work)} is up for review and still open.${unmetIn(verdict)}`,
    plain: ({ work }) => `An update: ${titleOf(work)} is not finished yet.`,
  },
  many_waits: {
    technical: ({ work, times }) =>
      `${work.requester}: the agent has chosen to wait on ${work.key} ${times} times without progress. An operator can cancel ${work.id}.`,
    plain: ({ work }) =>
      `I keep having to wait on ${titleOf(work)}. Tell me if you'd rather I dropped it.`,
  },

  question: {
    technical: ({ work, question }) => `${to(work)} needs your answer. ${question}`,
    plain: ({ question }) => question,
  },
  impasse: {
    technical: ({ work, verdict, answer }) =>
      `${to(work)} needs your answer. It cannot be done as asked, so how should it go on?${unmetIn(verdict)}${agentsAnswer(answer)}`,
    plain({ work, verdict, answer }) {
      const reasons = (verdict?.findings ?? [])
        .filter(({ status }) => status === 'blocked')
        .map(({ evidence }) => headline(evidence, 300));
      const why = answer === null ? bullets(reasons) : paragraph(answer);
      return `I can't do ${titleOf(work)} as you asked.${why}\n\nHow would you like me to go on?`;
    },
  },
  access_needed: {
    technical: ({ work, question }) =>
      `${to(work)} needs access. ${question}\nSay so here once it is granted, or have an operator resume ${work.id}.`,
    plain: ({ question }) => `${question}\nTell me once I have access, and I'll carry on.`,
  },
  confirmation_needed: {
    technical({ work, criteria, answer }) {
      const lines = criteria.map(({ text, attester }) => {
        const how =
          attester === 'requester'
            ? `${work.requester}, with /confirm`
            : 'an operator, by attesting';
        return `${headline(text, 300)} (${how})`;
      });
      return `${work.key} passes all that can be checked, and awaits confirmation of:${bullets(lines)}${agentsAnswer(answer)}`;
    },
    plain({ work, criteria, answer }) {
      const theirs = criteria.filter(({ attester }) => attester === 'requester');
      const lead = answer === null ? '' : `${answer}\n\n`;
      if (theirs.length === 0)
        return `${lead}A person still has to sign off ${titleOf(work)}. I'll tell you once they have.`;
      const lines = bullets(theirs.map(({ text }) => headline(text, 300)));
      return `${lead}Before I call ${titleOf(work)} finished, is this right?${lines}\nReply "confirm" if so, or tell me what to change.`;
    },
  },
  awaiting_signal: {
    technical: ({ work, signal }) => `${work.key} is waiting for the signal "${signal}".`,
    plain: ({ work }) => `I'm waiting to hear back before I can finish ${titleOf(work)}.`,
  },
  awaiting_check: {
    technical: ({ work, check }) => `${work.key} is waiting until ${headline(check, 300)}.`,
    plain: ({ work }) => `I can't finish ${titleOf(work)} yet. I'll carry on as soon as I can.`,
  },
  awaiting_time: {
    technical: ({ work, until }) => `${work.key} is waiting until ${instant(until)}.`,
    plain: ({ work, until }, listener) =>
      `I'll pick up ${titleOf(work)} on ${plainTime(until, listener)}.`,
  },

  first_criteria_amended: {
    technical: ({ work, change }) =>
      `${work.requester}: the first criteria of ${work.key} take in your later words: ${change}.`,
    plain: () => null,
  },
  amended: {
    technical: ({ work, change }) => `${to(work)} is amended as you asked: ${change}.`,
    plain: () => "Got it. I've changed the plan as you asked.",
  },
  amended_by_operator: {
    technical: ({ work, by, change, reason }) =>
      `${to(work)} is amended by ${by}: ${change}. Reason: ${headline(reason, 300)}`,
    plain: ({ work }) => `A person on our side has changed what I'm to do for ${titleOf(work)}.`,
  },
  answered_by_operator: {
    technical: ({ work, by, answer }) => `${by} answered the question about ${work.key}: ${answer}`,
    plain: ({ work }) => `A person on our side has answered my question about ${titleOf(work)}.`,
  },
  not_amended: {
    technical: ({ work, hasFixedCriteria }) =>
      `${work.requester}: the criteria of ${work.key} stay as they are.${hasFixedCriteria ? ' Those that an operator set, only an operator can change.' : ''}`,
    plain: ({ work }) => `I'm carrying on with ${titleOf(work)} as first agreed.`,
  },
  amendment_failed: {
    technical: ({ work, reason }) =>
      `${to(work)} could not be amended (${headline(reason)}), so its criteria stay as they are. ` +
      `Say it again, or have an operator amend or cancel ${work.id}.`,
    plain: ({ work }) =>
      `I couldn't take in your change to ${titleOf(work)}. Please tell me again if you still want it.`,
  },

  status_line: {
    technical({ open, ended }) {
      const keys = [
        ...ended.map(({ key, status }) => `${key} (${status})`),
        ...open.map(({ key }) => key),
      ];
      const shown = `${keys.slice(0, 3).join(', ')}${keys.length > 3 ? ' and more' : ''}`;
      return `[pinhold] Not verified${open.length > 0 ? ' yet' : ''}: ${shown}.`;
    },
    plain({ open, ended, isBeingChecked }) {
      const some = (all: NamedWork[]): string =>
        `${all.slice(0, 3).map(titleOf).join(', ')}${all.length > 3 ? ' and more' : ''}`;
      if (isBeingChecked && ended.length === 0)
        return "(I'm still checking this, and will confirm.)";
      const parts = [
        ended.length > 0 && `Not completed: ${some(ended)}.`,
        open.length > 0 && `Not finished yet: ${some(open)}.`,
      ];
      return `(${parts.filter(Boolean).join(' ')})`;
    },
  },
  not_recorded: {
    technical: ({ because }) =>
      `This request was not recorded as a commitment, so nothing will verify it. ${because === 'offer_lapsed' ? 'The offer has lapsed.' : 'The agent is full or has commitments off.'}`,
    plain: ({ because }) =>
      because === 'offer_lapsed'
        ? 'That offer has run out. Please ask me again if you still want it.'
        : "I can't take this on as a task just now, so don't count on it being done. Please ask again later.",
  },
  ending_proposed: {
    technical: ({ requester, items }) =>
      `${requester}: the agent proposes to end ${count(items.length, 'commitment')}. Send /confirm to apply this.` +
      bullets(
        items.map(
          ({ work, action, reason }) => `${action} ${work.key} (${work.id}): ${headline(reason)}`,
        ),
      ),
    plain: ({ items }) =>
      `Shall I stop working on ${items.length === 1 ? 'this' : 'these'}?${bullets(items.map(({ work }) => titleOf(work)))}\nReply "confirm" if so.`,
  },
  checked: {
    technical: ({ items }) =>
      `Checked ${count(items.length, 'commitment')}:` +
      bullets(
        items.map(
          ({ work, status }) =>
            `${work.key}: ${status === 'completed' ? 'verified' : `not verified (${status})`}`,
        ),
      ),
    plain: ({ items }) =>
      `I've checked:${bullets(items.map(({ work, status }) => `${titleOf(work)}: ${status === 'completed' ? 'done' : 'not finished'}`))}`,
  },
};
