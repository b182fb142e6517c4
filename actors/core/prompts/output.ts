/**
 * A message may ask for a value of a given shape. The value comes as JSON at the end of the agent's
 * answer, so that its tools stay as they are, and so that a turn that is handed off can give one too.
 */

import { readDocument } from '../../kernel/documents.ts';
import { type Json, jsonIn, jsonSchema } from '../../kernel/json.ts';
import { fieldsOf } from '../../kernel/tables.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import type { MessageRow, Note } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { turnsFor } from '../tables/follow-ups.ts';
import { unreadIn } from '../tables/inbox.ts';
import { liveHelpers } from '../tables/subagents.ts';

const HOW =
  'End it with a ```json block that holds one value. The host takes the block out, so the text before it must stand alone for the person.';

/** The message to which this turn's answer owes a value, if there is one. */
export function outputAskedOf(reader: AgentReader, turn: TurnContext): MessageRow | undefined {
  if (turn.role !== 'agent') return undefined;
  const requests = turn.owns.flatMap((id) => reader.peek('commitment', id)?.context.message ?? []);
  return [...new Set([turn.message, ...requests])]
    .flatMap((id) => reader.get('messages', { conversation: turn.origin, role: 'user', id }) ?? [])
    .find((message) => message.extra?.output && turnsFor(reader, message).includes(turn.id));
}

export function outputNote(reader: AgentReader, turn: TurnContext): Note {
  const schema = outputAskedOf(reader, turn)?.extra?.output;
  if (!schema) return {};
  return {
    [`output ${turn.id}`]: `For this request only, a program reads your final answer too. ${HOW} Leave the block out if you end your turn only to wait. The value must fit this JSON Schema:\n${JSON.stringify(schema)}`,
  };
}

export function misfitNote(problem: string): string {
  return `Your answer was not delivered, because its value does not fit the schema: ${problem}\nGive the whole answer again. ${HOW}`;
}

/** Whether the turn ends only to wait for a helper, a person or an event. */
export function isPausing(reader: AgentReader, { id, conversation, owns }: TurnContext): boolean {
  return (
    liveHelpers(reader, conversation).length > 0 ||
    unreadIn(reader, conversation).results ||
    owns.some((commitment) => reader.peek('commitment', commitment)?.context.wait) ||
    fieldsOf(reader, 'receipts', { turn: id }, ['status']).some(({ status }) =>
      ['held', 'started', 'uncertain'].includes(status),
    )
  );
}

const BLOCK = /^[ \t]*```(\w*)[ \t]*\r?\n(.*?)^[ \t]*```[ \t]*$/gms;

/** Takes an answer apart. The value is its last JSON block, or all of it, or what is in its brackets. */
export function splitAnswer(answer: string): { text: string; value: Json } | undefined {
  const block = [...answer.matchAll(BLOCK)].findLast(([, tag = '']) => /^(json)?$/i.test(tag));
  const between = (open: string, close: string): string =>
    answer.slice(answer.indexOf(open), answer.lastIndexOf(close) + 1);
  const bare = [
    answer,
    ...[between('{', '}'), between('[', ']')].sort((a, b) => b.length - a.length),
  ];

  for (const [part = '', json = part] of block
    ? [[block[0], block[2]]]
    : bare.map((one) => [one])) {
    const { success, data: value } = jsonSchema.safeParse(jsonIn(json));
    if (!success) continue;
    const at = answer.lastIndexOf(part);
    const text = [answer.slice(0, at), answer.slice(at + part.length)].map((one) => one.trim());
    return { text: text.filter(Boolean).join('\n\n') || json.trim(), value };
  }
  return undefined;
}

/** The value that came with a commitment's latest answer. */
export function outputOfWork(reader: AgentReader, commitment: string): Json | undefined {
  const turn = readDocument(reader, commitment, 'answer')?.turn;
  return turn === undefined ? undefined : readDocument(reader, turn, 'output')?.value;
}
