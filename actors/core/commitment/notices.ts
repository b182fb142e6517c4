/** All that the host tells people about a commitment. Between these, background work is quiet. */

import { readDocument } from '../../kernel/documents.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Reads } from '../../kernel/tables.ts';
import { type AgentReader, hostAction } from '../../kernel/transaction.ts';
import { describeCheck } from '../../pins/checks.ts';
import { cardOf, lastVerdictOf } from '../../pins/stored.ts';
import type { CommitmentContext, CommitmentStatus } from '../protocols/commitment.ts';
import type { Judged, NamedWork, Notice } from '../protocols/notices.ts';
import { type WaitReason, waitFor } from '../protocols/waits.ts';
import { isEstimate, readAccount } from '../tables/accounts.ts';
import { type HeldReply, heldReplies } from '../tables/held-replies.ts';
import { tellModel } from '../tables/inbox.ts';
import { moveMessage } from '../tables/messages.ts';
import { nameWork, notify, technically, voiced } from '../tables/notices.ts';
import { unmetIn } from '../voice/phrases.ts';

export function unmet(reads: Reads, id: string): string {
  return unmetIn(lastVerdictOf(reads, id));
}

export function nameCommitment(reads: Reads, { id, key, sender }: CommitmentContext): NamedWork {
  return nameWork(reads, { id, key, requester: sender });
}

function judged(reads: Reads, { id }: NamedWork): Judged | null {
  const last = lastVerdictOf(reads, id);
  return last
    ? { attempt: last.attempt, findings: last.findings, objections: last.objections }
    : null;
}

/** An answer given in the background is kept back until there is a result to go with it. */
function undeliveredAnswer(reads: Reads, { id, attempts }: CommitmentContext): string | null {
  const answer = readDocument(reads, id, 'answer');
  return answer?.attempt === attempts && !answer.delivered && !answer.isHeld ? answer.text : null;
}

/** Nobody can confirm what they have not seen. All that can be checked of it has passed. */
function heldForConfirming(
  reads: Reads,
  { id, origin, attempts }: CommitmentContext,
): string | null {
  const latest = readDocument(reads, id, 'answer')?.turn;
  const isVouchedFor = (work: HeldReply['work'][number]): boolean =>
    work.id === id
      ? work.attempt === attempts
      : reads.get('commitments', { id: work.id })?.status === 'completed';
  return (
    heldReplies(reads, origin).find(({ turn, work }) => turn === latest && work.every(isVouchedFor))
      ?.text ?? null
  );
}

function closure({ closure }: CommitmentContext): { by: string; reason: string } {
  return closure ?? { by: 'host', reason: 'no reason given' };
}

type Facts = (work: NamedWork, commitment: CommitmentContext, reads: Reads) => Notice | undefined;

const FACTS = {
  completed(work, commitment, reads) {
    const { summary = '', findings = [] } = lastVerdictOf(reads, work.id) ?? {};
    const answer = undeliveredAnswer(reads, commitment);
    const { isHeld = false, delivered = false } = readDocument(reads, work.id, 'answer') ?? {};
    return { kind: 'verified', work, summary, findings, answer, followsReply: isHeld && delivered };
  },
  failed: (work, commitment) => ({ kind: 'failed', work, reason: closure(commitment).reason }),
  cancelled: (work, commitment) => ({ kind: 'cancelled', work, ...closure(commitment) }),
  closed_incomplete: (work, commitment) => ({
    kind: 'closed_incomplete',
    work,
    ...closure(commitment),
  }),

  escalated: (work, { escalation }, reads) => ({
    kind: 'escalated',
    work,
    reason: `${escalation}`,
    verdict: judged(reads, work),
  }),
  paused: (work) => ({ kind: 'paused', work }),
  many_waits: (work, { chosenWaits: times }) =>
    times === LIMITS.chosenWaits ? { kind: 'many_waits', work, times } : undefined,
  review: (work, _, reads) => ({ kind: 'review_due', work, verdict: judged(reads, work) }),

  human_input(work, commitment, reads) {
    const { verdict, wait } = commitment;
    if (verdict?.impasse?.question !== wait?.question)
      return { kind: 'question', work, question: `${wait?.question}` };
    const answer = undeliveredAnswer(reads, commitment);
    return { kind: 'impasse', work, verdict: judged(reads, work), answer };
  },
  access: (work, { wait }) => ({ kind: 'access_needed', work, question: `${wait?.question}` }),
  external(work, { wait, origin }, reads) {
    if (wait?.signal) return { kind: 'awaiting_signal', work, signal: wait.signal };
    if (wait?.check) return { kind: 'awaiting_check', work, check: describeCheck(wait.check) };
    const isAwaited = heldReplies(reads, origin).some(
      (reply) => reply.since !== null && reply.work.some(({ id }) => id === work.id),
    );
    return isAwaited && wait?.until
      ? { kind: 'awaiting_time', work, until: wait.until }
      : undefined;
  },
  // The call's own chart does the telling in these two.
  approval: () => undefined,
  uncertain_write: () => undefined,
  allowance(work, { shortOf }, reads) {
    const { attempts, calls } = readAccount(reads, work.id).used;
    const spent = { measure: shortOf ?? 'cost', attempts, calls };
    const verdict = judged(reads, work);
    return {
      kind: 'allowance_spent',
      work,
      ...spent,
      isEstimate: isEstimate(reads, work.id),
      verdict,
    };
  },
  deadline: (work, { deadline }, reads) => ({
    kind: 'deadline_passed',
    work,
    deadline,
    verdict: judged(reads, work),
  }),
  attestation(work, commitment, reads) {
    const criteria = cardOf(reads, work.id)
      .criteria.filter(({ id }) => commitment.verdict?.unattested.includes(id))
      .map(({ text, attest = 'operator' }) => ({ text, attester: attest }));
    const isTheirs = criteria.some(({ attester }) => attester === 'requester');
    const answer =
      undeliveredAnswer(reads, commitment) ??
      (isTheirs ? heldForConfirming(reads, commitment) : null);
    return { kind: 'confirmation_needed', work, criteria, answer };
  },
} satisfies Record<WaitReason, Facts> & Record<string, Facts>;

