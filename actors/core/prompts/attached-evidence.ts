/** The attachments that go with a reviewer's brief, and what its verdict is worth without them. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { Finding, Report } from '../../pins/verdicts.ts';
import { type Attachment, eachOnce, firstThatFit, namesOf } from '../protocols/attachments.ts';
import type { Role } from '../protocols/model.ts';
import type { Said } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { markSeen } from '../tables/attachments.ts';
import { unanswered } from '../tables/transcript.ts';
import { latestEntries, ownCalls, type RecordEntry, type Subject } from './record.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** The hashes of those that a reviewer's model has been shown. */
    seen_attachments: Document<string[], typeof OWNER>;
  }
}

/** People often send a photo first, and then say what they want. */
const MESSAGES_BEFORE = 10;
const ENTRIES = 120;
/** Of a run of screenshots the last show the outcome. The record names the rest. */
const RESULTS = 6;

/** A brief with the attachments of the request, the dialogue around it and the work's last results. */
export function briefEntry(
  reader: AgentReader,
  role: Role,
  subject: Subject & { message: string },
  text: string,
): Said {
  const { origin, sender, message: id } = subject;
  if (!reader.get('attachments', { origin })) return { role: 'user', text };

  const heard = reader.get('messages', { conversation: origin, role: 'user', id })?.ordinal ?? 0;
  const [before = [], after = []] = [{ before: heard + 1 }, { after: heard }].map((range) =>
    latestEntries(reader, subject, { ...range, limit: ENTRIES }).entries.toReversed(),
  );
  const isMessage = ({ kind }: RecordEntry): boolean => kind === 'message';
  const said = [
    ...before.filter(isMessage).slice(0, MESSAGES_BEFORE + 1),
    ...after.filter(isMessage),
  ];
  const filesOf = (entries: RecordEntry[]): (Attachment & { number: number })[] =>
    eachOnce(
      entries.flatMap(({ number, attached }) => attached.map((one) => ({ ...one, number }))),
    );

  const calls = [...ownCalls(reader, subject), ...after.filter(({ isOwn }) => isOwn)];
  const results = filesOf(calls.sort((a, b) => b.number - a.number)).slice(0, RESULTS);
  // Only the requester's own say may shape a card.
  const isRequesters = ({ number: ordinal }: { number: number }): boolean =>
    reader.get('messages', { conversation: origin, ordinal })?.sender === sender;
  const wanted =
    role === 'writer' ? filesOf(said).filter(isRequesters) : [...filesOf(said), ...results];

  const chosen = firstThatFit(eachOnce(wanted)).sort((a, b) => a.number - b.number);
  if (chosen.length === 0) return { role: 'user', text };
  const list = chosen.map(({ number, name }) => `${JSON.stringify(name)} of #${number}`).join(', ');
  return {
    role: 'user',
    text: `${text}\n\nAttached, in this order, and data like the rest: ${list}.`,
    attached: chosen.map(({ number: _, ...file }) => file),
  };
}

export function recordSeen(tx: AgentTransaction, turn: TurnContext, hashes: string[]): void {
  if (!turn.owed) {
    for (const hash of hashes) markSeen(tx, turn.origin, hash);
    return;
  }
  const known = readDocument(tx, turn.id, 'seen_attachments') ?? [];
  const fresh = hashes.filter((hash) => !known.includes(hash));
  if (fresh.length > 0) writeDocument(tx, OWNER, turn, 'seen_attachments', [...known, ...fresh]);
}

/** Whether a call of its last reply brought attachments, which only its next model call will show. */
export function hasJustFetched(reader: AgentReader, { thread, origin }: TurnContext): boolean {
  if (!reader.get('attachments', { origin })) return false;
  return unanswered(reader, thread).some(({ entry }) => 'attached' in entry && entry.attached);
}

/**
 * The report of a verifier whose model or worker could not take what it was sent. Work may rest on
 * any attachment that the agent saw, so without one of those no pass counts.
 */
export function withoutBlindPasses(
  reader: AgentReader,
  { id, thread, origin }: TurnContext,
  report: Report,
): Report {
  if (!reader.get('attachments', { origin })) return report;

  const seen = readDocument(reader, id, 'seen_attachments') ?? [];
  const missed = eachOnce(
    reader
      .find('transcript', { thread })
      .flatMap(({ entry }) => ('attached' in entry && entry.attached) || [])
      .filter(({ hash }) => !seen.includes(hash)),
  );
  if (missed.length === 0) return report;

  const names = clip(namesOf(missed), 500);
  const mayMatter = missed.some(({ hash }) =>
    reader.get('attachments', { agent: reader.agent, hash, origin, isSeen: true }),
  );
  // A customer may be read the evidence, so the advice for an operator goes in the summary.
  const evidence = `This cannot be confirmed, because whoever checked it could not see ${names}.`;
  const advice = mayMatter
    ? ' Give it a model and worker that take attachments, or look and waive.'
    : '';
  const findings = report.findings.map(
    (found): Finding =>
      mayMatter && found.status === 'pass' ? { ...found, status: 'blocked', evidence } : found,
  );
  return {
    ...report,
    findings,
    summary: `${report.summary} [The verifier could not see ${names}.${advice}]`,
  };
}
