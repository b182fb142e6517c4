/** Cuts long text at the places where a reader minds it least. */

const BREAKS = ['\n\n', '\n', '. ', ' '];
const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });

function cutIn(text: string, limit: number): number {
  for (const mark of BREAKS) {
    const found = text.lastIndexOf(mark, limit - mark.length);
    if (found >= limit / 2) return found + mark.length;
  }
  const between = graphemes.segment(text.slice(0, limit + 2)).containing(limit)?.index;
  if (between) return between;
  return (text.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : limit;
}

/**
 * Parts of at most `limit` UTF-16 units. Joined, they are the text again, less any part that would
 * be blank, which platforms refuse.
 */
export function splitText(text: string, limit: number): string[] {
  if (!(limit >= 2))
    throw new RangeError('limit: must be at least 2, as one character may take 2.');

  const parts: string[] = [];
  for (let rest = text; rest !== ''; ) {
    const cut = rest.length > limit ? cutIn(rest, limit) : rest.length;
    parts.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  return parts.filter((part) => part.trim() !== '');
}
