/**
 * When a source may no longer be shown in a conversation, all that was derived from it goes at once.
 * A model carries what it has read into all that it does next, so that is every reply, pin and
 * attempt there from the moment it was read until the conversation was cleared.
 */

import { stopTurnAndHelpers } from '../../core/conversation/open-turn.ts';
import { threadOf } from '../../core/protocols/conversation.ts';
import { react } from '../../core/protocols/feature.ts';
import type {
  CommitmentRow,
  ConversationRow,
  MessageRow,
  SubagentRow,
} from '../../core/protocols/rows.ts';
import { maySee, maySeeWork, withholdSpan, withholdWork } from '../../core/tables/audience.ts';
import { setAudience } from '../../core/tables/conversations.ts';
import { redactHeldReplies } from '../../core/tables/held-replies.ts';
import { dropUnread } from '../../core/tables/inbox.ts';
import { isStandingNotice, withhold } from '../../core/tables/messages.ts';
import { notify } from '../../core/tables/notices.ts';
import { dropProposal } from '../../core/tables/proposals.ts';
import { removeEntries, truncate } from '../../core/tables/transcript.ts';
import { fetchedBy } from '../../core/tools/evidence.ts';
import { readDocument } from '../../kernel/documents.ts';
import { paged, rowsOf, type Sliced } from '../../kernel/slices.ts';
import { fieldsOf, must, type Reads } from '../../kernel/tables.ts';
import { count } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { dropOrdinaryPins } from '../../pins/register.ts';
import { forgetBorrowed } from './borrow.ts';
import type { BorrowedRow, Source } from './records.ts';

const AT_WORK = ['drafting', 'in_progress', 'verifying'];
const NOTICE = 'withheld:';

interface Span {
  after: number;
  before: number;
}

/**
 * Whether one of these writers or verifiers, which read the conversation, began within the span, or
 * began earlier and fetched one of the record's entries that `counts`.
 */
export function wasReviewed(
  reads: Reads,
  reviewers: readonly SubagentRow[],
  { after, before }: Span,
  counts = (entry: number): boolean => entry >= after && entry < before,
): boolean {
  return reviewers.some(({ id, ordinal }) =>
    ordinal > after ? ordinal < before : fetchedBy(reads, id).some(counts),
  );
}

export function reviewersOfWork(reads: Reads, commitment: string): SubagentRow[] {
  return reads
    .find('commitment_turns', { commitment })
    .flatMap(({ turn }) => reads.get('subagents', { id: turn }) ?? []);
}

function isDerived(reads: Reads, { id, ordinal }: CommitmentRow, { after, before }: Span): boolean {
  if (ordinal > after) return ordinal < before;

  // Resting work can be judged as it stands.
  if (wasReviewed(reads, reviewersOfWork(reads, id), { after, before })) return true;

  const history = reads.find('history', { commitment: id });
  const then = history.findLastIndex((entry) => entry.ordinal <= after);
  return history
    .slice(Math.max(0, then))
    .filter((entry) => entry.ordinal < before)
    .some(
      ({ status, event, ordinal }) =>
        AT_WORK.includes(status) || (event === 'amendment.asked' && ordinal > after),
    );
}

/** Gives how many replies that came to. */
function withholdMessages(
  tx: AgentTransaction,
  messages: readonly MessageRow[],
  work: ReadonlySet<string>,
): number {
  const derived = messages
    .filter(({ role, id }) => role !== 'user' && !id.startsWith(NOTICE))
    .filter((message) => !isStandingNotice(message))
    .filter(
      ({ commitment }) =>
        commitment === null || work.has(commitment) || readDocument(tx, commitment, 'withheld'),
    );

  for (const message of derived) {
    const { agent, ordinal } = message;
    withhold(tx, message);
    const delivery = tx.get('deliveries', { agent, ordinal, closedAt: null });
    if (delivery)
      tx.send('delivery', delivery.id, { type: 'discarded', by: 'host', reason: 'withheld' });
  }
  return derived.filter(({ role }) => role === 'agent').length;
}

/** A call can outlast its turn. One that is held is given up, and the others end unquoted. */
function withholdOpenCalls(tx: AgentTransaction, origin: string, span: Span, reason: string): void {
  for (const status of ['held', 'started', 'uncertain'] as const) {
    for (const receipt of tx.find('receipts', { agent: tx.agent, status, origin }, span)) {
      withholdWork(tx, receipt, reason);
      if (status === 'held') tx.send('call', receipt.id, { type: 'abandon' });
    }
  }
}

