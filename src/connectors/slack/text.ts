/** Slack's markup, out of and into plain text. */

import type { RichTextBlock, RichTextBlockElement, RichTextElement } from '@slack/web-api';
import { spansOf } from '../platform/markdown.ts';

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const LINK = /(https?:\/\/[^\s<>|]*[^\s<>|.,:;!?'")\]])/;

function shown(target: string, label: string | undefined): string {
  if (/^[@#]/.test(target)) return label ? target[0] + label : target;
  if (target.startsWith('!')) return label || `@${target.slice(1)}`;
  // Slack makes a link of a bare domain or address, and keeps what was typed as its label.
  if (!label || label === target) return target;
  return target.replace(/^\w+:(\/\/)?/, '') === label ? label : `${label} (${target})`;
}

/** What the person typed, with mentions as `@U012AB3CD`. */
export function plainText(markup: string): string {
  return markup
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) =>
      shown(target, label),
    )
    .replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

/** Without its angle brackets no text can be a mention. */
export function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function withLinks(text: string, style?: { bold: true }): RichTextElement[] {
  return text.split(LINK).flatMap((piece, index): RichTextElement[] => {
    if (piece === '') return [];
    return [index % 2 ? { type: 'link', url: piece, style } : { type: 'text', text: piece, style }];
  });
}

/** Slack reads no markup inside the text elements of a rich text block. */
export function richText(text: string, id: string): RichTextBlock {
  const elements: RichTextBlockElement[] = [];
  for (const { text: piece, style } of spansOf(text)) {
    if (style === 'block') {
      elements.push({ type: 'rich_text_preformatted', elements: [{ type: 'text', text: piece }] });
      continue;
    }

    const inline: RichTextElement[] =
      style === 'code'
        ? [{ type: 'text', text: piece, style: { code: true } }]
        : withLinks(piece, style === 'bold' ? { bold: true } : undefined);
    const last = elements.at(-1);
    if (last?.type === 'rich_text_section') last.elements.push(...inline);
    else elements.push({ type: 'rich_text_section', elements: inline });
  }
  return { type: 'rich_text', block_id: id, elements };
}
