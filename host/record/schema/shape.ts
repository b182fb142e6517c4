export interface Shape {
  /** Empty for a table that is only appended to. */
  key: string[];
  /** The column that `find` orders and ranges by. */
  order: string;
  /** Set where the rows have no `agent` column, and belong to an agent only through their key. */
  keyedOnly?: true;
  json?: string[];
  flags?: string[];
  /** Set where steps read the same rows again and again by a key that the host made. */
  cached?: true;
  /** For rows that are only ever put after the last with this column's value, which is then cached. */
  appendedBy?: string;
}
