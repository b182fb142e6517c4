/** The commitment chart's host actions. Its pin is not written here: see `project.ts`. */

import { assertEvent } from 'xstate';
import { fence } from '../../kernel/fence.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { must } from '../../kernel/tables.ts';
import { type AgentTransaction, hostAction, hostCheck } from '../../kernel/transaction.ts';
import { inForce, needsInspection } from '../../pins/cards.ts';
import { renderVerdict } from '../../pins/render.ts';
import type { VerdictRow } from '../../pins/stored.ts';
import { addVerdict, cardOf, lastVerdictOf, standingObjections } from '../../pins/stored.ts';
import { type Finding, judge, type Verdict } from '../../pins/verdicts.ts';
import { amendingBrief } from '../prompts/amending.ts';
import { briefEntry } from '../prompts/attached-evidence.ts';
import { isInHearing } from '../prompts/later-words.ts';
import { writerBrief } from '../prompts/writer.ts';
import type { CommitmentContext, CommitmentEvent } from '../protocols/commitment.ts';
import type { Halt } from '../protocols/turn.ts';
import { launchSubagent, workOf } from '../subagents/launch.ts';
import { release, shortfall } from '../tables/accounts.ts';
import { tellModel } from '../tables/inbox.ts';
import { liveHelpers } from '../tables/subagents.ts';
import { isCurrent, needsDiff, verificationOf, writerOf } from './evidence.ts';

export const launchWriter = hostAction<'commitment'>((tx, { context }) => {
  const { id, writerTries } = context;
  const work = workOf(context);
  const brief = (isInHearing(tx, id) ? amendingBrief : writerBrief)(tx, context);
  launchSubagent(tx, {
    id: writerOf(context),
    role: 'writer',
    parent: { kind: 'commitment', id },
    work,
    brief: briefEntry(tx, 'writer', work, brief),
    criteria: [],
    tries: LIMITS.subagentTries - writerTries,
  });
});

export const stopWriter = hostAction<'commitment'>((tx, { context }) => {
  tx.send('turn', writerOf(context), { type: 'stop' });
});

export const checkAllowance = hostCheck('commitment', 'allowance.left', (tx, context) => {
  const measure = shortfall(tx, context);
  return measure && { type: 'allowance.spent', measure };
});

/** A pass, a withdrawal or a missing card ends the commitment, but the turn may still have something to say. */
const HALTS: Record<string, Halt> = {
  verdict: 'never',
  withdrawn: 'never',
  'subagent.ended': 'never',
  paused: 'in_background',
  fault: 'in_background',
};

export const releaseAttempt = hostAction<'commitment'>((tx, { context, event }) => {
  const { id, turn, conversation } = context;
  release(tx, id, event.type === 'turn.ended' ? event.clean : event.type !== 'fault');
  if (event.type === 'turn.ended') return;

  // A card that comes just after the deadline, ahead of its timer, ends the attempt as the timer would.
  const isTooLate = event.type === 'subagent.ended' && tx.now >= context.deadline;
  const halt = isTooLate ? 'always' : (HALTS[event.type] ?? 'always');
  if (turn) tx.send('turn', turn, { type: 'commitment.left', commitment: id, halt });
  for (const helper of liveHelpers(tx, conversation, id)) {
    tx.send('conversation', helper, { type: 'dismissed' });
  }
});

/** The last verdict, with a person's word added to its findings. */
function withAttestation(
  tx: AgentTransaction,
  id: string,
  { criteria, accepted, by, reason }: Extract<CommitmentEvent, { type: 'attested' }>,
): VerdictRow {
  const last = must(lastVerdictOf(tx, id), 'The verdict to attest');
  const status = accepted ? 'pass' : 'fail';
  const findings = last.findings.map(
    (found): Finding =>
      criteria.includes(found.id)
        ? { id: found.id, status, evidence: `${by}: ${reason}`, by: 'person' }
        : found,
  );
  return { ...last, findings };
}

export const launchVerification = hostAction<'commitment'>((tx, { context, event }) => {
  const { id, origin, evidenceVersion } = context;
  const criteria = inForce(cardOf(tx, id));
  const forModel = criteria.filter(
    ({ check, attest, guard }) => !check && !attest && guard !== 'protected',
  );

  tx.spawn('verification', id, {
    id: verificationOf(context),
    commitment: id,
    origin,
    evidenceVersion,
    needsInspection: criteria.some(needsInspection) || needsDiff(tx, id),
    hasWorkspace: tx.hasWorkspace,
    forModel: forModel.map((criterion) => criterion.id),
    hasSecondVerifier: tx.hasSecondVerifier,
    ...(standingObjections(tx, id).length > 0 && { isObjectedTo: true }),
    ...(event.type === 'attested' && { attested: withAttestation(tx, id, event) }),
  });
});

export const stopVerification = hostAction<'commitment'>((tx, { context }) => {
  tx.send('verification', verificationOf(context), { type: 'stop' });
});

export const abandonHeldCalls = hostAction<'commitment'>((tx, { context }) => {
  // A call that a turn is waiting on is that turn's to abandon: if the turn goes on, it needs the result.
  for (const call of Object.keys(context.calls)) {
    if (tx.peek('call', call)?.context.detached) tx.send('call', call, { type: 'abandon' });
  }
});

function keepVerdict(
  tx: AgentTransaction,
  context: CommitmentContext,
  verdict: Verdict & { verification: string },
): void {
  const { id: commitment, key, origin, attempts: attempt } = context;
  addVerdict(tx, { commitment, attempt, ...verdict });

  const { verification: _, objections, ...told } = verdict;
  const raised = objections.length > 0 && { objections };
  tx.announce(origin, { type: 'verdict', commitment, key, ...told, ...raised });
}

export const recordVerdict = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, 'verdict');
  const { verification, outcome, summary, findings, objections } = event;
  const current = isCurrent(context, event);
  keepVerdict(tx, context, { verification, outcome, current, summary, findings, objections });

  // A turn that has ended hears through the nudge, and a pass has ended the attempt.
  if (context.turn === null) return;
  const news = current
    ? `${context.key} has not passed yet:\n${renderVerdict(event)}`
    : `A verdict on ${context.key} was set aside, because things changed while it was being made.`;
  tellModel(tx, context.conversation, news);
});

export const recordAttestation = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, 'attested');
  const last = withAttestation(tx, context.id, event);
  const { outcome, findings } = judge(cardOf(tx, context.id), last.findings, last.objections);
  const { verification, summary, objections } = last;
  keepVerdict(tx, context, { verification, outcome, current: true, summary, findings, objections });
});

export const passOnWord = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, ['resumed', 'signalled']);
  const word = fence('word', event.reason);
  tellModel(tx, context.conversation, `${event.by} set ${context.key} going again:\n${word}`);
});

export const reportWake = hostAction<'commitment'>((tx, { context, event }) => {
  const because = event.type === 'polled' ? 'its check now passes' : 'its time has come';
  tellModel(tx, context.conversation, `The wait for ${context.key} is over: ${because}.`);
});

export const poll = hostAction<'commitment'>((tx, { context }) => {
  tx.request(context.id, {
    kind: 'poll',
    check: must(context.wait?.check, 'The check to poll'),
  });
});

export const stopPoll = hostAction<'commitment'>((tx, { context }) => tx.withdraw(context.id));

export const checkpoint = hostAction<'commitment'>((tx, { context }) => {
  tx.request(context.id, { kind: 'checkpoint' });
});
