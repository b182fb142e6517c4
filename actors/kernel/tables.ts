/**
 * Anyone may read a table, and one module may write it. That module makes a symbol, keeps it to
 * itself, and enters the table under it:
 *
 *     const OWNER = Symbol();
 *     declare module '../kernel/tables.ts' {
 *       interface Tables { pins: Table<PinRow, typeof OWNER> }
 *     }
 *     tx.table('pins', OWNER).put(row);
 *
 * No other module can name that symbol or enter the table again, so its writes do not compile.
 */

// biome-ignore lint/suspicious/noEmptyInterface: each owner adds its entry
export interface Tables {}

export interface Table<Row extends { agent: string }, Owner extends symbol> {
  row: Row;
  owner: Owner;
}

export type Rows = { [N in keyof Tables]: Tables[N]['row'] };

/** A window on a table's rows in their natural order. Both bounds are exclusive. */
export interface Range {
  after?: number | string;
  before?: number | string;
  limit?: number;
  newestFirst?: boolean;
  /** Reads no other fields. `fieldsOf` says so in the type. */
  only?: readonly string[];
  /** Leaves out, unread, each field that is stored as JSON of more bytes than this. */
  longest?: number;
}

/** Reads by equality on the given fields. Each filter in use has an index. */
export interface Reads<T = Rows> {
  get<N extends keyof T>(table: N, where: Partial<T[N]>): T[N] | undefined;
  find<N extends keyof T>(table: N, where: Partial<T[N]>, range?: Range): T[N][];
  count<N extends keyof T>(table: N, where: Partial<T[N]>): number;
}

/** Some fields of the rows that fit, for rows that are many or long. */
export function fieldsOf<N extends keyof Rows, Field extends keyof Rows[N] & string>(
  reads: Reads,
  table: N,
  where: Partial<Rows[N]>,
  only: readonly Field[],
  range: Range = {},
): Pick<Rows[N], Field>[] {
  return reads.find(table, where, { only, ...range });
}

/** A row as its owner gives it. The handle fills in the agent. */
export type Own<Row> = Omit<Row, 'agent'>;

/** Writes one table for one agent, and reaches no other agent's rows. */
export interface TableHandle<Row> {
  /** Adds the row, or replaces the one with its key. */
  put(row: Own<Row>): void;
  patch(where: Partial<Own<Row>>, fields: Partial<Own<Row>>): void;
  remove(where: Partial<Own<Row>>): void;
}

/** For a row that the host itself wrote earlier. Its absence is a broken invariant. */
export function must<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null) throw new Error(`${what} is missing from the store`);
  return value;
}
