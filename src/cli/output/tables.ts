import type { Screen } from './screen.ts';
import { table } from './text.ts';

/** Each row gives its cells by their headings. */
export function showTable(
  screen: Screen,
  rows: Record<string, string | number | null>[],
  none: string,
): void {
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
