/** The JSON of plain data of any size, a part at a time. */

const CHUNK_CHARACTERS = 256 * 1_024;
/** A value and its lists. An item's size is bounded where it comes in. */
const DEPTH = 2;

const longTexts = new WeakMap<object, { name: string; parts: string[] }>();

/**
 * Adds a field whose text is the sum of `parts`. The first look at such a sum copies it all at once,
 * so its JSON is written from the parts.
 */
export function withLongText<T extends object, Name extends string>(
  fields: T,
  name: Name,
  parts: string[],
): T & Record<Name, string> {
  const value = { ...fields, [name]: parts.reduce((sum, part) => sum + part, '') };
  longTexts.set(value, { name, parts });
  return value as T & Record<Name, string>;
}

function* piecesOfText(parts: string[]): Generator<string> {
  yield '"';
  // The halves of a parted surrogate pair are written as escapes, which read back as the pair.
  for (const part of parts) {
    for (let at = 0; at < part.length; at += CHUNK_CHARACTERS)
      yield JSON.stringify(part.slice(at, at + CHUNK_CHARACTERS)).slice(1, -1);
  }
  yield '"';
}

function* piecesOf(value: unknown, depth = 0): Generator<string> {
  if (typeof value === 'string' && value.length > CHUNK_CHARACTERS) {
    yield* piecesOfText([value]);
  } else if (typeof value !== 'object' || value === null || depth === DEPTH) {
    yield JSON.stringify(value) ?? 'null';
  } else if (Array.isArray(value)) {
    yield '[';
    for (const [index, item] of value.entries()) {
      if (index > 0) yield ',';
      yield* piecesOf(item, depth + 1);
    }
    yield ']';
  } else {
    const entries = Object.entries(value).filter(([, field]) => field !== undefined);
    const long = longTexts.get(value);
    yield '{';
    for (const [index, [name, field]] of entries.entries()) {
      yield `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
      yield* long?.name === name ? piecesOfText(long.parts) : piecesOf(field, depth + 1);
    }
    yield '}';
  }
}

export function* jsonChunks(value: unknown): Generator<string, void> {
  let chunk = '';
  for (const piece of piecesOf(value)) {
    if (chunk.length >= CHUNK_CHARACTERS) {
      yield chunk;
      chunk = '';
    }
    chunk += piece;
  }
  yield chunk;
}
