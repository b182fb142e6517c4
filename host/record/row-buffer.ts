/**
 * The rows of one table that are in memory: those that the open transaction has changed, and those
 * lately read or written. It answers a filter only where it is sure to hold every row that fits.
 */

import type { Column, Stored } from './columns.ts';
import type { NewIds } from './new-ids.ts';
import type { Terms } from './table-sql.ts';

export interface Slot {
  /** `null` where there is no row with this key. */
  row: Stored | null;
  /** What SQLite has, if that is known. */
  written: Stored | null | undefined;
  /** The last row that it held, which gives the key to write by. */
  named: Stored | null;
  /** What that row counts for in the buffer's weight. */
  weight: number;
}

/** The slots of all rows that share a column's value, or `null` where they are too many to scan. */
interface Grouping {
  column: Column;
  groups: Map<unknown, Slot[] | null>;
}

export interface Layout {
  key: Column[];
  groups: Column[];
  closedBy: Column | undefined;
}

const NONE: readonly Slot[] = [];

const GROUP_ROWS = 64;
/** Roughly in bytes. Past this, it starts afresh as soon as all its changes are written. */
const MOST_WEIGHT = 2_000_000;
const ROW_WEIGHT = 256;

function weightOf(row: Stored | null): number {
  let weight = ROW_WEIGHT;
  if (row)
    for (const value of row) {
      if (typeof value === 'string' || value instanceof Uint8Array) weight += value.length;
    }
  return weight;
}

function matches(row: Stored, { columns, values }: Terms): boolean {
  // A filter begins with what its candidates share.
  for (let at = columns.length - 1; at >= 0; at--)
    if (row[(columns[at] as Column).index] !== values[at]) return false;
  return true;
}

const valueIn = ({ columns, values }: Terms, column: Column): unknown => {
  const index = columns.indexOf(column);
  return index < 0 ? undefined : values[index];
};

/** The length keeps keys apart whose parts would run together alike. */
const joined = (id: unknown, part: unknown): unknown =>
  id === undefined ? part : `${String(id).length} ${id}${part}`;

export class RowBuffer {
  readonly #key: Column[];
  readonly #startOfKey: Column;
  readonly #restOfKey: Column[];
  readonly #closedBy: Column | undefined;
  readonly #groupings: Grouping[];
  readonly #newIds: NewIds;
  /** By the rest of the key and then its start, which spares joining the two at every look-up. */
  readonly #slots: Map<unknown, Map<unknown, Slot>> = new Map();
  #changed: Slot[] = [];
  #weight: number = 0;
  /** Every row that names a later id has passed through here, and is still here. */
  #idsAtStart: number = 0;

  constructor({ key, groups, closedBy }: Layout, newIds: NewIds) {
    this.#key = key;
    this.#startOfKey = key[0] as Column;
    this.#restOfKey = key.slice(1);
    this.#closedBy = closedBy;
    this.#groupings = groups.map((column) => ({ column, groups: new Map() }));
    this.#newIds = newIds;
  }

