/** A tool call's deeds: its receipt, and who hears of it. */

import { holdOn } from '../agent/hold.ts';
import type { CallState } from '../commitment/protocol.ts';
import { leaveResult, tellModel } from '../inbox.ts';
import type { Json } from '../json.ts';
import { notify } from '../messages.ts';
import { fence } from '../prompts/fence.ts';
import { must, type ReceiptRow, readDocument } from '../records.ts';
import { type Refusal, refuse } from '../refusal.ts';
import { clip, headline } from '../text.ts';
import { deed, type Moment, type World } from '../world.ts';
import { writeRefusal } from './authority.ts';
import type { CallContext } from './protocol.ts';

function describe(world: World, { id }: CallContext, characters: number): string {
  const { tool, args } = must(world.get('receipts', { id }), `Receipt ${id}`);
  if (readDocument(world, id, 'withheld')) return `${tool} [withheld]`;
  return `${tool} ${clip(JSON.stringify(args), characters)}`;
}

function tellCommitments(
  world: World,
  { id, commitments }: CallContext,
  state: CallState | null,
): void {
  for (const commitment of commitments) {
    world.send('commitment', commitment, { type: 'call.changed', call: id, state });
  }
}

function answerTurn(world: World, call: CallContext, result: Json, isError: boolean): void {
  if (!call.detached) world.send('turn', call.turn, { type: 'tool.returned', result, isError });
}

function reservedRefusal(world: World, { target }: CallContext): Refusal | undefined {
  if (target === null || !world.get('receipts', { agent: world.agent, reserves: target }))
    return undefined;
  return refuse(
    'target_reserved',
    'An earlier write to the same target has an unknown result. It stays reserved until a person records what happened.',
  );
}

export const vet = deed<'call'>((world, { context }) => world.request(context.id, { kind: 'vet' }));

export const interrupt = deed<'call'>((world, { context }) => world.interrupt(context.id));

/** The hold may have been lifted since the effect met it. If not, the call's people hear of it. */
export const recheckHold = deed<'call'>((world, { context }) => {
  const hold = holdOn(world);
  if (!hold) return world.send('call', context.id, { type: 'hold.lifted' });
  notify(world, context.origin, {
    id: `hold:${hold.occasion}`,
    text: hold.explanation,
    news: false,
  });
});

export const askApproval = deed<'call'>((world, { context }) => {
  const { id, origin, fingerprint, commitments } = context;
  const reserves = `approval:${origin}:${fingerprint}`;
  const pending = refuse(
    'approval_pending',
    'The host holds this call for an approver, and will run it once if they accept. Do not repeat it. ' +
      'End your turn; you will be told the result.',
  );

  const isRepeat = world.get('receipts', { agent: world.agent, reserves }) !== undefined;
  const refusal = isRepeat ? pending : reservedRefusal(world, context);
  if (refusal) return world.send('call', id, { type: 'refused', refusal });

  world.patch('receipts', { id }, { status: 'held', reserves });
  tellCommitments(world, context, 'approval');
  answerTurn(world, context, pending, true);

  const approvers = world.settings.approval.approvers.join(', ');
  notify(world, origin, {
    id: `approval:${id}`,
    premise: { table: 'receipts', id, status: 'held' },
    text:
      `The agent wants to run ${describe(world, context, 2_000)}. This needs approval from one of: ` +
      `${approvers}. Answer with /approve ${id} or /deny ${id}.`,
    commitment: commitments[0],
    news: false,
  });
});

/** Journals the call before it starts. Its authority is checked again, as it may have waited. */
export const run = deed<'call'>((world, { context }) => {
  const { id, effect, conversation, commitments, tries } = context;
  const isNewWrite = effect !== 'read' && tries === 1;
  const refusal =
    isNewWrite &&
    (writeRefusal(world, conversation, commitments) ?? reservedRefusal(world, context));
  if (refusal) return world.send('call', id, { type: 'refused', refusal });

  world.patch('receipts', { id }, { status: 'started', reserves: null });
  if (effect !== 'read') tellCommitments(world, context, 'writing');
  world.request(id, { kind: 'tool' });
});

