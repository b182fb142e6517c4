/** Text as a search sees it. The index is made with these, so a change here needs it built again. */

/** Accents, and the vowel signs that Hebrew and Arabic usually leave out. */
const ORNAMENTS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u0652]|[\ufe00-\ufe0f]/g;

/** A character of these may be a word by itself. Korean has spaces, but joins particles to its words. */
const DENSE = String.raw`\p{sc=Han}\p{sc=Hangul}`;
const UNSPACED = String.raw`${DENSE}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}`;

const RUN = /[\p{L}\p{N}\p{M}]+/gu;
const PART = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, 'gu');
const IS_DENSE = new RegExp(`[${DENSE}]`, 'u');
const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, 'u');

/** Without differences of case, accent or width. */
export function folded(text: string): string {
  const bare = text.normalize('NFKD').replace(ORNAMENTS, '').normalize('NFC');
  return bare.toLowerCase().replaceAll('ß', 'ss').replaceAll('ς', 'σ');
}

/** Where no space shows a word's end, each pair of neighbouring characters stands for a word. */
function pairsIn(run: string): string[] {
  const characters = [...run];
  if (characters.length === 1) return characters;
  const pairs = characters.slice(1).map((second, index) => characters[index] + second);
  return [...pairs, ...characters.filter((character) => IS_DENSE.test(character))];
}

/** Each once. They hold only letters, digits and marks. */
export function wordsOf(text: string): string[] {
  const bare = folded(text);
  const runs = [...new Set(bare.match(RUN))];
  if (!HAS_UNSPACED.test(bare)) return runs;

  const parts = runs.flatMap((run) => [...run.matchAll(PART)]);
  return [...new Set(parts.flatMap(([part, unspaced]) => (unspaced ? pairsIn(part) : part)))];
}
