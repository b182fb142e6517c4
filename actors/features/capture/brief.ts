/** All that a classifier is shown: one text, what led up to it, and its sender's own work here. */

import { brief, roomFor } from '../../core/prompts/evidence.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import { isCommandOrAnswer } from '../../core/tables/messages.ts';
import { readDocument } from '../../kernel/documents.ts';
import { fence } from '../../kernel/fence.ts';
import { clip, headline } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { requestOf } from '../../pins/stored.ts';
import { describeDue } from '../../time/due.ts';
import type { IntakeContext } from './protocol.ts';
import { askedAbout, capturedMessage, scheduledIn } from './stored.ts';

const MESSAGES_BACK = 8;
const SCHEDULED_SHOWN = 20;

function listWork(reader: AgentReader, ids: readonly string[]): string {
  const lines = ids.flatMap((id) => {
    const row = reader.get('commitments', { id });
    if (!row) return [];
    const asked = reader.peek('commitment', id)?.context.wait?.question;
    return JSON.stringify({
      key: row.key,
      status: row.status,
      description: headline(requestOf(reader, id).description, 300),
      ...(asked && { asked: headline(asked, 300) }),
    });
  });
  return lines.join('\n');
}

function renderMessage({ role, sender, text }: MessageRow, characters: number): string {
  const speaker = role === 'user' ? JSON.stringify(sender) : role === 'agent' ? 'agent' : 'host';
  return `${speaker}: ${headline(text, characters)}`;
}

export function classifierBrief(reader: AgentReader, intake: IntakeContext): string {
  const { conversation, ordinal: before, role, sender, candidates, offers, question } = intake;
  const after = readDocument(reader, conversation, 'clears')?.at(-1) ?? 0;
  const earlier = reader
    .find('messages', { conversation }, { after, before, newestFirst: true, limit: MESSAGES_BACK })
    .filter((message) => message.state !== 'withheld' && !isCommandOrAnswer(message))
    .reverse();
  const work = candidates.map(({ id }) => id);
  const scheduled = (role === 'agent' ? scheduledIn(reader, conversation) : [])
    .slice(-SCHEDULED_SHOWN)
    .map(({ text, due, repeat }) =>
      JSON.stringify({ text: headline(text, 300), due: describeDue(due), repeat }),
    );
  // A brief that is too long for a small model would lose its middle, and with it a section's tag.
  const room = roomFor(reader, 'classifier');
  const each = Math.min(600, Math.floor(room / 4 / MESSAGES_BACK));
  const whole = Math.min(12_000, Math.floor(room / 3));
  const person = JSON.stringify(sender);

  return brief(
    earlier.length > 0 &&
      fence('conversation', earlier.map((message) => renderMessage(message, each)).join('\n')),
    work.length > 0 && fence('open_work', listWork(reader, work)),
    offers.length > 0 && fence('offers', listWork(reader, offers)),
    scheduled.length > 0 &&
      `The host will see to these by itself, so telling of one is no promise:\n${fence('scheduled', scheduled.join('\n'))}`,
    question !== null &&
      `The agent has asked which work this earlier message was about:\n${fence('task', clip(askedAbout(reader, question).text, 2_000))}`,
    intake.mayBeOverheard &&
      `It was said in a group, and may not be meant for the agent, whose name is "${reader.agent}".`,
    role === 'user'
      ? `Classify this message from ${person}:`
      : `Classify this reply of the agent to ${person}:`,
    fence(role === 'user' ? 'message' : 'reply', clip(capturedMessage(reader, intake).text, whole)),
  );
}
