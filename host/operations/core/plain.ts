/**
 * The host's sentences for an operator at a screen, who has buttons and types no ids. They are
 * reworded as they are read, so that those which were stored long ago read the same. Times and
 * status codes stay, for the screen to put in its reader's zone and its own labels.
 */

import { z } from 'zod';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { ACTOR_KINDS } from '../../../actors/features/composition.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import { outsideQuotes, splitAnswer } from '../../../actors/kernel/quotes.ts';
import { headline } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { CommitmentDetail, CommitmentItem } from './commitment-shapes.ts';
import { featureTitle, workTitle } from './titles.ts';

export const plainField = {
  plain: z
    .boolean()
    .optional()
    .describe(
      "For an operator's screen: the host's own sentences name things by title, and give no command for a decision",
    ),
};

/** What a sentence may mean by a key or by a criterion's id. */
interface About {
  commitment?: string | null;
  /** Where and when it was said, since a key can be used again. */
  said?: Pick<MessageRow, 'conversation' | 'ordinal'>;
}

const REFERENCE = /\bcommitment:[\w.-]*[\w-]|\b[a-z]_[a-z0-9]+(?:\.\w+)*/g;

const COMMANDS =
  / Answer with \/approve \S+ or \/deny \S+\.|: pinhold commitments record-result [^\n]*\)/g;

const CRITERIA = [
  /(?<=^- )\S+(?=: )/gm,
  /(?<=^Met: ).+(?=\.$)/gm,
  /(?<=what was waived \().+(?=\))/g,
  /(?<=not checked: |\), )\S+(?= \()/g,
];

const quoted = (text: string): string => `“${headline(text, 100).replace(/\.$/, '')}”`;

function idOf(view: AgentReader, reference: string, { commitment, said }: About): string {
  if (!reference.startsWith('commitment:')) return reference;
  if (commitment && view.get('commitments', { id: commitment })?.key === reference)
    return commitment;
  if (!said) return reference;
  const latest = { before: said.ordinal, newestFirst: true, limit: 1 };
  const [row] = view.find('commitments', { origin: said.conversation, key: reference }, latest);
  return row?.id ?? reference;
}

/** Anyone can type an id. The view finds only those of its own agent. */
function nameOf(view: AgentReader, id: string): string | undefined {
  if (view.get('commitments', { id })) return quoted(workTitle(view, id));
  const call = view.get('receipts', { id });
  if (call) return `the call to ${quoted(call.tool)}`;
  const title = ACTOR_KINDS.map((kind) => featureTitle(view, kind, id)).find(Boolean);
  return title ? quoted(title) : undefined;
}

function withCriteria(view: AgentReader, text: string, commitment: string): string {
  const named = (id: string): string => {
    const found = readDocument(view, commitment, 'card')?.criteria.find((one) => one.id === id);
    return found ? quoted(found.text) : id;
  };
  const listed = (ids: string): string => ids.split(', ').map(named).join(', ');
  return CRITERIA.reduce((sofar, place) => sofar.replace(place, listed), text);
}

export function plainly(view: AgentReader, sentences: string, about: About = {}): string {
  const [hosts, answer] = splitAnswer(sentences);
  let last: string | undefined;
  const named = outsideQuotes(hosts.replace(COMMANDS, ''), REFERENCE, (reference) => {
    const id = idOf(view, reference, about);
    const name = nameOf(view, id);
    if (!name) return reference;
    const isRepeated = id === last;
    last = id;
    return isRepeated ? 'it' : name;
  });
  // The host often gives both a key and an id.
  const text = outsideQuotes(named, / \(it\)|^ it(?=:)|the \w+ of it\b/g, (found) =>
    found.startsWith('the') ? `its ${found.split(' ')[1]}` : '',
  );
  return (about.commitment ? withCriteria(view, text, about.commitment) : text) + answer;
}

/** People's and agents' own words stay as they are. */
export function plainMessage(view: AgentReader, row: MessageRow): string {
  const { role, text, statusLine, state, commitment } = row;
  const about = { commitment, said: row };
  return shownText({
    state,
    text: role === 'notice' ? plainly(view, text, about) : text,
    statusLine: statusLine && plainly(view, statusLine.replace('[pinhold]', 'Pinhold:'), about),
  });
}

/** A commitment's pin is written for the model, which answers for each criterion by its id. */
export function plainPin({ kind, body }: { kind: string; body: string }): string {
  return kind === 'commitment'
    ? body.replace(/(?<=^- )\[\S+\] | \(try it with run_check\)$/gm, '')
    : body;
}

export function plainCommitment<Item extends CommitmentItem>(view: AgentReader, item: Item): Item {
  const { id: commitment, next } = item;
  return { ...item, title: workTitle(view, commitment), next: plainly(view, next, { commitment }) };
}

export function plainFindings<Finding extends { evidence: string }>(
  view: AgentReader,
  findings: Finding[],
  commitment: string,
): Finding[] {
  return findings.map((one) => ({ ...one, evidence: plainly(view, one.evidence, { commitment }) }));
}

export function plainHistory<Entry extends { reason: string | null }>(
  view: AgentReader,
  history: Entry[],
  about?: About,
): Entry[] {
  return history.map((one) => ({ ...one, reason: one.reason && plainly(view, one.reason, about) }));
}

export function plainDetail(view: AgentReader, detail: CommitmentDetail): CommitmentDetail {
  const { id: commitment, history, verdicts } = detail;
  return {
    ...plainCommitment(view, detail),
    history: plainHistory(view, history, { commitment }),
    verdicts: verdicts.map((verdict) => ({
      ...verdict,
      findings: plainFindings(view, verdict.findings, commitment),
    })),
  };
}
