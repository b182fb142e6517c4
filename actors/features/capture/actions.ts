/** The intake chart's host actions: ask the classifier, then do what was decided. */

import { nameCommitment } from '../../core/commitment/notices.ts';
import { questionFor } from '../../core/conversation/questions.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import { launchReader } from '../../core/subagents/launch.ts';
import { overhear, requeue } from '../../core/tables/inbox.ts';
import { annotate } from '../../core/tables/messages.ts';
import { notify } from '../../core/tables/notices.ts';
import { must } from '../../kernel/tables.ts';
import { clip, headline } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { classifierBrief } from './brief.ts';
import { CAPTURE } from './limits.ts';
import { declineOffer, makeOffer } from './offers.ts';
import {
  type CaptureRow,
  classifierOf,
  type Decision,
  decisionIn,
  type IntakeContext,
  type IntakeState,
} from './protocol.ts';
import { releaseHeld } from './screen.ts';
import { captureMode, recordIntake } from './start.ts';
import { askedAbout, capturedMessage } from './stored.ts';

/** Assent that needs no model to tell it. */
const PLAIN_YES = /^[^\p{L}\p{N}]*(yes|yes,? please|all of them)[^\p{L}\p{N}?]*$/iu;

export const launchClassifier = hostAction<'intake'>((tx, { context }) => {
  launchReader(tx, {
    id: classifierOf(context.id),
    role: 'classifier',
    parent: { kind: 'intake', id: context.id },
    origin: context.conversation,
    brief: classifierBrief(tx, context),
    tries: 1,
    seconds: CAPTURE.classifierSeconds,
  });
});

export const stopClassifier = hostAction<'intake'>((tx, { context }) => {
  tx.send('turn', classifierOf(context.id), { type: 'stop' });
});

export const record = hostAction<'intake', IntakeState>((tx, { context, event }, state) => {
  const fields: Partial<CaptureRow> = { state };
  const decision = decisionIn(event);
  if (decision) fields.decision = decision;
  else if (event.type === 'subagent.ended') fields.problem = event.problem;
  else if (event.type === 'fault') fields.problem = event.reason;
  if (state !== 'in_doubt' && state !== 'asked') fields.closedAt = tx.now;
  recordIntake(tx, context.id, fields);

  if (context.role === 'user') releaseHeld(tx, context.conversation);
});

function addExtra(tx: AgentTransaction, message: MessageRow, notes: MessageRow['extra']): void {
  annotate(tx, message, { extra: { ...message.extra, ...notes } });
}

/** An attempt that is running reads it at its next step. Otherwise its turn is the next attempt. */
function attach(tx: AgentTransaction, message: MessageRow, commitment: string): void {
  const { conversation, id } = message;
  const work = tx.peek('commitment', commitment);
  const isRunning = work?.matches({ active: { work: 'in_progress' } }) === true;
  annotate(tx, message, { commitment });
  requeue(tx, message, { answers: commitment, ...(!isRunning && { ownTurn: true }) });

  if (isRunning) {
    const notice = { kind: 'noted', work: nameCommitment(tx, work.context) } as const;
    notify(tx, conversation, { id: `noted:${id}`, notice, commitment, news: false });
  }
}

function carryOut(tx: AgentTransaction, intake: IntakeContext, decision: Decision): void {
  const { sender, question } = intake;
  const message = capturedMessage(tx, intake);
  const needTurn = (): void => requeue(tx, message, { ownTurn: true });

  switch (decision.outcome) {
    case 'ignored':
      overhear(tx, message);
      return;
    case 'admitted': {
      const { key, summary, deadline, aboutDue } = decision.job;
      const earlier = question === null ? undefined : askedAbout(tx, question).text;
      const description = clip(summary, 2_000);
      addExtra(tx, message, {
        work: {
          key,
          description,
          deadline: deadline ?? undefined,
          aboutDue: aboutDue ?? undefined,
          earlier,
        },
      });
      needTurn();
      break;
    }
    case 'attached':
      attach(tx, message, decision.commitment);
      if (question) annotate(tx, askedAbout(tx, question), { commitment: decision.commitment });
      break;
    case 'assented':
      addExtra(tx, message, { offers: decision.offers });
      needTurn();
      break;
    case 'declined':
      for (const id of decision.offers) declineOffer(tx, id, sender);
      break;
    case 'offered':
      // Nobody could accept it, if the settings have changed since the classifier was asked.
      if (captureMode(tx) !== 'enforce') break;
      for (const job of decision.jobs) makeOffer(tx, intake, job);
      break;
    case 'in_doubt': {
      const keys = decision.candidates.flatMap((id) => tx.get('commitments', { id })?.key ?? []);
      addExtra(tx, message, { doubt: { keys, because: decision.because } });
      break;
    }
  }
  if (question) tx.send('intake', question, { type: 'answered', outcome: decision.outcome });
}

export const act = hostAction<'intake'>((tx, { context, event }) => {
  carryOut(tx, context, must(decisionIn(event), 'The decision'));
});

/** With no reading, a message is taken as it would be with capture off. A plain "yes" still counts. */
export const doWithout = hostAction<'intake'>((tx, { context }) => {
  const { conversation, role, mode, sender, offers, mayBeOverheard } = context;
  if (role === 'agent' || mode === 'shadow') return;

  const commitment = questionFor(tx, conversation, sender, undefined);
  const isYes = offers.length > 0 && PLAIN_YES.test(headline(capturedMessage(tx, context).text));
  if (commitment) carryOut(tx, context, { outcome: 'attached', commitment });
  else if (isYes) carryOut(tx, context, { outcome: 'assented', offers });
  else carryOut(tx, context, { outcome: mayBeOverheard ? 'ignored' : 'ordinary' });
});
