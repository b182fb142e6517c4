/** A quoted passage counts only if the note has it. What is kept is the note's own words. */

import { headline } from '../../../kernel/text.ts';
import { LEDGER } from '../obligation/limits.ts';
import { oneLine } from '../obligation/names.ts';

/** What a faithful quote may still change: case, line breaks, emphasis, and the shape of quotes and dashes. */
function plain(character: string): string {
  if (/[\s*_`>\p{Default_Ignorable_Code_Point}]/u.test(character)) return '';
  if (/['"‘’“”„«»]/.test(character)) return "'";
  return /\p{Pd}/u.test(character) ? '-' : character.normalize('NFKD').toLowerCase();
}

export function passageFinder(text: string): (quoted: string | undefined) => string | null {
  let searched = '';
  /** For each unit of `searched`, where its character lies in the text. */
  const spans: [start: number, end: number][] = [];
  let offset = 0;
  for (const character of text) {
    const form = plain(character);
    searched += form;
    for (let unit = 0; unit < form.length; unit++) spans.push([offset, offset + character.length]);
    offset += character.length;
  }

  return (quoted = '') => {
    const wanted = [...quoted].map(plain).join('');
    const index = wanted === '' ? -1 : searched.indexOf(wanted);
    if (index < 0) return null;
    const found = text.slice(spans[index]?.[0], spans[index + wanted.length - 1]?.[1]);
    return headline(oneLine(found), LEDGER.passageCharacters);
  };
}
