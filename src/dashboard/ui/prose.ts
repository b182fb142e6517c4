/** The host's sentences and names, as this reader should see them. */

import { outsideQuotes, splitAnswer } from '../../../actors/kernel/quotes.ts';
import { dateTime, day, inSentence } from './format.ts';
import { labelOf } from './labels.ts';

/** By the first letter of an id. The host gives a title wherever it can, and this stands for the rest. */
const NOUNS: Record<string, string> = {
  c: 'a commitment',
  d: 'a message',
  h: 'a helper',
  n: 'a note',
  o: 'an obligation',
  v: 'a conversation',
};

const isTime = (text: string): boolean => !Number.isNaN(Date.parse(text));

const REWORDINGS: [RegExp, (found: string) => string][] = [
  [
    /(?<![\w/=-])\d{4}-\d\d-\d\dT\d\d:\d\d(?::[\d.]*\d)?(?:Z|[+-]\d\d:\d\d)/g,
    (at) => (isTime(at) ? dateTime(at) : at),
  ],
  [/(?<![^\s(])\d{4}-\d\d-\d\d(?![\w/-]|\.\w)/g, (date) => (isTime(date) ? day(date) : date)],
  // An id in brackets follows a title.
  [/ \([a-z]_[a-z0-9]{16}(?:\.\w+)*\)/g, () => ''],
  [
    /\b[a-z]_[a-z0-9]{16}(?:\.\w+)*\b/g,
    (id) => (id.includes('.') ? 'a step of the agent' : (NOUNS[id.charAt(0)] ?? 'some work')),
  ],
  [/\bcommitment:[\w.-]*[\w-]/g, (key) => `“${key.slice(key.indexOf(':') + 1)}”`],
  [
    /(?<![\w./-])[a-z]+(?:_[a-z]+)+\b(?!\.\w)/g,
    (code) => (labelOf(code) ? inSentence(code) : code),
  ],
];

/** For what the host has worded, and never for a person's own words. What it quotes stays exact. */
export function prose(text: string): string {
  const [hosts, answer] = splitAnswer(text);
  return REWORDINGS.reduce((sofar, [what, how]) => outsideQuotes(sofar, what, how), hosts) + answer;
}

/** A request is a person's own words, but for the line that the ledger adds to work that it opens. */
export function requestText(text: string): string {
  return text.replace(/^This is owed to .*$/gm, prose);
}

/** Somebody in a sentence about one agent's work. */
export function personOf(name: string, agent: string): string {
  if (name === agent) return 'the agent';
  return name === 'operator' || name === 'host' ? `the ${name}` : name;
}

/** A conversation. The dashboard and the ledger name their own after the people in them. */
export function placeOf(name: string): string {
  const [, kind, people = ''] = /^(dashboard|ledger):(.+)$/s.exec(name) ?? [];
  if (!kind) return name;
  return `${kind === 'ledger' ? 'Ledger' : 'Dashboard chat'} of ${people.replaceAll(',', ', ')}`;
}
