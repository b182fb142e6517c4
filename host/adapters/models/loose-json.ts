/** For JSON whose shape nobody has promised. */

export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Gives `undefined` for text that is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function recordsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

/** The inside of a Markdown code block, if that is all there is to the text. */
export function unfenced(text: string): string {
  const trimmed = text.trim();
  return /^```\w*([\s\S]*)```$/.exec(trimmed)?.[1]?.trim() ?? trimmed;
}
