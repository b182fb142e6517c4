/**
 * An agent that runs elsewhere. It has conversations, turns and attempts like any other, but its
 * turn calls no model: it waits, and each call from the agent acts in it.
 */

import { startAttempt } from '../../core/commitment/admission.ts';
import { registerLines } from '../../core/prompts/changes.ts';
import { nudge } from '../../core/prompts/notes.ts';
import { stamped } from '../../core/prompts/time.ts';
import { turnOf } from '../../core/protocols/conversation.ts';
import type { ToolSpec } from '../../core/protocols/model.ts';
import type { CommitmentRow, ConversationRow } from '../../core/protocols/rows.ts';
import type { TurnContext } from '../../core/protocols/turn.ts';
import { isIn } from '../../core/tables/audience.ts';
import { startConversation } from '../../core/tables/conversations.ts';
import { asEntry, markRead, readable } from '../../core/tables/inbox.ts';
import { takenBy } from '../../core/tables/messages.ts';
import { hostTools } from '../../core/tools/catalog.ts';
import { endAttempt } from '../../core/turn/finish.ts';
import type { Json } from '../../kernel/json.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { headline } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { commitmentKey } from '../../pins/keys.ts';

export function outsideRefusal({ agent, settings }: AgentReader): Refusal | undefined {
  if (settings.outside) return undefined;
  return refuse(
    'not_allowed',
    `agent: "${agent}" runs in the host. Name one whose settings have "outside".`,
  );
}

/** The tools of a turn that has yet to begin. */
export function outsideToolSpecs(reader: AgentReader): ToolSpec[] {
  const parent = { kind: 'conversation', id: '' } as const;
  const turn = { role: 'agent', origin: '', parent, silenceMs: 0 } as const;
  return hostTools(reader, turn).map(({ spec }) => spec);
}

export function runningTurn(reader: AgentReader, conversation: string): TurnContext | undefined {
  const context = reader.peek('conversation', conversation)?.context;
  const turn = context && reader.peek('turn', turnOf(context));
  return turn?.matches('running') ? turn.context : undefined;
}

/** The conversation, if it has begun. An operator, who gives no `from`, may look into any. */
export function findConversation(
  reader: AgentReader,
  name: string,
  from: string | undefined,
): ConversationRow | Refusal | undefined {
  const known = reader.get('conversations', { agent: reader.agent, name });
  if (!known || from === undefined || isIn(known, from)) return known;
  return refuse(
    'forbidden',
    `from: "${from}" is not in this conversation's audience. Use another conversation.`,
  );
}

export function enter(tx: AgentTransaction, name: string, from: string): ConversationRow | Refusal {
  return findConversation(tx, name, from) ?? startConversation(tx, { conversation: name, from });
}

/** Has the conversation start a turn, unless one is running. */
export function openExternalTurn(tx: AgentTransaction, conversation: string, sender: string): void {
  if (runningTurn(tx, conversation)) return;
  const turn = tx.newId('e');
  tx.send('conversation', conversation, { type: 'triggered', sender, message: '', turn });
  tx.send('conversation', conversation, { type: 'outside.arrived' });
}

/** The agent may have worked on any of its commitments since it last called, so the turn takes up all. */
export function takeUpWork(tx: AgentTransaction, turn: TurnContext): void {
  const { id, conversation, owns } = turn;
  tx.send('turn', id, { type: 'outside.heard' });
  for (const commitment of owns)
    tx.send('commitment', commitment, { type: 'call.changed', call: id, state: null });

  const open = tx.find('commitments', { conversation, closedAt: null });
  for (const { id: commitment } of open) {
    if (!tx.peek('commitment', commitment)?.matches({ active: { work: 'open' } })) continue;
    const budget = startAttempt(tx, commitment, { id, role: 'agent' });
    if (!isRefusal(budget)) tx.send('turn', id, { type: 'commitment.joined', budget });
  }
}

export function runHostTool(
  tx: AgentTransaction,
  turn: TurnContext,
  name: string,
  args: Json,
): Json {
  const tools = hostTools(tx, turn);
  const tool = tools.find(({ spec }) => spec.name === name);
  if (tool) return tool.run(tx, turn, args) as Json;

  const names = tools.map(({ spec }) => spec.name).join(', ');
  return refuse('unknown_tool', `You have no tool "${headline(name, 80)}". You have: ${names}.`);
}

/** The commitment that a call of `commit` has opened, or found open. */
export function committedBy(
  reader: AgentReader,
  { conversation }: TurnContext,
  args: Json,
): CommitmentRow | undefined {
  const key = commitmentKey(String((args as { key?: Json } | null)?.key ?? ''));
  return typeof key === 'string'
    ? reader.get('commitments', { conversation, closedAt: null, key })
    : undefined;
}

/** Ends the attempts at `own`. The turn goes on while it has work of another session. */
export function finishAttempts(
  tx: AgentTransaction,
  turn: TurnContext,
  own: readonly string[],
  text: string | null,
): void {
  const ending = turn.owns.filter((id) => own.includes(id));
  if (ending.length === turn.owns.length) {
    tx.send('turn', turn.id, { type: 'outside.finished', text });
    return;
  }
  for (const commitment of ending) {
    endAttempt(tx, turn, commitment, {
      answer: text,
      delivered: true,
      clean: true,
      awaitsHelpers: false,
    });
    tx.send('turn', turn.id, { type: 'commitment.left', commitment, halt: 'never' });
  }
}

/** What people and the host have said that the agent has not been handed. */
export function unheard(reader: AgentReader, turn: TurnContext): string[] {
  const { id, conversation, sender } = turn;
  const asked = takenBy(reader, id);
  const unread = readable(reader, conversation, sender).map((item) => asEntry(reader, item));
  return [
    ...asked.map(({ sender, text }) => `${JSON.stringify(sender)} says: ${text}`),
    ...unread.map(stamped),
  ];
}

/** The nudge, and the register that a hosted agent would be shown with it. */
export function sendBack(tx: AgentTransaction, turn: TurnContext, others: CommitmentRow[]): string {
  const { conversation, sender, owns } = turn;
  const { context } = must(tx.peek('conversation', conversation), 'The conversation');
  const lines = [
    ...unheard(tx, turn),
    nudge(tx, context, 'attempt', owns),
    registerLines(tx, turn).join('\n'),
    ...others.map(({ key }) => `Leave ${key} alone: another session is doing it.`),
  ];
  markRead(tx, turn, readable(tx, conversation, sender));
  return lines.join('\n\n');
}