/** The offset at which to cut a thread so that nothing is left of what was read within the span. */
function rewindPoint(
  tx: AgentTransaction,
  origin: string,
  thread: string,
  first: Source,
  span: Span,
): number {
  // A rewind frees offsets for reuse, so where a turn opened before one says nothing now.
  const wasRewound = fieldsOf(
    tx,
    'messages',
    { conversation: origin, role: 'notice' },
    ['id'],
    span,
  ).some(({ id }) => id.startsWith(NOTICE));
  if (wasRewound) return 0;

  // While a message waited for its own turn, an earlier turn may have borrowed something.
  return [first, ...tx.find('borrowed', { origin }, span)].reduce((earliest, { turn }) => {
    const reader = turn === null ? undefined : tx.peek('turn', turn)?.context;
    return Math.min(earliest, reader?.thread === thread ? reader.opening : 0);
  }, Infinity);
}

/** Takes the model's memory back to before the turn that read the source. */
function rewind(tx: AgentTransaction, conversation: string, first: Source, span: Span): void {
  const { context } = must(tx.peek('conversation', conversation), 'The conversation');
  const thread = threadOf(context);

  truncate(tx, thread, rewindPoint(tx, conversation, thread, first, span));
  for (const key of context.changedPins)
    tx.send('conversation', conversation, { type: 'pin.dropped', key });
  dropOrdinaryPins(tx, conversation);
  dropProposal(tx, conversation);
  redactHeldReplies(tx, conversation, () => null);
  dropUnread(tx, conversation, ({ kind }) => kind === 'news' || kind === 'result');
  react(tx, 'history.rewound', { conversation });
  stopTurnAndHelpers(tx, conversation);
}

function isToWithhold(reads: Reads, work: CommitmentRow, span: Span): boolean {
  return !readDocument(reads, work.id, 'withheld') && isDerived(reads, work, span);
}

/** Kinds and counts, never content. */
function describe(sources: readonly Source[]): string {
  const kinds = [...new Set(sources.map(({ kind }) => kind))].map((kind) =>
    count(sources.filter((source) => source.kind === kind).length, kind),
  );
  return `it drew on ${kinds.join(' and ')} that may no longer be shown here`;
}

function clearingAfter(reads: Reads, origin: string, { ordinal }: Source): number | undefined {
  return readDocument(reads, origin, 'clears')?.find((at) => at > ordinal);
}

/** What has been done ahead of a cut-off. `closed` is the work that needs no second look. */
export interface Headway {
  replies: number;
  work: Set<string>;
  closed: Set<string>;
}

const noHeadway = (): Headway => ({ replies: 0, work: new Set(), closed: new Set() });

/**
 * The long part of a cut-off: replies, closed work, and history that no model is shown any more.
 * The conversation may go on meanwhile, since `cutOff` must follow and takes all that is left at once.
 */
export function* cutOffAhead(
  tx: AgentTransaction,
  origin: string,
  source: Source,
): Sliced<Headway> {
  const span = {
    after: source.ordinal,
    before: clearingAfter(tx, origin, source) ?? Number.MAX_SAFE_INTEGER,
  };
  const made = noHeadway();
  for (const row of rowsOf(tx, 'commitments', { origin }, 'ordinal')) {
    if (row.closedAt === null || row.id === source.id) continue;
    made.closed.add(row.id);
    if (isToWithhold(tx, row, span)) made.work.add(row.id);
    yield;
  }

  const shown = { conversation: origin, state: null };
  // Newest first, since giving up an unsent message lets the one after it go.
  const backwards = { ...span, newestFirst: true };
  for (const page of paged((rest) => tx.find('messages', shown, rest), 'ordinal', backwards)) {
    made.replies += withholdMessages(tx, page, made.work);
    yield;
  }
  // After its notices, which a second try would not find through work that is withheld already.
  for (const id of made.work) {
    withholdWork(tx, { id, origin }, describe([source]));
    yield;
  }

  const context = tx.peek('conversation', origin)?.context;
  if (!context || clearingAfter(tx, origin, source) !== undefined) return made;
  const thread = threadOf(context);
  const { start = 0, opening = 0 } = readDocument(tx, thread, 'stretch') ?? {};
  const after = rewindPoint(tx, origin, thread, source, span) - 1;
  yield* removeEntries(tx, thread, { after, before: Math.min(start, opening) });
  return made;
}

