/** Text that is safe to put on a terminal. */

/** An escape sequence with its parameters, so that no stray "[31m" is left behind. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
/** Control codes but for tab and newline, and the marks that reorder what a reader sees. */
const CONTROL = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

export function clean(text: string): string {
  return text.replace(SEQUENCE, '').replace(CONTROL, '');
}

/** JSON leaves some control codes as they are. Escaped, they mean the same and do nothing. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    CONTROL,
    (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** As one word of a command that can be pasted into a shell. */
export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Pads each column but the last to its widest cell. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => clean(cell).replace(/\s+/g, ' ')));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
