/** Sizes of a chart's text. It is set in a monospaced font, so its width is known without measuring. */
export const TEXT = { state: 13, label: 11, line: 14, header: 30 } as const;

export function widthOf(text: string, size: number): number {
  return Math.ceil(text.length * size * 0.61);
}
