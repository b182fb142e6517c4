import { Recent } from '../kernel/recent.ts';

const GENERATION_SIZE = 1_024;

/**
 * Ids that the host has lately made. No older row can name one, or an id that is derived from one
 * by a dot or a slash, so there is no need to ask SQLite whether one does.
 */
export class NewIds {
  readonly #serials: Recent<number> = new Recent(GENERATION_SIZE);
  count: number = 0;

  add(id: string): void {
    this.#serials.set(id, ++this.count);
  }

  /** Whether the id, or the one that it is derived from, came after the first `count`. */
  isAfter(count: number, id: string): boolean {
    let end = id.indexOf('.');
    if (end < 0) end = id.indexOf('/');
    return (this.#serials.get(end < 0 ? id : id.slice(0, end)) ?? 0) > count;
  }
}
