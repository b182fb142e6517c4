/** Other people's text in GitHub's Markdown, so that it formats, links and notifies nothing. */

import { clip, headline } from '../../../actors/kernel/text.ts';
import { clean } from '../output/text.ts';

/** GitHub finds mentions, references, addresses and emoji even in escaped text, but not in code. */
const LIVE = /@[\w-]|#\d|gh-\d|:\/\/|www\.|:[\w+-]+:|\b[\da-f]{7,40}\b|[`$]/i;
const MARKUP = /[\\*_[\]<>&~|]/g;

/** More backticks than any run of them in the text. */
function ticksFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

export function code(given: string, characters = 600): string {
  const text = headline(clean(given), characters) || '…';
  const ticks = ticksFor(text, 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``;
}

/** One line that reads as a sentence. What its writer put in backticks stays code. */
export function prose(given: string): string {
  const escaped = (text: string): string => text.replace(MARKUP, '\\$&');
  return headline(clean(given), 600).replace(/(?:`[^`]+`|\S)+/g, (word) => {
    const [, before = word, quoted, after = ''] = /^([^`]*)`([^`]+)`([^`]*)$/.exec(word) ?? [];
    if (LIVE.test(before) || LIVE.test(after)) return code(word);
    return escaped(before) + (quoted ? code(quoted) : '') + escaped(after);
  });
}

export function fenced(given: string, characters = 4_000, language = 'text'): string {
  const text = clip(clean(given).trimEnd(), characters);
  const ticks = ticksFor(text, 3);
  return `${ticks}${language}\n${text}\n${ticks}`;
}

export function folded(summary: string, blocks: string[]): string {
  return [`<details><summary>${summary}</summary>`, ...blocks, '</details>'].join('\n\n');
}