export const recordDecider = deed<'call'>((world, { context, event }) => {
  if ('by' in event) world.patch('receipts', { id: context.id }, { decidedBy: event.by });
});

function whyUnknown({ event }: Moment<'call'>): string {
  if (event.type === 'fault') return event.reason;
  const outcome = event.type === 'tool.settled' ? event.outcome : undefined;
  return outcome?.status === 'unknown' ? outcome.reason : 'it was cut off';
}

export const askWhatHappened = deed<'call'>((world, moment) => {
  const { id, origin, sender, target, commitments } = moment.context;
  const reason = headline(whyUnknown(moment), 400);
  const result = refuse(
    'result_unknown',
    `The result of this write is unknown: ${reason}. A person has been asked. Do not repeat it; ` +
      'end your turn and you will be woken.',
  );

  world.patch('receipts', { id }, { status: 'uncertain', reserves: target, result });
  tellCommitments(world, moment.context, 'uncertain_write');
  answerTurn(world, moment.context, result, true);
  notify(world, origin, {
    id: `uncertain:${id}`,
    premise: { table: 'receipts', id, status: 'uncertain' },
    text:
      `${sender}: it is not known whether ${describe(world, moment.context, 300)} took effect (${reason}). ` +
      'It will not be tried again. Please check, then have an operator record the result: ' +
      `pinhold commitments record-result ${id} --happened (or --not-happened).`,
    commitment: commitments[0],
    news: false,
  });
});

type Conclusion = Pick<ReceiptRow, 'status' | 'result' | 'cut'>;

function conclude(moment: Moment<'call'>): Conclusion {
  const { event } = moment;
  const as = (status: Conclusion['status'], result: Json): Conclusion => ({
    status,
    result,
    cut: false,
  });

  switch (event.type) {
    case 'tool.settled':
      if (event.outcome.status === 'succeeded') return event.outcome;
      if (event.outcome.status === 'failed') return as('failed', { error: event.outcome.error });
      return as('failed', refuse('tool_failed', `It gave no result: ${event.outcome.reason}.`));
    case 'result.recorded': {
      const { happened, by, reason, result } = event;
      return as(happened ? 'succeeded' : 'failed', { happened, recordedBy: by, reason, result });
    }
    case 'refused':
      return as('refused', event.refusal);
    case 'denied':
      return as(
        'refused',
        refuse('approval_denied', `${event.by} denied it (${event.reason}). Do not retry it.`),
      );
    case 'abandon':
    case 'fault':
      return as('refused', refuse('not_run', 'It was stopped before it gave a result.'));
    default:
      return as(
        'refused',
        refuse('approval_expired', 'Nobody approved it in time. Tell the requester.'),
      );
  }
}

export const settle = deed<'call'>((world, moment) => {
  const { context, event } = moment;
  const { id, conversation, origin, commitments, detached } = context;
  const { status, result, cut } = conclude(moment);

  const wasHeldOrStarted = world.get('receipts', { id })?.status !== 'checking';
  world.patch('receipts', { id }, { status, result, cut, reserves: null });
  tellCommitments(world, context, null);
  answerTurn(world, context, result, status !== 'succeeded');
  const wasCleared = world.peek('conversation', origin)?.context.resets !== context.resets;
  if (!detached || !wasHeldOrStarted || wasCleared || event.type === 'abandon') return;
  if (readDocument(world, id, 'withheld')) return;

  const news = `Your call ${describe(world, context, 300)} ${status === 'refused' ? 'was refused' : status}:\n${fence('result', clip(JSON.stringify(result), 6_000))}`;
  const hearer = world.peek('conversation', conversation)?.matches('open') ? conversation : origin;
  // A commitment wakes the model itself. Without one, only a person's decision is worth a turn.
  const wasDecided = world.get('receipts', { id })?.decidedBy !== null;
  if (commitments.length > 0 || !wasDecided) return tellModel(world, hearer, news);

  leaveResult(world, hearer, news);
  world.send('conversation', hearer, { type: 'result.arrived' });
});
