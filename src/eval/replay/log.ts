/** Reads recorded conversations in OpenAI's message format. */

import { z } from 'zod';
import { isRecord, isTooDeep, type Json, jsonIn } from '../../../actors/kernel/json.ts';
import { wellFormed } from '../../../actors/kernel/text.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import { FIELDS } from '../../../host/kernel/input-problems.ts';
import { anyCase } from '../../config/schema.ts';
import { readText } from '../../config/text.ts';
import { checkFile, readYaml, type YamlFile } from '../../config/yaml.ts';

export interface Speech {
  kind: 'person' | 'agent';
  text: string;
}

export interface Call {
  kind: 'call';
  name: string;
  args: Json;
  /** `null` if the log has none. */
  result: string | null;
  isError: boolean;
}

export type Entry = Speech | Call;

export interface Conversation {
  id: string;
  /** Its system and developer messages. */
  rules: string;
  at: number | undefined;
  entries: Entry[];
  /** For each of the agent's model calls, the size of what it was sent, apart from the rules. */
  requests: number[];
}

const TIME = 'must be a time such as 2025-03-01T09:00Z, or Unix time';
/** Unix times below this are in seconds, and the rest in milliseconds. */
const SECONDS_END = 1e11;

export const momentSchema = z.union(
  [
    z
      .number()
      .min(0)
      .max(1e13)
      .transform((time) => Math.round(time < SECONDS_END ? time * 1_000 : time)),
    z
      .string()
      .regex(/^\d{4}-\d\d-\d\d/, { error: TIME })
      .transform(Date.parse)
      .pipe(z.number({ error: TIME })),
  ],
  { error: TIME },
);

/** A part that is no text is named, so that nobody takes the message for whole. */
function textOf(content: unknown): string {
  if (typeof content === 'string') return wellFormed(content);
  if (!isRecord(content) && !Array.isArray(content)) return String(content ?? '');
  const isParts = Array.isArray(content) && content.some((part) => PART.test(part?.type));
  if (!isParts) return JSON.stringify(content);
  return content
    .map((part) =>
      textOf(part?.type ? (part.text ?? part.refusal ?? `[${part.type}, not shown]`) : part),
    )
    .join('\n');
}

const PART = /^((input_|output_)?(text|image|audio|file)|image_url|refusal)$/;
const FOREIGN_PART = /^tool[_-](use|call|result)$/;

const idSchema = z
  .union([z.string(), z.number()], { error: 'must be text' })
  .transform(String)
  .nullish();
const functionSchema = z.object({ name: z.string().min(1), arguments: z.unknown().optional() });

