/** Answers with JSON of any size, without keeping the event loop while it is written. */

import { pacer } from '../../host/kernel/slices.ts';

const CHUNK_CHARACTERS = 256 * 1_024;
/** An answer and its lists. An item's size is bounded where it comes in. */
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
  } else {
    const isList = Array.isArray(value);
    const entries = Object.entries(value).filter(([, field]) => isList || field !== undefined);
    yield isList ? '[' : '{';
    for (const [index, [name, field]] of entries.entries()) {
      yield `${index > 0 ? ',' : ''}${isList ? '' : `${JSON.stringify(name)}:`}`;
      yield* piecesOf(field, depth + 1);
    }
    yield isList ? ']' : '}';
  }
}

export function jsonBody(value: unknown): string | ReadableStream<Uint8Array> {
  const pieces = piecesOf(value);
  let isWhole = false;
  function nextChunk(): string {
    let chunk = '';
    while (!isWhole && chunk.length < CHUNK_CHARACTERS) {
      const next = pieces.next();
      if (next.done) isWhole = true;
      else chunk += next.value;
    }
    return chunk;
  }

  const first = nextChunk();
  if (isWhole) return first;
  const pace = pacer();
  return new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(first)),
    async pull(controller) {
      await pace();
      controller.enqueue(Buffer.from(nextChunk()));
      if (isWhole) controller.close();
    },
  });
}
