export interface Shape {
  /** Empty for a table that is only appended to. */
  key: string[];
  /** The column that `find` orders and ranges by. */
  order: string;
  json?: string[];
  /** Like `json`, but smaller, and closed to SQLite's JSON functions. */
  packed?: string[];
  flags?: string[];
  /** Columns whose value picks out a few rows that steps ask about again and again. */
  groups?: string[];
  /** Set where a group holds only the rows in which this column is null. */
  closedBy?: string;
}
