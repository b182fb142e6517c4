/** Commands that the host runs for the authenticated sender. No model sees or can send one. */

import { dropIntakes } from '../capture/start.ts';
import { confirmProposal } from '../commitment/batch.ts';
import { hasOpenCalls } from '../commitment/evidence.ts';
import type { Attribution } from '../commitment/protocol.ts';
import { attest, decideCall } from '../decisions.ts';
import { dropUnread } from '../inbox.ts';
import { notify } from '../messages.ts';
import { link, share, unshare } from '../privacy/commands.ts';
import {
  type CommitmentRow,
  type ConversationRow,
  type MessageRow,
  must,
  readDocument,
  writeDocument,
} from '../records.ts';
import { isRefusal } from '../refusal.ts';
import type { World } from '../world.ts';
import type { Message } from './accept.ts';
import { stopTurnAndHelpers } from './open-turn.ts';
import type { CommandName } from './protocol.ts';

/** Gives what the host answers. */
export type Command = (
  world: World,
  conversation: ConversationRow,
  from: string,
  argument: string,
) => string;

/** Starts a conversation afresh in this person's name. The record stays. */
export function clearConversation(world: World, conversation: string, who: Attribution): void {
  const open = world.find('commitments', { origin: conversation, closedAt: null });
  const clears = readDocument(world, conversation, 'clears') ?? [];
  const here = { id: conversation, origin: conversation };
  writeDocument(world, here, 'clears', [...clears, world.nextOrdinal()]);

  world.remove('pins', { conversation, kind: 'ordinary' });
  dropUnread(world, conversation, () => true);
  dropIntakes(world, conversation);
  world.remove('documents', { owner: conversation, kind: 'proposal' });

  world.send('conversation', conversation, { type: 'cleared' });
  for (const { id, status } of open)
    world.send('commitment', id, { type: 'cancelled', ...who, quiet: status === 'proposed' });
  const held = { agent: world.agent, origin: conversation, status: 'held' } as const;
  for (const { id } of world.find('receipts', held)) world.send('call', id, { type: 'abandon' });
  stopTurnAndHelpers(world, conversation);
  // Last, so that what the cancellations leave for the model is dropped with the rest.
  world.send('conversation', conversation, { type: 'news.dropped' });
}

const clear: Command = (world, { id, owner }, from) => {
  if (from !== owner && !world.settings.approval.approvers.includes(from))
    return `Only ${owner} or an approver can clear this conversation.`;

  clearConversation(world, id, { by: from, reason: 'the conversation was cleared' });
  return 'Cleared. The agent starts afresh here; the record stays.';
};

/** Work that is being attempted, or that has a call open, is stopped for a person to look at instead. */
function idleWorkOf(world: World, conversation: string, requester: string): CommitmentRow[] {
  return world.find('commitments', { conversation, closedAt: null, requester }).filter(({ id }) => {
    const commitment = world.peek('commitment', id);
    const isAttempted = commitment?.matches({ active: { work: 'in_progress' } });
    return commitment && !isAttempted && !hasOpenCalls(commitment.context);
  });
}

const stop: Command = (world, { id: conversation }, from) => {
  const { context } = must(world.peek('conversation', conversation), 'The conversation');
  const who = { by: from, reason: 'said stop' };
  const retracted = world.settings.retraction ? idleWorkOf(world, conversation, from) : [];
  for (const { id } of retracted)
    world.send('commitment', id, { type: 'cancelled', ...who, quiet: true });
  for (const { commitment } of context.agenda) {
    if (world.peek('commitment', commitment)?.context.sender === from)
      world.send('commitment', commitment, { type: 'stopped', ...who });
  }

  for (const key of context.changedPins)
    world.send('conversation', conversation, { type: 'pin.dropped', key });
  dropUnread(world, conversation, ({ kind, sender }) => kind === 'result' || sender === from);
  dropIntakes(world, conversation, from);
  stopTurnAndHelpers(world, conversation, from);
  const keys = retracted.map(({ key }) => key).join(', ');
  return keys === '' ? 'Stopped.' : `Stopped, and cancelled ${keys}.`;
};

const commitments: Command = (world, { id: conversation }) => {
  const open = world.find('commitments', { conversation, closedAt: null });
  const lines = open.map(({ key, status, id }) => `${key}: ${status} (${id})`);
  return lines.length > 0 ? lines.join('\n') : 'Nothing is owed in this conversation.';
};

const confirm: Command = (world, { id: conversation }, from, key) => {
  const proposal = key === '' ? confirmProposal(world, conversation, from) : undefined;
  if (proposal) return proposal;

  const confirmed = world
    .find('commitments', { conversation, closedAt: null, status: 'waiting', requester: from })
    .filter((row) => key === '' || row.key === key || row.key === `commitment:${key}`)
    .filter(
      ({ id }) =>
        !isRefusal(
          attest(world, id, { as: 'requester', accepted: true, by: from, reason: 'confirmed' }),
        ),
    );
  if (confirmed.length > 0) return `Confirmed: ${confirmed.map((row) => row.key).join(', ')}.`;

  const other = readDocument(world, conversation, 'proposal')?.sender ?? from;
  return other === from
    ? 'Nothing here awaits your confirmation.'
    : `Only ${other}, who asked for that work, can confirm ending it.`;
};

function decide(approved: boolean): Command {
  return (world, _, from, argument) => {
    const [receipt = '', ...words] = argument.split(/\s+/);
    const result = decideCall(world, receipt, approved, {
      by: from,
      reason: words.join(' ') || 'no reason given',
    });
    if (isRefusal(result)) return result.error.message;
    return approved ? 'Approved.' : 'Denied.';
  };
}

const COMMANDS = new Map<string, Command>(
  Object.entries({
    clear,
    stop,
    commitments,
    confirm,
    approve: decide(true),
    deny: decide(false),
    link,
    share,
    unshare,
  } satisfies Record<CommandName, Command>),
);

const ANSWER = 'command:';

/** A command is the only message that is answered without a turn. */
export function isCommandOrAnswer({ role, id, state, turn }: MessageRow): boolean {
  return role === 'notice' ? id.startsWith(ANSWER) : state === 'answered' && turn === null;
}

/** If the message is a command, a function that runs it and answers. */
export function commandIn({
  id,
  from,
  text,
  card,
  commit,
}: Message): ((world: World, conversation: ConversationRow) => void) | undefined {
  const said = /^stop[.!]*$/i.test(text.trim()) ? '/stop' : text.trim();
  const [, name = '', argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/is.exec(said) ?? [];
  const command = COMMANDS.get(name.toLowerCase());
  if (!command || card || commit) return undefined;

  return (world, row) => {
    const answer = command(world, row, from, argument);
    const reply = notify(world, row.id, { id: ANSWER + id, text: answer, news: false });
    world.patch(
      'messages',
      { conversation: row.id, role: 'user', id },
      { state: 'answered', reply },
    );
  };
}