const messageSchema = z.object({
  role: anyCase(z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function'])),
  content: z
    .unknown()
    .refine(
      (parts) => !Array.isArray(parts) || !parts.some((part) => FOREIGN_PART.test(part?.type)),
      {
        error:
          "has tool calls in another provider's format. Convert them to tool_calls and tool messages",
      },
    )
    .optional(),
  refusal: z.string().nullish(),
  name: z.string().nullish(),
  tool_calls: z.array(z.object({ id: idSchema, function: functionSchema })).nullish(),
  function_call: functionSchema.nullish(),
  tool_call_id: idSchema,
  is_error: z.boolean().nullish(),
});

const recordSchema = z.object({
  id: idSchema,
  conversation_id: idSchema,
  run: idSchema,
  created: momentSchema.nullish(),
  created_at: momentSchema.nullish(),
  tools: z.unknown().optional(),
  functions: z.unknown().optional(),
  messages: z.array(messageSchema),
});

type Message = z.output<typeof messageSchema>;

/** Nothing if it is not JSON, or nests more deeply than the host allows. */
function parsed(text: string): unknown {
  const value = jsonIn(text);
  return isTooDeep(value) ? undefined : value;
}

function argumentsOf(given: unknown): Json {
  const value = typeof given === 'string' ? parsed(given.trim() || '{}') : (given ?? {});
  return (isRecord(value) ? value : { unreadable_arguments: given }) as Json;
}

function looksFailed(result: string): boolean {
  const value = parsed(result);
  return isRecord(value) ? Boolean(value.error) : /^\s*\w*(error|exception)\s*:/i.test(result);
}

function entriesOf(messages: Message[], locate: YamlFile['locate']): Entry[] {
  const entries: Entry[] = [];
  /** The latest message's calls come first, as logs use one id again and again. */
  const unanswered: { id?: string | null | undefined; call: Call }[] = [];

  for (const [index, message] of messages.entries()) {
    const { role, name, tool_call_id: callId, tool_calls, function_call } = message;
    const text = textOf(message.content ?? message.refusal);

    if (role === 'tool' || role === 'function') {
      const found = unanswered.find(({ id, call }) =>
        id && callId ? id === callId : !name || name === call.name,
      );
      if (!found) {
        throw invalidInput(
          `${locate(['messages', index])}: messages[${index}]: answers no earlier tool call. Check its tool_call_id.`,
        );
      }
      unanswered.splice(unanswered.indexOf(found), 1);
      Object.assign(found.call, { result: text, isError: message.is_error ?? looksFailed(text) });
    } else if (role === 'user' || role === 'assistant') {
      if (text.trim()) entries.push({ kind: role === 'user' ? 'person' : 'agent', text });
      const made = [
        ...(tool_calls ?? []),
        ...(function_call ? [{ id: null, function: function_call }] : []),
      ];
      const calls = made.map(({ id, function: { name, arguments: given } }) => {
        const call: Call = {
          kind: 'call',
          name,
          args: argumentsOf(given),
          result: null,
          isError: false,
        };
        return { id, call };
      });
      entries.push(...calls.map(({ call }) => call));
      unanswered.unshift(...calls);
    }
  }
  return entries;
}

function conversationOf(record: YamlFile, position: number): Conversation {
  const { id, conversation_id, run, created, created_at, tools, functions, messages } = checkFile(
    recordSchema,
    record,
    FIELDS,
  );
  const isRule = ({ role }: Message): boolean => role === 'system' || role === 'developer';
  const rules = new Set(messages.filter(isRule).map(({ content }) => textOf(content).trim()));

  const requests: number[] = [];
  let size = JSON.stringify(tools ?? functions ?? []).length;
  for (const message of messages.filter((one) => !isRule(one))) {
    if (message.role === 'assistant') requests.push(size);
    size += JSON.stringify(message).length;
  }
  return {
    id: id ?? conversation_id ?? run ?? String(position),
    rules: [...rules].join('\n\n'),
    at: created ?? created_at ?? undefined,
    entries: entriesOf(messages, record.locate),
    requests,
  };
}

/** The file as one value. Each line of JSONL is an item of a list. */
function contentsOf(file: string): YamlFile {
  const text = readText(file);
  const lines = text
    .split('\n')
    .flatMap((line, index) => (line.trim() ? { line, number: index + 1 } : []));
  const whole = parsed(text);
  // The YAML reader knows lines, but is slow, so it is asked only about a mistake.
  if (whole !== undefined)
    return { value: whole, locate: (path) => readYaml(file, 'invalid_input').locate(path) };
  if (!/\.(jsonl|ndjson)$/i.test(file) && lines[0] && parsed(lines[0].line) === undefined)
    return readYaml(file, 'invalid_input');

  const value = lines.map(({ line, number }) => {
    const item = parsed(line);
    if (item !== undefined) return item;
    throw invalidInput(
      `${file}:${number}: is not valid JSON. Each line must hold one whole conversation or message.`,
    );
  });
  return { value, locate: ([index]) => `${file}:${lines[Number(index ?? 0)]?.number}` };
}

/** Finds the conversations in a value, each as `{messages}`. */
function recordsIn({ value, locate }: YamlFile): YamlFile[] {
  const within = (key: PropertyKey, inner: unknown): YamlFile[] =>
    recordsIn({ value: inner, locate: (path) => locate([key, ...path]) });

  if (Array.isArray(value)) {
    return value.some((item) => isRecord(item) && 'role' in item)
      ? [{ value: { messages: value }, locate: (path) => locate(path.slice(1)) }]
      : value.flatMap((item, index) => within(index, item));
  }
  const list =
    isRecord(value) && ['conversations', 'data'].find((key) => Array.isArray(value[key]));
  return list && !('messages' in value) ? within(list, value[list]) : [{ value, locate }];
}

export function loadLog(file: string): Conversation[] {
  const records = recordsIn(contentsOf(file));
  if (records.length === 0) throw invalidInput(`${file}: holds no conversation.`);

  const ids = new Set<string>();
  return records.map((record, index) => {
    const conversation = conversationOf(record, index + 1);
    const { id } = conversation;
    if (ids.has(id.toLowerCase()))
      throw invalidInput(`${record.locate([])}: id: "${id}" is already used. Choose another.`);
    ids.add(id.toLowerCase());
    return conversation;
  });
}

/** Whether the agent did well, by the conversation's id in lower case. */
export function loadLabels(file: string, conversations: Conversation[]): Map<string, boolean> {
  const given = checkFile(
    z.record(z.string(), z.boolean()),
    readYaml(file, 'invalid_input'),
    FIELDS,
  );
  const labels = new Map(Object.entries(given).map(([id, label]) => [id.toLowerCase(), label]));
  if (conversations.some(({ id }) => labels.has(id.toLowerCase()))) return labels;
  throw invalidInput(
    `${file}: labels no conversation of the log, whose first id is "${conversations[0]?.id}".`,
  );
}
