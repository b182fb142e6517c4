/**
 * What can be told from a prompt alone. Characters act on this, and invariants judge by it, so
 * neither relies on the host's own idea of whose call it is.
 *
 * Every generated text carries a mark such as `red#12`: its conversation, and a serial.
 */

import type { ModelMessage, ModelRequest } from '../../../actors/core/protocols/model.ts';

/** Each generated conversation's people, its owner first. */
export const ROOMS = { red: ['ann'], green: ['bob'], blue: ['cy', 'ann'] };

export type Room = keyof typeof ROOMS;

const MARK = new RegExp(`(?:\\b|\\\\n)(${Object.keys(ROOMS).join('|')})(?=#\\d|-[a-z]+\\d)`, 'g');
/** Follows a number that was not cut short. One that was is not the number that it now looks like. */
export const UNCUT = String.raw`(?![\d…]|(?:\n|\\n)\[…)`;
const SERIAL = new RegExp(`(?:${Object.keys(ROOMS).join('|')})#\\d+${UNCUT}`, 'g');
const LOOK_UPS = ['review_commitments', 'search_history'];
const LOOKED_UP = new RegExp(`(?:${LOOK_UPS.join('|')}) returned`);
const NUDGE = /This is attempt|You have been given|Still pinned|you were waiting for/;

export function roomsIn(text: string): Room[] {
  return [...new Set(Array.from(text.matchAll(MARK), ([, room]) => room as Room))];
}

export function marksIn(text: string): string[] {
  return text.match(SERIAL) ?? [];
}

/**
 * A mark as a character passes it on from a search or into a summary. It does not show whose prompt
 * it stands in, and cut short it is no other mark.
 */
export function echo(mark: string): string {
  return `~${mark.replace('#', '')}~`;
}

/** The text with each echo as the mark that it came from. */
export function unechoed(text: string): string {
  return text.replace(/~([a-z]+)(\d+)~/g, ' $1#$2 ');
}

/** Of a text that the host has cut short, the part before the cut. Any other text as it is. */
export function beforeCut(shown: string): string {
  return shown.replace(/\n\[… \d+ characters left out …\]\n.*/s, '');
}

/** What the host has put between these tags. */
export function fenced(text: string, tag: string): string | undefined {
  if (!text.includes(`<${tag}`)) return undefined;
  const section = new RegExp(`<(${tag}(?:-\\d+)?)(?: note=".*")?>\\n([^]*?)\\n</\\1>`, 'g');
  return [...text.matchAll(section)].at(-1)?.[2];
}

export interface Prompt {
  /** The conversation that it is about, where its marks show one. */
  room: Room | undefined;
  /** All of its messages, apart from what was looked up and what the ledger shows. */
  text: string;
  lookedUp: string;
  /** The keys of the commitments in its register, and of those that this turn attempts. */
  open: string[];
  owned: string[];
  offered: string[];
  /** What began the turn, and whether that was the host's nudge. */
  opening: string;
  isNudged: boolean;
  /** The results of the tools that have been used since. */
  used: Extract<ModelMessage, { role: 'tool' }>[];
  /** For a helper, the mark of its task. */
  helperTask: string | undefined;
  /** For a writer or verifier, the commitment in question. */
  key: string;
}

function textOf(message: ModelMessage): string {
  if (message.role === 'tool') return JSON.stringify(message.result);
  if (message.role === 'user' || message.toolCalls.length === 0) return message.text;
  return `${message.text}\n${JSON.stringify(message.toolCalls)}`;
}

export function helperTaskIn(text: string): string | undefined {
  return /^Subtask (\w+#\d+)/.exec(text.slice(Math.max(0, text.lastIndexOf('Subtask '))))?.[1];
}

/** A line that was cut short stays in one piece. */
function lineByLine(message: ModelMessage): ModelMessage[] {
  return textOf(message)
    .split(/(?<!…\])\n(?!\[…)/)
    .map((text) => ({ role: 'user', text }));
}

function read({ role, messages }: ModelRequest): Prompt {
  const [own, lookedUp]: [string[], string[]] = [[], []];
  // A summariser's brief is a whole history, with an entry on each line.
  const parts = role === 'summariser' ? messages.flatMap(lineByLine) : messages;
  for (const message of parts) {
    const text = textOf(message);
    // A cut in a history may have taken the words that say where the rest came from.
    const isCut = role === 'summariser' && beforeCut(text) !== text;
    const isLookUp =
      message.role === 'tool' ? LOOK_UPS.includes(message.name) : isCut || LOOKED_UP.test(text);
    const ledger = fenced(text, 'obligations');
    if (ledger) lookedUp.push(ledger);
    (isLookUp ? lookedUp : own).push(ledger ? text.replace(ledger, '') : text);
  }

  const notes = messages.flatMap((one) => (one.role === 'user' && one.volatile ? one.text : []));
  const register =
    notes.findLast((note) => /^Your register (now holds|is now empty)/m.test(note)) ?? '';
  const listed = [...register.matchAll(/^(commitment:\S+) is \w+; (this turn|not part)/gm)];

  const said = messages.map((one) => (one.role === 'user' && !one.volatile ? one.text : '<host>'));
  const isPerson = (text: string): boolean => !text.startsWith('<host>');
  const start = said.findLastIndex((text) => isPerson(text) || NUDGE.test(text));
  const [opening = '', brief = ''] = [said[start], said.find(isPerson)];
  const helperTask = role === 'helper' ? helperTaskIn(brief) : undefined;
  const text = own.join('\n');

  return {
    room: roomsIn(helperTask ?? text)[0],
    text,
    lookedUp: lookedUp.join('\n'),
    open: listed.map(([, key = '']) => key),
    owned: listed.filter(([, , part]) => part === 'this turn').map(([, key = '']) => key),
    offered: register.match(/^commitment:\S+(?= is only an offer)/gm) ?? [],
    opening,
    isNudged: !isPerson(opening),
    used: messages.slice(start + 1).filter((message) => message.role === 'tool'),
    helperTask,
    key: /commitment:[\w.-]+/.exec(brief)?.[0] ?? '',
  };
}

const prompts = new WeakMap<ModelRequest, Prompt>();

export function promptOf(request: ModelRequest): Prompt {
  const prompt = prompts.get(request) ?? read(request);
  prompts.set(request, prompt);
  return prompt;
}
