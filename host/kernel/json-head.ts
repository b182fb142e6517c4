/**
 * The JSON of a value, if it has no more than `most` characters. If it has more, so does the result,
 * which begins as the whole would. The cost follows `most`, and not the size of the value.
 */
export function jsonUpTo(value: unknown, most: number): string {
  /** Counted down by no more than has been written. */
  let room = most + 1;

  // Bytes are cut ahead of their turn, since a Buffer makes a list of them all before it is seen here.
  const isLong = (field: unknown): field is Uint8Array =>
    field instanceof Uint8Array && field.length > room / 2 + 1;
  const cut = (field: unknown): unknown =>
    isLong(field) ? field.subarray(0, room / 2 + 1) : field;

  function within(this: unknown, name: string, field: unknown): unknown {
    if (room <= 0) return undefined;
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
      const items = field.length > most / 2 + 1 ? field.slice(0, most / 2 + 1) : field;
      return items.some(isLong) ? items.map(cut) : items;
    }
    if (ArrayBuffer.isView(field) || !Object.values(field).some(isLong)) return field;
    return Object.fromEntries(Object.entries(field).map(([key, one]) => [key, cut(one)]));
  }

  return JSON.stringify(cut(value), within) ?? 'null';
}
