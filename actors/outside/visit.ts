/**
 * An agent that runs elsewhere. It has conversations, turns and attempts like any other, but its
 * turn calls no model: it waits, and each visit from the agent acts in it.
 */

import { isIn } from '../audience.ts';
import { startAttempt } from '../commitment/admission.ts';
import { startConversation } from '../conversation/accept.ts';
import { turnOf } from '../conversation/protocol.ts';
import { asEntry, readable, take } from '../inbox.ts';
import type { Json } from '../json.ts';
import { takenBy } from '../messages.ts';
import type { ToolSpec } from '../model.ts';
import { nudge } from '../prompts/notes.ts';
import { registerLines } from '../prompts/request.ts';
import { type ConversationRow, must } from '../records.ts';
import { isRefusal, type Refusal, refuse } from '../refusal.ts';
import { headline } from '../text.ts';
import { hostTools } from '../tools/catalog.ts';
import { turnLimits } from '../turn/launch.ts';
import type { TurnContext } from '../turn/protocol.ts';
import { initialContext } from '../turn/rules.ts';
import type { View, World } from '../world.ts';

export function outsideRefusal({ agent, settings }: View): Refusal | undefined {
  if (settings.outside) return undefined;
  return refuse(
    'not_allowed',
    `agent: "${agent}" runs in the host. Name one whose settings have "outside".`,
  );
}

/** The tools of a turn that has yet to begin. */
export function outsideToolSpecs(view: View): ToolSpec[] {
  const turn = initialContext({
    ...{ id: '', conversation: '', origin: '', sender: '', message: '', thread: '' },
    ...{ accounts: [], serves: [], stakes: [], owed: null, opening: 0, silenceMs: 0 },
    at: view.now,
    role: 'agent',
    cause: 'outside',
    parent: { kind: 'conversation', id: '' },
    limits: turnLimits(view.settings, view.settings.turn.calls),
  });
  return hostTools(view, turn).map(({ spec }) => spec);
}

export function runningTurn(view: View, conversation: string): TurnContext | undefined {
  const context = view.peek('conversation', conversation)?.context;
  const turn = context && view.peek('turn', turnOf(context));
  return turn?.matches('running') ? turn.context : undefined;
}

/** The conversation, if it has begun. An operator, who gives no `from`, may look into any. */
export function visited(
  view: View,
  name: string,
  from: string | undefined,
): ConversationRow | Refusal | undefined {
  const known = view.get('conversations', { agent: view.agent, name });
  if (!known || from === undefined || isIn(known, from)) return known;
  return refuse(
    'forbidden',
    `from: "${from}" is not in this conversation's audience. Use another conversation.`,
  );
}

export function enter(world: World, name: string, from: string): ConversationRow | Refusal {
  return visited(world, name, from) ?? startConversation(world, { conversation: name, from });
}

/** Has the conversation start a turn, unless one is running. */
export function knock(world: World, conversation: string, sender: string): void {
  if (runningTurn(world, conversation)) return;
  const turn = world.newId('e');
  world.send('conversation', conversation, { type: 'episode.began', sender, message: '', turn });
  world.send('conversation', conversation, { type: 'outside.arrived' });
}

/** The agent may have worked on any of its commitments since it last called, so the turn takes up all. */
export function takeUpWork(world: World, turn: TurnContext): void {
  const { id, conversation, owns } = turn;
  world.send('turn', id, { type: 'outside.heard' });
  for (const commitment of owns)
    world.send('commitment', commitment, { type: 'call.changed', call: id, state: null });

  const open = world.find('commitments', { conversation, closedAt: null });
  for (const { id: commitment } of open) {
    if (!world.peek('commitment', commitment)?.matches({ active: { work: 'open' } })) continue;
    const stake = startAttempt(world, commitment, { id, role: 'agent' });
    if (!isRefusal(stake)) world.send('turn', id, { type: 'commitment.joined', stake });
  }
}

export function runTool(world: World, turn: TurnContext, name: string, args: Json): Json {
  const tools = hostTools(world, turn);
  const tool = tools.find(({ spec }) => spec.name === name);
  if (tool) return tool.run(world, turn, args) as Json;

  const names = tools.map(({ spec }) => spec.name).join(', ');
  return refuse('unknown_tool', `You have no tool "${headline(name, 80)}". You have: ${names}.`);
}

/** What people and the host have said that the agent has not been handed. */
export function unheard(view: View, turn: TurnContext): string[] {
  const { id, conversation, sender } = turn;
  const asked = takenBy(view, id);
  const unread = readable(view, conversation, sender).map((item) => asEntry(view, item));
  return [
    ...asked.map(({ sender, text }) => `${JSON.stringify(sender)} says: ${text}`),
    ...unread.flatMap((entry) => (entry.role === 'user' ? entry.text : [])),
  ];
}

/** The nudge, and the register that a hosted agent would be shown with it. */
export function sendBack(world: World, turn: TurnContext): string {
  const { conversation, sender, owns } = turn;
  const { context } = must(world.peek('conversation', conversation), 'The conversation');
  const lines = [
    ...unheard(world, turn),
    nudge(world, context, 'attempt', owns),
    registerLines(world, turn).join('\n'),
  ];
  take(world, turn, readable(world, conversation, sender));
  return lines.join('\n\n');
}
