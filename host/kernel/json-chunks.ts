/** The JSON of plain data of any size, a part at a time. */

const CHUNK_CHARACTERS = 256 * 1_024;
/** A value and its lists. An item's size is bounded where it comes in. */
const DEPTH = 2;

function* piecesOf(value: unknown, depth = 0): Generator<string> {
  if (typeof value === 'string' && value.length > CHUNK_CHARACTERS) {
    yield '"';
    // The halves of a parted surrogate pair are written as escapes, which read back as the pair.
    for (let at = 0; at < value.length; at += CHUNK_CHARACTERS)
      yield JSON.stringify(value.slice(at, at + CHUNK_CHARACTERS)).slice(1, -1);
    yield '"';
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
    yield '{';
    for (const [index, [name, field]] of entries.entries()) {
      yield `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
      yield* piecesOf(field, depth + 1);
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
