/** What the host says to a model in the course of a conversation. */

import { readDocument } from '../../kernel/documents.ts';
import { fence, hostNote } from '../../kernel/fence.ts';
import { must } from '../../kernel/tables.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { renderVerdict } from '../../pins/render.ts';
import { lastVerdictOf, requestOf } from '../../pins/stored.ts';
import type { ConversationContext } from '../protocols/conversation.ts';
import type { Reply } from '../protocols/model.ts';
import type { Said } from '../protocols/rows.ts';
import type { Cause } from '../protocols/turn.ts';
import { misfitOf } from '../protocols/turn-progress.ts';
import { readAccount } from '../tables/accounts.ts';
import { overtakenWarning } from './amending.ts';
import { resultText } from './history.ts';
import { misfitNote } from './output.ts';

export function repairNote(owed: string | undefined, reply: Reply): string {
  const { finish, unreadCall } = reply;
  const misfit = misfitOf(reply);
  if (misfit) return hostNote(misfitNote(misfit));

  if (finish === 'length') {
    return hostNote(
      'Your output was cut off, and none of its tool calls ran. Give it again, shorter or in smaller steps.',
    );
  }

  if (unreadCall) {
    return hostNote(
      'That looked like a tool call, but it could not be read and nothing ran. Call one of your tools as a tool call, not as text. If you meant only to show it, explain it in words afterwards.',
    );
  }

  return hostNote(
    owed
      ? `That was not a result. Call ${owed}.`
      : 'Your output was empty. Give your answer or call a tool.',
  );
}

function takingUp(reader: AgentReader, commitment: string): string[] {
  const work = must(reader.peek('commitment', commitment), 'The commitment');
  const { key, stalls, nudge } = work.context;
  const { used, limit } = readAccount(reader, commitment);
  const answer = readDocument(reader, commitment, 'answer');
  const verdict = lastVerdictOf(reader, commitment);

  // Work that was opened between turns has a first attempt that no message leads up to.
  if (used.attempts === 1) {
    const words = clip(requestOf(reader, commitment).words.join('\n\n'), 20_000);
    return [
      `You have been given ${key}. Do it now, then end your turn. If you are blocked, call wait_on.`,
      fence('task', words),
      ...overtakenWarning(reader, work.context),
    ];
  }

  const lines = [`${key} is not complete. This is attempt ${used.attempts} of ${limit.attempts}.`];
  if (answer) lines.push(fence('last_answer', clip(answer.text, 2_000)));
  if (verdict) lines.push(`The last verdict:\n${renderVerdict(verdict)}`);

  if (work.matches({ active: { verification: 'overtaken' } })) {
    lines.push(
      'Next: the requester wrote before the work was judged. Act on what they said if it bears on this work, then end your turn.',
    );
  } else if (stalls >= nudge.changeApproachAfter) {
    lines.push(
      `Next: ${stalls} attempts in a row have made no progress, so try another approach. Work out why it fails before you change more. If you are blocked, call wait_on.`,
    );
  } else if (!verdict) {
    lines.push(
      'Next: it has not been judged yet. Do whatever is left, repeat no write that succeeded, and give your final answer. If you are blocked, call wait_on.',
    );
  } else {
    lines.push(
      'Next: do what the unmet criteria need, check the result yourself, then end your turn. If you are blocked, call wait_on.',
    );
  }
  return [...lines, ...overtakenWarning(reader, work.context)];
}

/** The one nudge, for every role and every kind of pin. */
export function nudge(
  reader: AgentReader,
  { id, helperTask }: ConversationContext,
  cause: Cause,
  owned: readonly string[],
): string {
  const keys = reader.find('pins', { conversation: id }).map(({ key }) => key);
  const lines = keys.length > 0 ? [`Still pinned: ${keys.join(', ')}`] : [];

  if (cause === 'attempt')
    lines.push(...owned.flatMap((commitment) => takingUp(reader, commitment)));
  else if (cause === 'result') lines.push('What you were waiting for is in. Carry on from there.');
  else if (keys.length > 0)
    lines.push(
      'Act on any pin that still needs it, and unpin those that are finished. If none needs anything, say so briefly.',
    );

  if (helperTask)
    lines.push(
      `You still owe reply${owned.length > 0 ? ', once this work is verified' : ''}: plain text reaches nobody.`,
    );
  return hostNote(lines.join('\n\n'));
}

export function renderSaid(entry: Said): string {
  if (entry.role === 'user') return `${entry.sent?.line ?? 'user:'} ${entry.text}`;
  if (entry.role === 'tool') return `${entry.name} returned: ${resultText(entry)}`;
  const calls = entry.toolCalls.map(
    ({ name, args }) => `\nagent called ${name} ${JSON.stringify(args)}`,
  );
  return `agent: ${entry.text}${calls.join('')}`;
}

export function helperBrief(task: string, history: readonly Said[]): string {
  if (history.length === 0) return task;
  const conversation = fence('conversation', history.map(renderSaid).join('\n'));
  return `The conversation of the agent that started you:\n${conversation}\n\n${fence('task', task)}`;
}
