/** All that the host says to people about a commitment. Between these, background work is quiet. */

import { readDocument } from '../../kernel/documents.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Reads } from '../../kernel/tables.ts';
import { headline } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { renderObjections } from '../../pins/render.ts';
import { cardOf, lastVerdictOf } from '../../pins/stored.ts';
import type { Finding } from '../../pins/verdicts.ts';
import type { CommitmentContext, CommitmentStatus } from '../protocols/commitment.ts';
import { type WaitReason, waitFor } from '../protocols/waits.ts';
import { estimateCaveat, readAccount } from '../tables/accounts.ts';
import { tellModel } from '../tables/inbox.ts';
import { moveMessage } from '../tables/messages.ts';
import { notify } from '../tables/notices.ts';

/** All that the last verdict found: what is unmet or objected to, and what is known of the rest. */
export function unmet(reads: Reads, id: string): string {
  const { findings = [], objections = [], attempt } = lastVerdictOf(reads, id) ?? {};
  const list = (title: string, some: Finding[]): string => {
    const lines = some.map((finding) => `\n- ${finding.id}: ${headline(finding.evidence, 300)}`);
    return lines.length > 0 ? `\n${title}:${lines.join('')}` : '';
  };

  const failed = findings.filter(
    ({ status, by }) => status !== 'pass' && status !== 'waived' && by !== 'nobody',
  );
  if (failed.length + objections.length === 0) return '';
  const met = findings.filter(({ status }) => status === 'pass').map((finding) => finding.id);
  const open = findings.filter(({ by }) => by === 'nobody');
  return [
    list(`Not met when attempt ${attempt} was judged`, failed),
    objections.length > 0 ? `\nThe verifier objects:\n${renderObjections(objections)}` : '',
    met.length > 0 ? `\nMet: ${met.join(', ')}.` : '',
    list('Still open', open),
  ].join('');
}

/** An answer given in the background is held back until there is a result to go with it. */
function undeliveredAnswer(reads: Reads, { id, attempts }: CommitmentContext): string {
  const answer = readDocument(reads, id, 'answer');
  const isOwed = answer?.attempt === attempts && !answer.delivered;
  return isOwed ? `\n\nThe agent's answer:\n${answer.text}` : '';
}

function tally(findings: readonly Finding[]): string {
  const waived = findings.filter(({ status }) => status === 'waived');
  const { length } = findings;
  if (waived.length === 0)
    return length === 1 ? 'its criterion passes' : `all ${length} criteria pass`;
  const listed = waived.map(({ id, evidence }) => `${id} (${headline(evidence)})`).join(', ');
  return `criteria passed: ${length - waived.length} of ${length}. Waived and not checked: ${listed}`;
}

type Wording = (commitment: CommitmentContext, tx: AgentTransaction) => string | undefined;

const WORDINGS = {
  completed: (commitment, tx) => {
    const { id, key } = commitment;
    const { summary, findings } = lastVerdictOf(tx, id) ?? { summary: '', findings: [] };
    return (
      `Verified: ${key} is complete; ${tally(findings)}. ${summary}`.trim() +
      undeliveredAnswer(tx, commitment)
    );
  },
  // A key is made of words, which may be among what is withheld.
  failed: ({ id, key, closure }, tx) =>
    `${readDocument(tx, id, 'withheld') ? id : key} has failed and was not verified: ${closure?.reason}.`,
  cancelled: ({ key, closure }) => `${key} was cancelled by ${closure?.by}: ${closure?.reason}`,
  closed_incomplete: ({ key, closure }) =>
    `${key} was closed as incomplete by ${closure?.by}: ${closure?.reason}`,

  escalated: ({ id, key, sender, escalation }, tx) =>
    `${sender}: work on ${key} has stopped unverified, because ${escalation}. ` +
    `Give a new direction here, or have an operator resume or cancel ${id}.${unmet(tx, id)}`,
  paused: ({ key }) => `${key} is paused, because commitments were turned off for this agent.`,
  many_waits: ({ id, key, sender, chosenWaits }) =>
    chosenWaits === LIMITS.chosenWaits
      ? `${sender}: the agent has chosen to wait on ${key} ${chosenWaits} times without progress. An operator can cancel ${id}.`
      : undefined,
  review: ({ id, key, sender }, tx) =>
    `${sender}: ${key} is up for review and still open.${unmet(tx, id)}`,
} satisfies Record<string, Wording>;

export type Topic = keyof typeof WORDINGS | WaitReason;

function wordingOf(
  tx: AgentTransaction,
  commitment: CommitmentContext,
  topic: Topic,
): string | undefined {
  const wait = waitFor(topic);
  if (!wait) return WORDINGS[topic as keyof typeof WORDINGS](commitment, tx);
  return wait.notice?.(commitment, {
    used: () => readAccount(tx, commitment.id).used,
    caveat: () => estimateCaveat(tx, [commitment.id]),
    criteria: () => cardOf(tx, commitment.id).criteria,
    unmet: () => unmet(tx, commitment.id),
    answer: () => undeliveredAnswer(tx, commitment),
  });
}

/** For a notice that asks for something, the status in which it is still needed. */
function neededWhile(topic: Topic): CommitmentStatus | undefined {
  if (topic === 'escalated' || topic === 'paused') return topic;
  return waitFor(topic) && 'waiting';
}

/** A notice is told once for its id, and stored ids name these two waits otherwise. */
const IN_IDS: Partial<Record<Topic, string>> = { human_input: 'question', external: 'dependency' };

export const tell = hostAction<'commitment', Topic>((tx, { context }, topic) => {
  const text = wordingOf(tx, context, topic);
  if (text === undefined) return;

  const { id, conversation, origin, message, attempts, interventions } = context;
  // A helper's work that fails is not handed to its parent, so this is the requester's only word of it.
  if (conversation !== origin || context.quiet) {
    tellModel(tx, conversation, text);
    if (topic !== 'failed') return;
  }

  const status = neededWhile(topic);
  const premise = status && ({ table: 'commitments', id, status, attempts } as const);
  const occasion = topic === 'many_waits' ? attempts : `${attempts}.${interventions}`;
  const news = `The host told the people here: ${headline(text, 600)}`;
  notify(tx, origin, {
    id: `${id}:${IN_IDS[topic] ?? topic}:${occasion}`,
    text,
    commitment: id,
    news,
    premise,
  });

  // A verified result answers a request whose own turn could not.
  if (topic === 'completed') moveMessage(tx, { conversation, id: message }, 'work verified');
});

/** Goes under a reply while work for the conversation is open, or the turn's own has ended unproved. */
export function statusLine(reads: Reads, origin: string, turn: string): string | null {
  const unproved = reads
    .find('commitment_turns', { turn })
    .flatMap(({ commitment }) => reads.get('commitments', { id: commitment, origin }) ?? [])
    .filter(({ closedAt, status }) => closedAt !== null && status !== 'completed')
    .map(({ key, status }) => `${key} (${status})`);
  const where = { origin, closedAt: null };
  const offers = reads.count('commitments', { ...where, status: 'proposed' });
  const open = reads
    .find('commitments', where, { newestFirst: true, limit: 4 + offers })
    .filter(({ status }) => status !== 'proposed');

  const keys = [...unproved, ...open.map(({ key }) => key)];
  if (keys.length === 0) return null;
  const shown = `${keys.slice(0, 3).join(', ')}${keys.length > 3 ? ' and more' : ''}`;
  return `[pinhold] Not verified${open.length > 0 ? ' yet' : ''}: ${shown}.`;
}
