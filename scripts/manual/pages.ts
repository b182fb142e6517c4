/** The manual's pages, and the Markdown of their tables. */

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT: string = join(import.meta.dirname, '../..');

export interface Page {
  /** From the root of the checkout. */
  path: string;
  text: string;
}

/** A table's heading, and then its body. */
export type Rows = string[][];

export function readPages(): Page[] {
  const inDocs = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);
  return ['README.md', 'CONTRIBUTING.md', ...inDocs.sort()].map((path) => ({
    path,
    text: readFileSync(join(ROOT, path), 'utf8'),
  }));
}

export function code(text: string): string {
  return `\`${text}\``;
}

export function formatTable([heading = [], ...body]: Rows): string {
  return [heading, heading.map(() => '---'), ...body]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`)
    .join('');
}

export function parseTable(markdown: string): Rows {
  return (markdown.match(/^\|.*\|$/gm) ?? []).toSpliced(1, 1).map((line) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll('\\|', '|')),
  );
}
