/** When two spellings mean the same party, premise or obligation. */

import type { ObligationRow } from './kinds.ts';

/** Without regard to case, spacing or compatibility forms. */
export function keyOf(text: string): string {
  return text
    .normalize('NFKC')
    .toUpperCase()
    .toLowerCase()
    .replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, '');
}

/** Also without punctuation, which running text puts in and around a name. */
export function gistOf(text: string): string {
  return keyOf(text).replace(/[\p{P}\p{S}]/gu, '');
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

type Parties = Pick<ObligationRow, 'kind' | 'owedBy' | 'owedTo'>;

export function fingerprintOf(record: Parties & { statement: string }): string {
  const parties = [record.owedBy, record.owedTo].map(keyOf);
  if (record.kind === 'meeting') parties.sort();
  // Punctuation inside a statement can matter, as in "1.5" and "15".
  return [...parties, keyOf(record.statement).replace(/[.!]+$/, '')].join(' ');
}

export function involves({ owedBy, owedTo }: Parties, party: string): boolean {
  return [owedBy, owedTo].map(keyOf).includes(keyOf(party));
}

/** A meeting is owed by both sides. */
export function isOwedBy(record: Parties, party: string): boolean {
  return record.kind === 'meeting'
    ? involves(record, party)
    : keyOf(record.owedBy) === keyOf(party);
}

export function isOwedTo(record: Parties, party: string): boolean {
  return record.kind === 'meeting'
    ? involves(record, party)
    : keyOf(record.owedTo) === keyOf(party);
}

const NAME_WORDS = 5;
/** Scripts without spaces are taken a character at a time. */
const UNSPACED = '[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}]';
const WORDS = new RegExp(`${UNSPACED}|(?:(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}])+`, 'gu');

/** The gist of every short run of whole words in the text: all that could be a name. */
export function namesIn(text: string): Set<string> {
  const words = (text.match(WORDS) ?? []).map(gistOf);
  const names = new Set<string>();
  for (let first = 0; first < words.length; first++) {
    let name = '';
    for (const word of words.slice(first, first + NAME_WORDS)) {
      name += word;
      names.add(name);
    }
  }
  return names;
}
