/// <reference lib="es2024.string" />

/** A table's columns, and how a field's value becomes what SQLite holds. */

import type { Database } from 'better-sqlite3';
import { pack, unpack } from './packed.ts';
import type { Shape } from './schema/shape.ts';

/** A row as SQLite holds it, in the order of its columns. */
export type Stored = readonly unknown[];

export interface Column {
  name: string;
  index: number;
  kind: 'plain' | 'json' | 'packed' | 'flag';
  type: string;
  isRequired: boolean;
}

interface ColumnInfo {
  name: string;
  type: string;
  notnull: number;
  pk: number;
}

function kindOf({ json, packed, flags }: Shape, name: string): Column['kind'] {
  if (json?.includes(name)) return 'json';
  if (packed?.includes(name)) return 'packed';
  return flags?.includes(name) ? 'flag' : 'plain';
}

export function columnsOf(database: Database, table: string, shape: Shape): Column[] {
  return (database.pragma(`table_info(${table})`) as ColumnInfo[]).map(
    ({ name, type, notnull, pk }, index) => ({
      name,
      index,
      kind: kindOf(shape, name),
      type,
      isRequired: notnull + pk > 0,
    }),
  );
}

export function encode({ kind }: Column, value: unknown): unknown {
  if (value === null || value === undefined) return null;
  if (kind === 'plain') return value;
  if (kind === 'packed') return pack(value);
  return kind === 'flag' ? Number(value) : JSON.stringify(value);
}

export function decode({ kind }: Column, value: unknown): unknown {
  if (kind === 'plain') return value;
  if (kind === 'flag') return value === 1;
  if (value === null) return null;
  return kind === 'packed' ? unpack(value as string) : value && JSON.parse(value as string);
}

/** Stands for JSON that was left unread. JSON itself is always stored as text. */
export const TOO_LONG = 0;

export function upTo(longest: number | undefined, { kind }: Column, value: unknown): unknown {
  const isLong =
    longest && kind === 'json' && typeof value === 'string' && Buffer.byteLength(value) > longest;
  return isLong ? TOO_LONG : value;
}

/** Whether SQLite is sure to take this encoded value, and to give it back unchanged. */
export function fits({ type, isRequired }: Column, value: unknown): boolean {
  if (typeof value === 'string') return type === 'TEXT' && value.isWellFormed();
  if (value === null) return !isRequired;
  return type === 'INTEGER'
    ? Number.isSafeInteger(value)
    : type === 'REAL' && Number.isFinite(value);
}