export type Topic = keyof typeof FACTS;

/** For a notice that asks for something, the status in which it is still needed. */
function neededWhile(topic: Topic): CommitmentStatus | undefined {
  if (topic === 'escalated' || topic === 'paused') return topic;
  return waitFor(topic) && 'waiting';
}

/** A notice is told once for its id, and stored ids name these two waits otherwise. */
const IN_IDS: Partial<Record<Topic, string>> = { human_input: 'question', external: 'dependency' };

export const tell = hostAction<'commitment', Topic>((tx, { context }, topic) => {
  const notice = FACTS[topic](nameCommitment(tx, context), context, tx);
  if (notice === undefined) return;

  const { id, conversation, origin, message, attempts, interventions } = context;
  // A helper's work that fails is not handed to its parent, so this is the requester's only word of it.
  if (conversation !== origin || context.quiet) {
    tellModel(tx, conversation, technically(tx, notice));
    if (topic !== 'failed') return;
  }

  const status = neededWhile(topic);
  const premise = status && ({ table: 'commitments', id, status, attempts } as const);
  const occasion = topic === 'many_waits' ? attempts : `${attempts}.${interventions}`;
  notify(tx, origin, {
    id: `${id}:${IN_IDS[topic] ?? topic}:${occasion}`,
    notice,
    commitment: id,
    news: 'headline',
    premise,
  });

  // A verified result answers a request whose own turn could not.
  if (topic === 'completed') moveMessage(tx, { conversation, id: message }, 'work verified');
});

/**
 * Goes under a reply while work for the conversation is open, or the turn's own has ended unproved.
 * `passing` has completed in this step, and its row does not say so yet.
 */
export function statusLine(
  reader: AgentReader,
  origin: string,
  turn: string,
  passing?: string,
): string | null {
  const own = reader
    .find('commitment_turns', { turn })
    .flatMap(({ commitment }) => reader.get('commitments', { id: commitment, origin }) ?? []);
  const ended = own
    .filter(({ closedAt, status }) => closedAt !== null && status !== 'completed')
    .map((row) => ({ ...nameWork(reader, row), status: row.status }));
  const where = { origin, closedAt: null };
  const offers = reader.count('commitments', { ...where, status: 'proposed' });
  const open = reader
    .find('commitments', where, { newestFirst: true, limit: 5 + offers })
    .filter(({ id, status }) => status !== 'proposed' && id !== passing)
    .map((row) => nameWork(reader, row));
  if (ended.length + open.length === 0) return null;

  const isBeingChecked = own.some(({ id }) =>
    reader
      .peek('commitment', id)
      ?.matches({ active: { work: 'in_progress', wait: 'none', calls: 'none' } }),
  );
  return voiced(reader, origin, { kind: 'status_line', open, ended, isBeingChecked });
}
