/** Tool calls that a server failed to parse, and left in the reply's text. */

import type { ModelRequest } from '../../../actors/core/protocols/model.ts';
import { isRecord, jsonIn } from '../../../actors/kernel/json.ts';
import { takes, toolNamed } from './arguments.ts';
import { unfenced } from './loose-json.ts';

export interface TextCall {
  name: string;
  input: string;
}

/** What chat templates put before a call: Hermes and Qwen, Mistral, Llama, gpt-oss, Kimi, DeepSeek and others. */
export const CALL_MARKERS: readonly string[] = [
  '<tool_call>',
  '<function_call>',
  '<function_calls>',
  '<minimax:tool_call>',
  '<seed:tool_call>',
  '<function=',
  '[TOOL_CALLS]',
  '[TOOL_REQUEST]',
  '<|python_tag|>',
  '<|python_start|>',
  '<|channel|>commentary to=',
  '<|tool_call',
  '<｜tool▁call',
  '<｜DSML｜',
];

const OPENING = /^(<(tool|function)_call>|\[TOOL_(CALLS|REQUEST)\]|<\|python_(tag|start)\|>)/;
const CLOSING = /(<\/(tool|function)_call>|\[END_TOOL_REQUEST\]|<\|(python_end|eom_id)\|>)$/;

const NAME_KEYS = ['name', 'tool', 'tool_name', 'function'];
const ARGUMENT_KEYS = ['arguments', 'parameters', 'args', 'input'];
const CALL_KEYS = [...NAME_KEYS, ...ARGUMENT_KEYS, 'id', 'type'];

/** The calls that a JSON value spells, if it spells nothing else. */
function callsIn(value: unknown): TextCall[] {
  const list =
    (isRecord(value) && (value.tool_calls ?? value.tool_call ?? value.function_call)) || value;
  const calls = [list].flat().map((item) => {
    const call = isRecord(item) && isRecord(item.function) ? item.function : item;
    if (isRecord(call) && 'action_input' in call)
      return callsIn({ name: call.action, arguments: call.action_input });
    if (!isRecord(call) || Object.keys(call).some((key) => !CALL_KEYS.includes(key))) return [];

    const [name, args] = [NAME_KEYS, ARGUMENT_KEYS].map((keys) =>
      keys.map((key) => call[key]).find((field) => field !== undefined),
    );
    const input = typeof args === 'string' ? args : JSON.stringify(args);
    return typeof name === 'string' && isRecord(jsonIn(input)) ? [{ name, input }] : [];
  });
  return calls.some((found) => found.length === 0) ? [] : calls.flat();
}

/** `<function=NAME><parameter=KEY>…`, whose values are all text until the schema says otherwise. */
function taggedInput(body: string): string {
  const parameter = /<parameter=([^>]+)>\n?([\s\S]*?)\n?<\/parameter>/g;
  if (body.replace(parameter, '').trim() !== '') return body;
  const fields = [...body.matchAll(parameter)].map(([, key, value]) => [key, value]);
  return JSON.stringify(Object.fromEntries(fields));
}

