import { types } from 'node:util';

const NUMBERS_AT_ONCE = 4_096;

/** Each byte takes two characters at least. A Buffer would make a list of them all. */
function withFewBytes(value: unknown, room: number): unknown {
  return value instanceof Uint8Array ? value.subarray(0, room / 2 + 1) : value;
}

/** What JSON is written for in a value's place. Nothing, if it has none. */
function plain(given: unknown, name: string | number): unknown {
  const toJSON = (given as { toJSON?: unknown } | null | undefined)?.toJSON;
  const value = typeof toJSON === 'function' ? toJSON.call(given, String(name)) : given;
  if (typeof value === 'function' || typeof value === 'symbol') return undefined;
  const unboxed =
    typeof value === 'object' && types.isBoxedPrimitive(value) ? value.valueOf() : value;
  return typeof unboxed === 'bigint' ? String(unboxed) : unboxed;
}

/**
 * The JSON of a value, if it has no more than `most` characters. If it has more, so does the result,
 * which begins as the whole would. The cost follows `most`, and not the size of the value.
 */
export function jsonUpTo(value: unknown, most: number): string {
  const ancestors = new Set<object>();
  let text = '';
  const room = (): number => Math.max(0, most + 1 - text.length);

  function writeItems(items: unknown[]): void {
    for (let at = 0; at < items.length && room() > 0; ) {
      if (at > 0) text += ',';
      // Bytes come as a list of numbers, which are written many times faster together.
      let end = at;
      while (typeof items[end] === 'number' && end - at < NUMBERS_AT_ONCE) end++;
      if (end > at) text += JSON.stringify(items.slice(at, end)).slice(1, -1);
      else write(plain(withFewBytes(items[at], room()), at) ?? null);
      at = Math.max(end, at + 1);
    }
  }

  function writeFields(fields: Record<string, unknown>): void {
    let comma = '';
    for (const name of Object.keys(fields)) {
      if (room() === 0) return;
      const field = plain(withFewBytes(fields[name], room()), name);
      if (field === undefined) continue;
      text += `${comma}${JSON.stringify(name.slice(0, room() + 1))}:`;
      comma = ',';
      write(field);
    }
  }

  function write(part: unknown): void {
    if (typeof part !== 'object' || part === null) {
      text += JSON.stringify(typeof part === 'string' ? part.slice(0, room() + 1) : part);
      return;
    }
    if (ancestors.has(part)) throw new TypeError('Converting circular structure to JSON');
    ancestors.add(part);
    text += Array.isArray(part) ? '[' : '{';
    if (Array.isArray(part)) writeItems(part);
    else writeFields(part as Record<string, unknown>);
    text += Array.isArray(part) ? ']' : '}';
    ancestors.delete(part);
  }

  write(plain(withFewBytes(value, room()), '') ?? null);
  return text;
}
