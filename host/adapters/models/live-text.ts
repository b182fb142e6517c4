/** What a watching person is shown of a reply while it is written: neither reasoning nor calls. */

import { CALL_MARKERS } from './text-calls.ts';
import { afterThinking, THINKING_OPENERS } from './thinking.ts';

/** A reply that begins like this may turn out to be a call, and is held until it is whole. */
const JSON_OPENERS = ['{', '[{', '[\n', '```json', '```xml', '```\n{', '```\n<'];
const LONGEST_MARKER = Math.max(...CALL_MARKERS.map((marker) => marker.length));

export class LiveText {
  readonly #onText: (text: string) => void;
  #shown = '';
  #held: string;

  constructor(onText: (text: string) => void, beginsInThought = false) {
    this.#onText = onText;
    this.#held = beginsInThought ? '<think>' : '';
  }

  add(piece: string): void {
    this.#held += piece;
    const pending = this.#shown ? this.#held : afterThinking(this.#held);
    if (!this.#shown) {
      const start = pending.trimStart();
      const mayOpen = (opener: string): boolean =>
        opener.startsWith(start) || start.startsWith(opener);
      if ([...JSON_OPENERS, ...THINKING_OPENERS].some(mayOpen)) return;
    }

    const end = safeLength(pending);
    if (end === 0) return;
    this.#held = pending.slice(end);
    this.#show(pending.slice(0, end));
  }

  /** Shows whatever the reply's final text has beyond what was shown. */
  end(text: string): void {
    if (text.startsWith(this.#shown)) this.#show(text.slice(this.#shown.length));
  }

  #show(piece: string): void {
    this.#shown += piece;
    if (piece) this.#onText(piece);
  }
}

/** Up to the first marker of a call, or to what may be the start of one. */
function safeLength(text: string): number {
  for (const { index } of text.matchAll(/[<[]/g)) {
    const rest = text.slice(index, index + LONGEST_MARKER);
    if (CALL_MARKERS.some((marker) => rest.startsWith(marker) || marker.startsWith(rest)))
      return index;
  }
  return text.length;
}
