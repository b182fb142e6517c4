import type { Screen } from './screen.ts';
import { table } from './text.ts';

/** Its cells, by their headings. */
type Row = Record<string, string | number | null>;

export function showTable(screen: Screen, rows: Row[], none: string): void {
  if (!rows[0]) {
    screen.line(none);
    return;
  }
  const cells = rows.map((row) => Object.values(row).map((cell) => String(cell ?? '')));
  const head = Object.keys(rows[0]).map((name) => name.toUpperCase());
  const [heading = '', ...lines] = table([head, ...cells]);
  screen.line(['dim', heading]);
  for (const line of lines) screen.line(line);
}

/** Shows a list as a table, with a row for each item. */
export function tableOf<Item>(
  none: string,
  rowOf: (item: Item) => Row,
): (screen: Screen, list: { items: Item[] }) => void {
  return (screen, { items }) => showTable(screen, items.map(rowOf), none);
}

export function showRows(screen: Screen, rows: string[][]): void {
  for (const line of table(rows)) screen.line(`  ${line}`);
}

/** Leaves out the facts that have no value. */
export function showFacts(screen: Screen, facts: (string | false | null | undefined)[][]): void {
  showRows(
    screen,
    facts.flatMap(([name, value]) => (value ? [[String(name), value]] : [])),
  );
}
