/**
 * The JSON of a value, if it has no more than `most` characters. If it has more, so does the result,
 * which begins as the whole would. The cost follows `most`, and not the size of the value.
 */
export function jsonUpTo(value: unknown, most: number): string {
  // Each item of a list costs a call even once there is no room, so long lists are first cut short.
  for (let items = Math.ceil(most / 32) + 1; ; items *= 4) {
    const text = attempt(value, most, items);
    if (text !== undefined) return text;
  }
}

const CUT = Symbol();

/** Nothing, if a list that was cut to so many `items` turns out to have had room for more. */
function attempt(value: unknown, most: number, items: number): string | undefined {
  let isTooShort = false;
  /** Counted down by no more than has been written. */
  let room = most + 1;

  // Bytes are cut ahead of their turn, since a Buffer makes a list of them all before it is seen here.
  const isLong = (field: unknown): field is Uint8Array =>
    field instanceof Uint8Array && field.length > room / 2 + 1;
  const cut = (field: unknown): unknown =>
    isLong(field) ? field.subarray(0, room / 2 + 1) : field;

  function within(this: unknown, name: string, field: unknown): unknown {
    if (room <= 0) return undefined;
    isTooShort ||= field === CUT;
    if (field === undefined || typeof field === 'function' || typeof field === 'symbol')
      return field;
    const isInList = Array.isArray(this);
    room -= isInList || name === '' ? 1 : name.length + 4;

    if (typeof field === 'string' || typeof field === 'bigint') {
      const text = String(field).slice(0, Math.max(room, 0) + 1);
      room -= text.length;
      return text;
    }
    if (typeof field !== 'object' || field === null) {
      if (isInList) room--;
      return field;
    }
    if (Array.isArray(field)) {
      const kept = field.length > items ? [...field.slice(0, items), CUT] : field;
      return kept.some(isLong) ? kept.map(cut) : kept;
    }
    if (ArrayBuffer.isView(field) || !Object.values(field).some(isLong)) return field;
    return Object.fromEntries(Object.entries(field).map(([key, one]) => [key, cut(one)]));
  }

  const text = JSON.stringify(cut(value), within) ?? 'null';
  return isTooShort ? undefined : text;
}
