/**
 * When a source may no longer be shown in a conversation, all that was derived from it goes at once.
 * A model carries what it has read into all that it does next, so that is every reply, pin and
 * attempt there from the moment it was read until the conversation was cleared.
 */

import { maySee, maySeeWork } from '../audience.ts';
import { discardReadings } from '../capture/start.ts';
import { stopTurnAndHelpers } from '../conversation/open-turn.ts';
import { threadOf } from '../conversation/protocol.ts';
import { dropUnread } from '../inbox.ts';
import { notify } from '../messages.ts';
import { withholdRecorded } from '../obligation/sightings.ts';
import { type CommitmentRow, must, type Reads, readDocument, writeDocument } from '../records.ts';
import { count } from '../text.ts';
import type { World } from '../world.ts';
import type { BorrowedRow, Source } from './records.ts';
import { isStandingNotice } from './standing-notices.ts';

const AT_WORK = ['drafting', 'in_progress', 'verifying'];
const NOTICE = 'withheld:';

interface Span {
  after: number;
  before: number;
}

function isDerived(reads: Reads, { id, ordinal }: CommitmentRow, { after, before }: Span): boolean {
  if (ordinal > after) return ordinal < before;

  const history = reads.find('history', { commitment: id });
  const then = history.findLastIndex((entry) => entry.ordinal <= after);
  return history
    .slice(Math.max(0, then))
    .some((entry) => entry.ordinal < before && AT_WORK.includes(entry.status));
}

/** Gives how many replies that came to. */
function withholdMessages(world: World, conversation: string, span: Span, work: string[]): number {
  const derived = world
    .find('messages', { conversation }, span)
    .filter(({ role, state, id }) => role !== 'user' && state === null && !id.startsWith(NOTICE))
    .filter((message) => !isStandingNotice(message))
    .filter(({ commitment }) => commitment === null || work.includes(commitment));

  for (const { role, id, agent, ordinal } of derived) {
    world.patch('messages', { conversation, role, id }, { state: 'withheld' });
    const delivery = world.get('deliveries', { agent, ordinal, closedAt: null });
    if (delivery)
      world.send('delivery', delivery.id, { type: 'discarded', by: 'host', reason: 'withheld' });
  }
  return derived.filter(({ role }) => role === 'agent').length;
}

/** A call can outlast its turn. One that is held is given up, and the others end unquoted. */
function withholdOpenCalls(world: World, origin: string, span: Span, reason: string): void {
  for (const status of ['held', 'started', 'uncertain'] as const) {
    for (const receipt of world.find('receipts', { agent: world.agent, status, origin }, span)) {
      writeDocument(world, receipt, 'withheld', reason);
      if (status === 'held') world.send('call', receipt.id, { type: 'abandon' });
    }
  }
}

/** Takes the model's memory back to before the turn that read the source. */
function rewind(world: World, conversation: string, { turn }: Source): void {
  const { context } = must(world.peek('conversation', conversation), 'The conversation');
  const thread = threadOf(context);
  const reader = turn === null ? undefined : world.peek('turn', turn)?.context;
  const from = reader?.thread === thread ? reader.opening : 0;

  for (const { offset } of world.find('transcript', { thread }, { after: from - 1 }))
    world.remove('transcript', { thread, offset });
  for (const key of context.changedPins)
    world.send('conversation', conversation, { type: 'pin.dropped', key });
  world.remove('pins', { conversation, kind: 'ordinary' });
  world.remove('documents', { owner: conversation, kind: 'proposal' });
  dropUnread(world, conversation, ({ kind }) => kind === 'news' || kind === 'result');
  discardReadings(world, conversation);
  stopTurnAndHelpers(world, conversation);
}

/** Kinds and counts, never content. */
function describe(sources: readonly Source[]): string {
  const kinds = [...new Set(sources.map(({ kind }) => kind))].map((kind) =>
    count(sources.filter((source) => source.kind === kind).length, kind),
  );
  return `it drew on ${kinds.join(' and ')} that may no longer be shown here`;
}

/** The sources must all have been read since the same clearing, and come in order. */
export function cutOff(world: World, origin: string, sources: readonly Source[]): void {
  const first = must(sources[0], 'A source');
  const cleared = readDocument(world, origin, 'clears')?.find((at) => at > first.ordinal);
  const span = { after: first.ordinal, before: cleared ?? world.nextOrdinal() };
  const reason = describe(sources);

  const work = world
    .find('commitments', { agent: world.agent, origin })
    .filter((row) => !readDocument(world, row.id, 'withheld') && isDerived(world, row, span))
    .map(({ id }) => id);
  const replies = withholdMessages(world, origin, span, work);
  withholdOpenCalls(world, origin, span, reason);
  for (const id of work) {
    writeDocument(world, { id, origin }, 'withheld', reason);
    world.send('commitment', id, { type: 'source.lost', reason });
  }
  for (const { clears, kind, id } of world.find(
    'borrowed',
    { origin },
    { ...span, after: span.after - 1 },
  ))
    world.remove('borrowed', { origin, clears, kind, id });

  if (cleared === undefined) {
    rewind(world, origin, first);
    const withheld = `${replies} ${replies === 1 ? 'reply' : 'replies'}, ${count(work.length, 'commitment')}`;
    const text = `Some of the agent's work is withheld (${withheld}), because ${reason}. Ask again for what you still need.`;
    notify(world, origin, { id: `${NOTICE}${span.before}`, text });
  }
  if (work.length > 0) recheck(world, { lender: origin });
  for (const id of withholdRecorded(world, origin, span))
    recheck(world, { lender: origin, kind: 'obligation', id }, () => false);
}

function isAllowed(reads: Reads, { origin, kind, id, lender }: BorrowedRow): boolean {
  return kind === 'commitment'
    ? maySeeWork(reads, origin, { id, origin: lender })
    : maySee(reads, origin, lender);
}

/** Cuts off each of the borrowed sources that match, unless it may still be shown. */
export function recheck(
  world: World,
  where: Partial<BorrowedRow>,
  mayStay: (reads: Reads, row: BorrowedRow) => boolean = isAllowed,
): void {
  for (;;) {
    const lost = world.find('borrowed', where).filter((row) => !mayStay(world, row));
    const [first] = lost;
    if (!first) return;

    // This removes their rows, so the loop ends.
    const { origin, clears } = first;
    cutOff(
      world,
      origin,
      lost.filter((row) => row.origin === origin && row.clears === clears),
    );
  }
}
