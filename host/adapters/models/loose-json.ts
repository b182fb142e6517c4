/** For JSON whose shape nobody has promised. */

import { isRecord } from '../../../actors/kernel/json.ts';

export type Fields = Record<string, unknown>;

export function recordsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

/** The inside of a Markdown code block, if that is all there is to the text. */
export function unfenced(text: string): string {
  const trimmed = text.trim();
  return /^```\w*([\s\S]*)```$/.exec(trimmed)?.[1]?.trim() ?? trimmed;
}
