/**
 * Calls between hosts: a request, any number of items, and then an answer. A call may last for days,
 * so it has no time limit. Instead each side says regularly that it is still there.
 *
 * A request is run once at most, and items arrive in order with none missing, or else the call fails.
 */

import { z } from 'zod';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import type { Cancel, Clock } from '../../kernel/ports.ts';
import type { Peers } from './port.ts';

/** A call is given up when so many ticks pass without word of it. */
const SILENT_TICKS = 4;

export interface Call {
  /** Aborts when the caller no longer waits. */
  signal: AbortSignal;
  /** Sends the caller an item ahead of the answer. */
  emit(item: unknown): void;
}

export interface CallOptions {
  signal?: AbortSignal;
  onItem?(item: unknown): void;
}

/** The request may or may not have been run. */
export class NoAnswer extends Error {}

const header = { from: z.string(), id: z.int() };

const frameSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('request'), ...header, request: z.unknown() }),
  z.object({ type: z.literal('cancel'), ...header }),
  z.object({ type: z.literal('item'), ...header, place: z.int(), item: z.unknown() }),
  z.object({
    type: z.literal('answer'),
    ...header,
    place: z.int(),
    value: z.unknown().optional(),
    error: z.object({ code: z.string().optional(), message: z.string() }).optional(),
  }),
  z.object({
    type: z.literal('alive'),
    from: z.string(),
    awaited: z.array(z.int()),
    running: z.array(z.int()),
  }),
]);

type Frame = z.output<typeof frameSchema>;

interface Open {
  silentTicks: number;
  giveUp(reason: unknown): void;
}

interface Awaited extends Open {
  take(frame: Extract<Frame, { place: number }>): void;
}

/** The calls in hand with one other host, by id. */
interface Line {
  awaited: Map<number, Awaited>;
  running: Map<number, Open>;
  /** Ids only rise, so a request that is repeated, or replayed by someone else, is known. */
  lastRequest: number;
}

export interface CallsOptions {
  self: string;
  peers: Pick<Peers, 'send'>;
  clock: Clock;
  tickMs: number;
  /** Whether a host is known to have died, so that its silence need not be waited out. */
  isDead?(host: string): boolean;
  handle(request: unknown, call: Call): Promise<unknown>;
}

export class Calls {
  readonly #options: CallsOptions;
  readonly #lines: Map<string, Line> = new Map();
  #lastId: number = 0;
  #cancelTick: Cancel | undefined;

  constructor(options: CallsOptions) {
    this.#options = options;
  }

  #lineTo(host: string): Line {
    const line = this.#lines.get(host) ?? {
      awaited: new Map(),
      running: new Map(),
      lastRequest: 0,
    };
    this.#lines.set(host, line);
    return line;
  }

  #send(host: string, frame: Frame): void {
    this.#options.peers.send(host, frame);
  }

  call(host: string, request: unknown, { signal, onItem }: CallOptions = {}): Promise<unknown> {
    const [id, from] = [++this.#lastId, this.#options.self];
    const { awaited } = this.#lineTo(host);

    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      this.#send(host, { type: 'request', from, id, request });

      const end = (): void => {
        awaited.delete(id);
        signal?.removeEventListener('abort', abort);
      };
      const giveUp = (reason: unknown): void => {
        end();
        this.#send(host, { type: 'cancel', from, id });
        reject(reason);
      };
      const abort = (): void => giveUp(signal?.reason);

      let items = 0;
      const take: Awaited['take'] = (frame) => {
        if (frame.place < items) return;
        if (frame.place > items) return giveUp(new NoAnswer('part of the answer was lost'));
        items++;
        if (frame.type === 'item') return onItem?.(frame.item);

        end();
        if (!frame.error) return resolve(frame.value);
        const { code, message } = frame.error;
        reject(code ? new PinholdError(code as PinholdError['code'], message) : new Error(message));
      };
      awaited.set(id, { silentTicks: 0, giveUp, take });
      signal?.addEventListener('abort', abort);
      this.#keepTicking();
    });
  }

  async #run(host: string, id: number, request: unknown): Promise<void> {
    const { self: from, handle } = this.#options;
    const { running } = this.#lineTo(host);
    const controller = new AbortController();
    const giveUp = (reason: unknown): void => {
      running.delete(id);
      controller.abort(reason);
    };
    running.set(id, { silentTicks: 0, giveUp });
    this.#keepTicking();

    let place = 0;
    const emit = (item: unknown): void => {
      if (running.has(id)) this.#send(host, { type: 'item', from, id, place: place++, item });
    };
    try {
      const value = await handle(request, { signal: controller.signal, emit });
      if (running.has(id)) this.#send(host, { type: 'answer', from, id, place, value });
    } catch (cause) {
      const code = cause instanceof PinholdError ? cause.code : undefined;
      const error = { code, message: messageOf(cause) };
      if (running.has(id)) this.#send(host, { type: 'answer', from, id, place, error });
    }
    running.delete(id);
  }

  receive(message: unknown): void {
    const { data: frame } = frameSchema.safeParse(message);
    if (!frame) return;
    const line = this.#lineTo(frame.from);

    if (frame.type === 'alive') {
      const heardOf = [
        ...frame.awaited.map((id) => line.running.get(id)),
        ...frame.running.map((id) => line.awaited.get(id)),
      ];
      for (const call of heardOf) if (call) call.silentTicks = 0;
    } else if (frame.type === 'cancel') {
      line.running.get(frame.id)?.giveUp(new NoAnswer('the caller has gone'));
    } else if (frame.type !== 'request') {
      line.awaited.get(frame.id)?.take(frame);
    } else if (frame.id > line.lastRequest) {
      line.lastRequest = frame.id;
      void this.#run(frame.from, frame.id, frame.request);
    }
  }

  #keepTicking(): void {
    this.#cancelTick ??= this.#options.clock.after(this.#options.tickMs, () => this.#tick());
  }

  #tick(): void {
    this.#cancelTick = undefined;
    for (const [host, { awaited, running }] of this.#lines) {
      const patience = this.#options.isDead?.(host) ? 1 : SILENT_TICKS;
      for (const call of [...awaited.values(), ...running.values()]) {
        if (++call.silentTicks > patience) call.giveUp(new NoAnswer('the other host fell silent'));
      }
      if (awaited.size + running.size === 0) continue;

      const ids = { awaited: [...awaited.keys()], running: [...running.keys()] };
      this.#send(host, { type: 'alive', from: this.#options.self, ...ids });
      this.#keepTicking();
    }
  }

  close(reason: unknown): void {
    for (const { awaited, running } of this.#lines.values())
      for (const call of [...awaited.values(), ...running.values()]) call.giveUp(reason);
    this.#cancelTick?.();
  }
}