  #isNew(value: unknown): boolean {
    return typeof value === 'string' && this.#newIds.isAfter(this.#idsAtStart, value);
  }

  hasKey(where: Terms): boolean {
    for (const column of this.#key) if (valueIn(where, column) === undefined) return false;
    return this.#key.length > 0;
  }

  #slotFor(key: Terms): Slot | undefined {
    let rest: unknown;
    for (const column of this.#restOfKey) rest = joined(rest, valueIn(key, column));
    return this.#slots.get(rest)?.get(valueIn(key, this.#startOfKey));
  }

  /** The slots of the rows whose keys end as this one's does. */
  #shelfOf(row: Stored): Map<unknown, Slot> {
    let rest: unknown;
    for (const { index } of this.#restOfKey) rest = joined(rest, row[index]);
    let shelf = this.#slots.get(rest);
    if (!shelf) {
      shelf = new Map();
      this.#slots.set(rest, shelf);
    }
    return shelf;
  }

  #candidates(where: Terms): readonly Slot[] | undefined {
    if (!this.#closedBy || valueIn(where, this.#closedBy) === null) {
      for (const { column, groups } of this.#groupings) {
        const value = valueIn(where, column);
        if (value === undefined) continue;
        const group = groups.get(value);
        if (group) return group;
        if (group === undefined && this.#isNew(value)) return NONE;
      }
    }

    if (!this.hasKey(where)) return undefined;
    const slot = this.#slotFor(where);
    if (slot) return [slot];
    return this.#isNew(valueIn(where, this.#startOfKey)) ? NONE : undefined;
  }

  /** The slots of the rows that fit, or nothing if SQLite may have others. */
  select(where: Terms): readonly Slot[] | undefined {
    const candidates = this.#candidates(where);
    if (!candidates?.length) return candidates;
    let found: Slot[] | undefined;
    for (const slot of candidates) {
      if (slot.row === null || !matches(slot.row, where)) continue;
      if (found) found.push(slot);
      else found = [slot];
    }
    return found ?? NONE;
  }

  /** `keyed` is the row, or has only its key. */
  #keep(keyed: Stored, row: Stored | null): Slot {
    const [shelf, start] = [this.#shelfOf(keyed), keyed[this.#startOfKey.index]];
    let slot = shelf.get(start);
    if (!slot) {
      slot = { row, written: row, named: row, weight: weightOf(keyed) };
      shelf.set(start, slot);
      this.#weight += slot.weight;
    }
    return slot;
  }

  /** Takes what SQLite gave for a key that has no slot. */
  keepRow(key: Terms, row: Stored | undefined): void {
    const keyed: unknown[] = [];
    for (const column of this.#key) keyed[column.index] = valueIn(key, column);
    this.#keep(row ?? keyed, row ?? null);
  }

  /** Takes all that SQLite has for a filter, and keeps it if that is a whole group. */
  keepGroup(where: Terms, rows: readonly Stored[]): void {
    if (rows.length > GROUP_ROWS || where.columns.length !== (this.#closedBy ? 2 : 1)) return;
    if (this.#closedBy && valueIn(where, this.#closedBy) !== null) return;

    for (const { column, groups } of this.#groupings) {
      const value = valueIn(where, column);
      if (typeof value !== 'string') continue;
      const slots = rows.map((row) => this.#keep(row, row));
      groups.set(value, slots);
      this.#weight += ROW_WEIGHT + value.length;
    }
  }

  put(row: Stored): void {
    const [shelf, start] = [this.#shelfOf(row), row[this.#startOfKey.index]];
    let slot = shelf.get(start);
    if (!slot) {
      const isNew = this.#isNew(start);
      slot = { row: null, written: isNew ? null : undefined, named: row, weight: 0 };
      shelf.set(start, slot);
      if (!isNew) this.#changed.push(slot);
    }
    this.change(slot, row);
  }

  change(slot: Slot, row: Stored | null): void {
    if (slot.row === slot.written) this.#changed.push(slot);
    const before = this.#ifOpen(slot.row);
    const after = this.#ifOpen(row);
    for (const grouping of this.#groupings) {
      const { index } = grouping.column;
      this.#move(grouping, slot, before?.[index] ?? null, after?.[index] ?? null);
    }
    slot.row = row;
    if (!row) return;

    const weight = weightOf(row);
    this.#weight += weight - slot.weight;
    slot.weight = weight;
    slot.named = row;
  }

  #ifOpen(row: Stored | null): Stored | null {
    return this.#closedBy && row?.[this.#closedBy.index] !== null ? null : row;
  }

  #move({ groups }: Grouping, slot: Slot, from: unknown, to: unknown): void {
    if (from === to) return;
    const left = from === null ? undefined : groups.get(from);
    left?.splice(left.indexOf(slot), 1);
    if (to === null) return;

    const group = groups.get(to);
    if (group === undefined && this.#isNew(to)) groups.set(to, [slot]);
    else if (group && group.push(slot) > GROUP_ROWS) groups.set(to, null);
  }

  /** Hands each changed row to `write`, in the order that they were first changed. */
  flush(write: (slot: Slot) => void): void {
    if (this.#changed.length === 0) return;
    for (const slot of this.#changed) {
      if (slot.row === slot.written) continue;
      write(slot);
      slot.written = slot.row;
    }
    this.#changed = [];
  }

  trim(): void {
    if (this.#weight > MOST_WEIGHT && this.#changed.length === 0) this.clear();
  }

  clear(): void {
    this.#slots.clear();
    for (const { groups } of this.#groupings) groups.clear();
    this.#changed = [];
    this.#weight = 0;
    this.#idsAtStart = this.#newIds.count;
  }
}
