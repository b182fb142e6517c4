/**
 * The little Markdown that chat shows as formatting: bold, code and code blocks. It is sent as
 * structure beside the text, never as a platform's markup, so all else arrives as it was written.
 */

import { splitText } from './split.ts';

export interface Span {
  text: string;
  style: 'plain' | 'bold' | 'code' | 'block';
}

const OPENING = '```\n';
/** A block that is never closed runs to the end of the text. */
const BLOCK = /(?<![^\n])```[\w+#.-]*[ \t]*\r?\n(.*?)(?:((?<=\n)```[ \t]*(?=\r?\n|$))|$)/gs;
/** Bold must stand clear of words and paths, so that `2**3**4` and globs stay as they are. */
const INLINE =
  /(?<!`)`([^`\n]+)`(?!`)|(?<![^\s(])\*\*([^\s*`/](?:[^*`\n]*[^\s*`/])?)\*\*(?![^\s.,:;!?)])/g;

function spansBy(
  text: string,
  pattern: RegExp,
  matched: (match: RegExpExecArray) => Span,
  between: (text: string) => Span[],
): Span[] {
  const spans: Span[] = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    spans.push(...between(text.slice(end, match.index)), matched(match));
    end = match.index + match[0].length;
  }
  return [...spans, ...between(text.slice(end))].filter((span) => span.text !== '');
}

function inlineSpans(text: string): Span[] {
  return spansBy(
    text,
    INLINE,
    ([, code, bold = '']) => (code ? { text: code, style: 'code' } : { text: bold, style: 'bold' }),
    (plain) => [{ text: plain, style: 'plain' }],
  );
}

export function spansOf(text: string): Span[] {
  const spans = spansBy(
    text,
    BLOCK,
    ([, code = '']) => ({ text: code.replace(/\r?\n$/, ''), style: 'block' }),
    inlineSpans,
  );
  return spans.some((span) => span.text.trim() !== '') ? spans : [{ text, style: 'plain' }];
}

/** As `splitText`, and a code block that is cut opens again in the next part. */
export function splitMarkdown(text: string, limit: number): string[] {
  let isInBlock = false;
  return splitText(text, limit - OPENING.length).map((cut) => {
    const part = isInBlock ? OPENING + cut : cut;
    isInBlock = [...part.matchAll(BLOCK)].some(([, , closing]) => closing === undefined);
    return part;
  });
}
