/** The host-wide cap on model calls. Agents that are waiting take the free slots in rotation. */
export class Slots {
  #free: number;
  readonly #waiting: Map<string, (() => void)[]> = new Map();

  constructor(slots: number) {
    this.#free = slots;
  }

  async run<T>(agent: string, work: () => Promise<T>): Promise<T> {
    if (this.#free > 0) {
      this.#free--;
    } else {
      await new Promise<void>((resolve) => {
        const queue = this.#waiting.get(agent);
        if (queue) queue.push(resolve);
        else this.#waiting.set(agent, [resolve]);
      });
    }

    try {
      return await work();
    } finally {
      this.#passOn();
    }
  }

  #passOn(): void {
    const [next] = this.#waiting;
    if (!next) {
      this.#free++;
      return;
    }

    const [agent, queue] = next;
    this.#waiting.delete(agent);
    queue.shift()?.();
    if (queue.length > 0) this.#waiting.set(agent, queue);
  }
}