/** The sources must all have been read since the same clearing, and come in order. */
export function cutOff(
  tx: AgentTransaction,
  origin: string,
  sources: readonly Source[],
  made: Headway = noHeadway(),
): void {
  const first = must(sources[0], 'A source');
  const cleared = clearingAfter(tx, origin, first);
  const span = { after: first.ordinal, before: cleared ?? tx.nextOrdinal() };
  const reason = describe(sources);

  const left = tx
    .find('commitments', { origin })
    .filter((row) => !made.closed.has(row.id) && isToWithhold(tx, row, span))
    .map(({ id }) => id);
  const work = new Set([...made.work, ...left]);
  const shown = tx.find('messages', { conversation: origin, state: null }, span);
  const replies = made.replies + withholdMessages(tx, shown, work);
  withholdOpenCalls(tx, origin, span, reason);
  withholdSpan(tx, origin, span);
  for (const id of left) {
    withholdWork(tx, { id, origin }, reason);
    tx.send('commitment', id, { type: 'source.lost', reason });
  }

  if (cleared === undefined) {
    rewind(tx, origin, first, span);
    const notice = { kind: 'withheld', replies, commitments: work.size, reason } as const;
    notify(tx, origin, { id: `${NOTICE}${span.before}`, notice });
  }
  forgetBorrowed(tx, origin, { ...span, after: span.after - 1 });
  if (work.size > 0 || made.closed.size > 0) recheck(tx, { lender: origin });
  react(tx, 'work.withheld', { conversation: origin, span });
}

function isAllowed(reader: AgentReader, { origin, kind, id, lender }: BorrowedRow): boolean {
  return kind === 'commitment'
    ? maySeeWork(reader, origin, { id, origin: lender })
    : maySee(reader, origin, lender);
}

/** The sources that match and may not stay, in the groups that are cut off together. */
function lostAmong(
  tx: AgentTransaction,
  where: Partial<BorrowedRow>,
  mayStay: typeof isAllowed = isAllowed,
): BorrowedRow[][] {
  const groups = new Map<string, BorrowedRow[]>();
  // Comparing two large audiences takes milliseconds.
  const stays = new Map<string, boolean>();
  for (const row of tx.find('borrowed', where)) {
    const group = `${row.origin} ${row.clears}`;
    const like = `${row.origin} ${row.kind === 'commitment' ? row.id : row.lender}`;
    if (!stays.has(like)) stays.set(like, mayStay(tx, row));
    if (!stays.get(like)) groups.set(group, [...(groups.get(group) ?? []), row]);
  }
  return [...groups.values()];
}

/** Cuts off each of the borrowed sources that match, unless it may still be shown. */
export function recheck(
  tx: AgentTransaction,
  where: Partial<BorrowedRow>,
  mayStay?: typeof isAllowed,
): void {
  for (;;) {
    const [lost] = lostAmong(tx, where, mayStay);
    if (!lost?.[0]) return;
    // This removes their rows, so the loop ends.
    cutOff(tx, lost[0].origin, lost);
  }
}

/** The old members stand until the last step, so that after a crash the change is seen again. */
export function* cutOffForMembers(
  tx: AgentTransaction,
  { id, audience }: ConversationRow,
  members: string[],
): Sliced {
  setAudience(tx, id, members);
  const groups = [{ origin: id }, { lender: id }].flatMap((where) => lostAmong(tx, where));
  setAudience(tx, id, audience);

  const begun: [BorrowedRow, BorrowedRow[], Headway][] = [];
  for (const lost of groups) {
    const first = must(lost[0], 'A source');
    begun.push([first, lost, yield* cutOffAhead(tx, first.origin, first)]);
  }

  setAudience(tx, id, members);
  for (const [{ origin, clears, kind, id }, lost, made] of begun) {
    // One cut-off may have brought about another, which knew nothing of the work withheld ahead.
    if (tx.get('borrowed', { origin, clears, kind, id })) cutOff(tx, origin, lost, made);
    else recheck(tx, { lender: origin });
  }
}
