import { Recent } from '../kernel/recent.ts';

const GENERATION_SIZE = 1_024;

/**
 * Ids that the host has lately made. No older row can name one, or an id that is derived from one
 * by a dot or a slash, so there is no need to ask SQLite whether one does.
 */
export class NewIds {
  readonly #serials: Recent<number> = new Recent(GENERATION_SIZE);
  /** A step asks about one id many times in a row. */
  #lastAsked: string | undefined;
  #lastSerial: number = 0;
  count: number = 0;

  add(id: string): void {
    this.#serials.set(id, ++this.count);
    this.#lastAsked = undefined;
  }

  /** Whether the id, or the one that it is derived from, came after the first `count`. */
  isAfter(count: number, id: string): boolean {
    if (id !== this.#lastAsked) {
      let end = id.indexOf('.');
      if (end < 0) end = id.indexOf('/');
      this.#lastAsked = id;
      this.#lastSerial = this.#serials.get(end < 0 ? id : id.slice(0, end)) ?? 0;
    }
    return this.#lastSerial > count;
  }
}