function markedCalls(marked: string): TextCall[] {
  const body = marked.trim().replace(OPENING, '').replace(CLOSING, '').trim();
  const tagged = /^<function=([^>]+)>([\s\S]*)<\/function>$/.exec(body);
  const [, name, rest = ''] = tagged ?? /^([\w-]+)(?:\[ARGS\])?(\{[\s\S]*)$/.exec(body) ?? [];
  if (!name) return callsIn(jsonIn(unfenced(body)));

  const input = tagged ? taggedInput(rest) : rest;
  return isRecord(jsonIn(input)) ? [{ name, input }] : [];
}

/** Where a marker begins, outside any code that the reply quotes. */
function markerIn(text: string): number | undefined {
  const prose = text.replace(/```[\s\S]*?(```|$)|`[^`\n]*`/g, (code) => '`'.repeat(code.length));
  const places = CALL_MARKERS.map((marker) => prose.indexOf(marker)).filter((at) => at !== -1);
  const first = Math.min(...places);
  // In mid-sentence, and with no call behind it, a marker is only being spoken of.
  const isSpokenOf = prose[first - 1] === ' ' && !/\{|\w=/.test(text.slice(first));
  return places.length === 0 || isSpokenOf ? undefined : first;
}

/** A card or a verdict written out bare, or under its tool's name. Among words it may be a quotation. */
function owedCallIn(value: unknown, { tools, owedCall }: ModelRequest): TextCall[] {
  const { name, parameters } = tools.find((tool) => tool.name === owedCall) ?? {};
  if (!name || !isRecord(value)) return [];

  const args = isRecord(value[name]) ? value[name] : value;
  const isOwn = Object.keys(parameters?.properties ?? {}).some((key) => key in args);
  return isOwn ? [{ name, input: JSON.stringify(args) }] : [];
}

/** `{"look": {"at": 1}}` or `{"name": "look", "at": 1}`, with nothing but that tool's arguments. */
function resemblesCall(value: unknown, { tools }: ModelRequest): boolean {
  if (!isRecord(value)) return false;
  return tools.some((tool) => {
    const { name } = tool;
    const fields = Object.entries(value).filter(
      ([key, is]) => !NAME_KEYS.includes(key) || is !== name,
    );
    const isNamed = fields.length < Object.keys(value).length;
    const args = isNamed ? Object.fromEntries(fields) : fields.length === 1 && value[name];
    const keys = isRecord(args) ? Object.keys(args) : [];
    return keys.length > 0 && keys.every((key) => takes(tool, key));
  });
}

const NAMING = /"(?:name|tool|tool_name|action)"\s*:\s*"([^"]+)"/;
const WITH_ARGUMENTS = /"(?:arguments|parameters|args|(?:tool|action)_input)"\s*:/;

/** The reply ends in something that was meant as a call of an offered tool, whole or not. */
function endsInCall(text: string, { tools }: ModelRequest): boolean {
  const isOffered = (match: RegExpExecArray | null): boolean =>
    toolNamed(tools, match?.[1] ?? '') !== undefined;
  const ending = text.trimEnd().replace(/```$/, '').split('```').at(-1)?.trim() ?? '';
  // With a description before its parameters, it is the tool's definition.
  const [head = '', tail] = ending.split(WITH_ARGUMENTS);
  if (tail !== undefined && !head.includes('"description"') && isOffered(NAMING.exec(ending)))
    return ending.startsWith('{') || /[}\]>]$/.test(ending);

  return isOffered(/^\[?([\w-]+)\((?:\{|\w+=|\))[\s\S]*(?<=\))\]?$/.exec(unfenced(text)));
}

/**
 * Gives the call if the text is unmistakably one call of an offered tool, with any words before it.
 * `unclear` is a try at a call that must not run. Ordinary text gives nothing.
 */
export function callInText(
  text: string,
  request: ModelRequest,
): { call: TextCall; words: string } | 'unclear' | undefined {
  if (request.tools.length === 0) return undefined;

  // A reply that is one code block quotes nothing.
  const said = text.split('```').length === 3 ? unfenced(text) : text;
  const value = jsonIn(unfenced(text));
  const marker = value === undefined ? markerIn(said) : undefined;
  const spelled = marker === undefined ? callsIn(value) : markedCalls(said.slice(marker));
  const [call, ...others] = spelled.length > 0 ? spelled : owedCallIn(value, request);

  if (call && others.length === 0 && toolNamed(request.tools, call.name))
    return { call, words: said.slice(0, marker ?? 0).trim() };
  if (call || marker !== undefined) return 'unclear';
  const isTry = value === undefined ? endsInCall(text, request) : resemblesCall(value, request);
  return isTry ? 'unclear' : undefined;
}
