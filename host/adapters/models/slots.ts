/** A call, for those who ask why a turn is not getting on. */
interface Call {
  /** When it got its slot. `null` while it waits for one. */
  startedAt: number | null;
}

/** The host-wide cap on model calls. Agents that are waiting take the free slots in rotation. */
export class Slots {
  #free: number;
  readonly #waiting: Map<string, (() => void)[]> = new Map();
  readonly #calls: Map<string, Call> = new Map();

  constructor(slots: number) {
    this.#free = slots;
  }

  /** Nothing if the turn has no call here, as when a worker elsewhere makes it. */
  callOf(turn: string): Readonly<Call> | undefined {
    return this.#calls.get(turn);
  }

  async run<T>(
    { agent, turn, clock }: { agent: string; turn: string; clock: { now(): number } },
    work: () => Promise<T>,
  ): Promise<T> {
    const call: Call = { startedAt: null };
    this.#calls.set(turn, call);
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
      call.startedAt = clock.now();
      return await work();
    } finally {
      this.#passOn();
      // A call that was given up may outlast the start of the turn's next.
      if (this.#calls.get(turn) === call) this.#calls.delete(turn);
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
