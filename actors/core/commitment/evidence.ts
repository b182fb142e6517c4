/** Whether a verdict still speaks for the work. Guards, host actions and tools all ask here. */

import { headline } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { hearingOf } from '../prompts/later-words.ts';
import type { CommitmentContext, CommitmentEvent, Impasse } from '../protocols/commitment.ts';
import { turnOf } from '../protocols/conversation.ts';
import { hasBaseline } from '../tables/baselines.ts';
import { takenBy } from '../tables/messages.ts';

export type VerdictEvent = Extract<CommitmentEvent, { type: 'verdict' }>;

export function writerOf({ id, writers }: CommitmentContext): string {
  return `${id}.w${writers}`;
}

export function verificationOf({ id, verifications }: CommitmentContext): string {
  return `${id}.v${verifications}`;
}

export function hasOpenCalls({ calls }: CommitmentContext): boolean {
  return Object.keys(calls).length > 0;
}

/** Whether the event comes from the commitment's latest verification. */
export function isAwaited(context: CommitmentContext, event: { verification: string }): boolean {
  return event.verification === verificationOf(context);
}

/** A later write, a write still open, a changed file or an unread message makes a verdict history only. */
export function isCurrent(context: CommitmentContext, verdict: VerdictEvent): boolean {
  return (
    isAwaited(context, verdict) &&
    verdict.evidenceVersion.writes === context.evidenceVersion.writes &&
    !hasOpenCalls(context) &&
    !verdict.unread &&
    !verdict.outdated
  );
}

/** Whether verifying again could tell nothing new. */
export function verdictStands({ verdict, evidenceVersion }: CommitmentContext): boolean {
  if (verdict?.evidenceVersion.writes !== evidenceVersion.writes) return false;
  return (
    verdict.unattested.length > 0 || verdict.evidenceVersion.evidence === evidenceVersion.evidence
  );
}

/** Whether the requester has said something that the work has not had the chance to take in. */
export function hasUnreadFor(reader: AgentReader, commitment: string): boolean {
  const context = reader.peek('commitment', commitment)?.context;
  if (!context || context.conversation !== context.origin) return false;

  const { conversation, sender } = context;
  const isUnread = reader
    .find('inbox', { conversation, sender })
    .some(
      ({ kind, ownTurn, answers }) => kind !== 'overheard' && (!ownTurn || answers === commitment),
    );
  if (isUnread) return true;

  // A message that found the conversation idle is in a turn of its own, which may yet take up the work.
  const here = reader.peek('conversation', conversation);
  const turn = here && reader.peek('turn', turnOf(here.context));
  if (!turn?.matches('running') || turn.context.cause !== 'message') return false;
  return (
    turn.context.sender === sender &&
    reader.get('commitment_turns', { turn: turn.context.id }) === undefined &&
    (takenBy(reader, turn.context.id).at(-1)?.ordinal ?? Infinity) >
      hearingOf(reader, commitment).read
  );
}

export function impasseIn({ findings, objections }: VerdictEvent): Impasse | undefined {
  if (objections.some(({ irreversible }) => irreversible)) return { kind: 'irreversible' };

  const blocked = findings.filter(({ status }) => status === 'blocked');
  if (blocked.length === 0) return undefined;
  const reasons = headline(blocked.map(({ evidence }) => evidence).join(' '), 1_000);
  return {
    kind: 'blocked',
    question: `It cannot be done as asked: ${reasons}\nHow should it go on?`,
  };
}

/** A turn that is handed off leaves no receipts of its writes, so the verifier is shown what has changed. */
export function needsDiff(reader: AgentReader, commitment: string): boolean {
  return reader.handoff !== undefined && hasBaseline(reader, commitment);
}
