/** What was used lately, in two generations. An entry that goes unused for a whole one is dropped. */
export class Recent<T> {
  readonly #generationSize: number;
  #young: Map<string, T> = new Map();
  #old: Map<string, T> = new Map();

  constructor(generationSize: number) {
    this.#generationSize = generationSize;
  }

  get(key: string): T | undefined {
    const young = this.#young.get(key);
    if (young !== undefined) return young;

    const old = this.#old.get(key);
    if (old !== undefined) this.set(key, old);
    return old;
  }

  set(key: string, value: T): void {
    if (this.#young.size >= this.#generationSize)
      [this.#old, this.#young] = [this.#young, new Map()];
    this.#young.set(key, value);
  }

  delete(key: string): void {
    this.#young.delete(key);
    this.#old.delete(key);
  }

  clear(): void {
    this.#young.clear();
    this.#old.clear();
  }
}
