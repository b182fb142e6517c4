/** The dashboard bundles this file. */

const QUOTED = /("(?:[^"\\\n]|\\.)*"|“[^“”\n]*”|`[^`\n]*`)/;

/** Replaces what is not in quotes. What is may be somebody's words, or the arguments of a call. */
export function outsideQuotes(
  text: string,
  pattern: RegExp,
  replacement: (found: string) => string,
): string {
  return text
    .split(QUOTED)
    .map((part, index) => (index % 2 === 1 ? part : part.replace(pattern, replacement)))
    .join('');
}
