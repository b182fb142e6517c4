/**
 * JSON in about a quarter of the space, for snapshots and the journal, which are mostly the charts'
 * own words and a few ids. It is JSON with three changes, so plain JSON can be unpacked as well:
 *
 * - Colons are left out, and commas too, except after a number.
 * - A common word or value is a code of one or two characters.
 * - A short string is spelled once. After that `#` and a place stand for it, and `.` joins such a
 *   string to an ending, as an actor's id is made from its parent's.
 *
 * People's text stays as it is. Compression would cost more time, and hide it from a search of the
 * database's file for what should have been erased.
 */

import { WORDS } from './packed-words.ts';

/** Printable ASCII but for the quote, which only ever begins or ends a string. */
const PLACES = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index)).filter(
  (character) => character !== '"',
);
/** Each begins a code of two characters. */
const PAGES = '~|^&@`';
const CODES = [
  ...PLACES.filter((character) => !`[]{},:#.-0123456789tfn${PAGES}`.includes(character)),
  ...[...PAGES].flatMap((page) => PLACES.map((place) => page + place)),
];

const COMMON: readonly unknown[] = [null, false, true, 0, 1, ...WORDS];
const CODE_OF = new Map(COMMON.map((value, index) => [value, CODES[index] as string]));
const VALUE_OF = new Map(COMMON.map((value, index) => [CODES[index] as string, value]));
const NULL = CODE_OF.get(null) as string;

const SHORT_STRING = 100;
const LITERAL = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|true|false|null/y;

/** Where the id that this one is made from ends, if it is such an id. */
const stemEnd = (text: string): number =>
  text[1] === '_' && text.length <= SHORT_STRING ? text.indexOf('.') : -1;

const hasPlace = (text: string, seen: readonly string[]): boolean =>
  text.length <= SHORT_STRING && seen.length < PLACES.length;

function packString(text: string, seen: string[]): string {
  if (text.length > SHORT_STRING) return JSON.stringify(text);
  const code = CODE_OF.get(text);
  if (code) return code;
  const place = seen.indexOf(text);
  if (place >= 0) return `#${PLACES[place]}`;

  const end = stemEnd(text);
  const packed =
    end < 0
      ? JSON.stringify(text)
      : `.${packString(text.slice(0, end), seen)}${JSON.stringify(text.slice(end + 1))}`;
  if (hasPlace(text, seen)) seen.push(text);
  return packed;
}

function packValue(value: unknown, seen: string[]): string {
  if (typeof value === 'string') return packString(value, seen);
  if (typeof value !== 'object' || value === null)
    return CODE_OF.get(value) ?? (Number.isFinite(value) ? `${value},` : NULL);

  if (Array.isArray(value)) {
    let packed = '[';
    for (const item of value) packed += packValue(item, seen);
    return `${packed}]`;
  }
  let packed = '{';
  for (const name in value) {
    const field = (value as Record<string, unknown>)[name];
    if (field !== undefined) packed += packString(name, seen) + packValue(field, seen);
  }
  return `${packed}}`;
}

/** For plain data. As in JSON, a field that is undefined is left out. */
export function pack(value: unknown): string {
  return packValue(value, []);
}

/** A piece of text that is in everything packed, or in JSON, that holds this id. */
export function traceOf(id: string): string {
  const end = stemEnd(id);
  const stem = end < 0 ? id : id.slice(0, end);
  return CODE_OF.has(stem) ? '' : JSON.stringify(stem).slice(0, -1);
}

class Unpacker {
  readonly #text: string;
  readonly #seen: string[] = [];
  #at: number = 0;

  constructor(text: string) {
    this.#text = text;
  }

  #fail(): never {
    throw new SyntaxError(`It is damaged at character ${this.#at}`);
  }

  /** The next character that is not a separator. */
  #peek(): string | undefined {
    let next = this.#text[this.#at];
    while (next === ',' || next === ':') next = this.#text[++this.#at];
    return next;
  }

  #take(character: string): boolean {
    const isNext = this.#peek() === character;
    if (isNext) this.#at++;
    return isNext;
  }

  #quoted(): string {
    const text = this.#text;
    if (text[this.#at] !== '"') this.#fail();
    const start = this.#at;
    let end = start + 1;
    for (; text[end] !== '"'; end += text[end] === '\\' ? 2 : 1)
      if (end >= text.length) this.#fail();
    this.#at = end + 1;
    return JSON.parse(text.slice(start, end + 1));
  }

  #spelled(text: string): string {
    if (hasPlace(text, this.#seen)) this.#seen.push(text);
    return text;
  }

  #string(): string {
    const value = this.#value();
    return typeof value === 'string' ? value : this.#fail();
  }

  #value(): unknown {
    const first = this.#peek() ?? this.#fail();
    if (first === '"') return this.#spelled(this.#quoted());

    const start = this.#at++;
    if (first === '[') {
      const items: unknown[] = [];
      while (!this.#take(']')) items.push(this.#value());
      return items;
    }
    if (first === '{') {
      const fields: [string, unknown][] = [];
      while (!this.#take('}')) fields.push([this.#string(), this.#value()]);
      return Object.fromEntries(fields);
    }
    if (first === '.') return this.#spelled(`${this.#string()}.${this.#quoted()}`);
    if (first === '#')
      return this.#seen[PLACES.indexOf(this.#text[this.#at++] ?? '')] ?? this.#fail();

    const common = VALUE_OF.get(PAGES.includes(first) ? first + this.#text[this.#at++] : first);
    if (common !== undefined) return common;

    LITERAL.lastIndex = start;
    const [literal] = LITERAL.exec(this.#text) ?? this.#fail();
    this.#at = LITERAL.lastIndex;
    return JSON.parse(literal);
  }

  whole(): unknown {
    const value = this.#value();
    return this.#peek() === undefined ? value : this.#fail();
  }
}

/** Throws if the text is damaged. */
export function unpack<T>(text: string): T {
  return new Unpacker(text).whole() as T;
}
