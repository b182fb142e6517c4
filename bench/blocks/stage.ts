/** A served host, and a stopwatch for the longest turn of its event loop. */

import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../../dist/host/kernel/ports.js';
import { requestFor } from '../../dist/host/operations/define/route.js';
import { type OperationName, operations } from '../../dist/host/operations/index.js';
import { type Api, serveApi } from '../../dist/src/api/serve.js';
import type { Host, HostOptions } from '../../dist/src/index.js';
import { openHost } from '../../dist/src/library/create-host.js';
import { scaled } from '../growth/index.ts';
import { instantModel } from '../support/job.ts';

export interface Block {
  /** Begins with the operation's name, if it is one. */
  what: string;
  longestMs: number;
  /** From the request to the answer. */
  totalMs: number;
}

export type Scene = (stage: Stage) => Promise<void>;

/**
 * Node 20 has no clock for one thread. A turn's CPU time in the whole process and its time on the
 * wall each overstate the event loop's, so the lesser is taken.
 */
function watch(): () => number {
  let [longest, wall, cpu] = [0, performance.now(), process.cpuUsage()];
  function tick(): void {
    const { user, system } = process.cpuUsage(cpu);
    longest = Math.max(longest, Math.min((user + system) / 1_000, performance.now() - wall));
    [wall, cpu] = [performance.now(), process.cpuUsage()];
  }
  const interval = setInterval(tick, 1);
  return () => {
    clearInterval(interval);
    tick();
    return longest;
  };
}

export async function until(isSo: () => boolean | Promise<boolean>): Promise<void> {
  const giveUpAt = performance.now() + 600_000;
  while (!(await isSo())) {
    if (performance.now() > giveUpAt) throw new Error('A scene came to no end.');
    await sleep(10);
  }
}

export class Stage {
  readonly blocks: Block[] = [];
  readonly folder: string;
  readonly #scale: number;
  #open: { host: Host; api: Api } | undefined;

  constructor(folder: string, scale: number) {
    this.folder = folder;
    this.#scale = scale;
  }

  get #running(): { host: Host; api: Api } {
    if (!this.#open) throw new Error('No host is open.');
    return this.#open;
  }

  /** A limit, as far as this run goes towards it. */
  upTo(limit: number): number {
    return scaled(limit, this.#scale);
  }

  /** Closes the last host, and opens one on the same data whose clock is so far ahead. */
  async open(options: HostOptions = {}, aheadMs = 0): Promise<Host> {
    await this.close();
    const data = join(this.folder, 'data');
    const clock = { ...systemClock, now: () => Date.now() + aheadMs };
    const { host } = await openHost({ data, model: instantModel, ...options }, { clock });
    this.#open = { host, api: await serveApi(host, { data, port: 0 }) };
    return host;
  }

  async close(): Promise<void> {
    await this.#open?.api.close();
    await this.#open?.host.close();
    this.#open = undefined;
  }

  async during<T>(what: string, work: () => Promise<T>): Promise<T> {
    // Garbage that the scene made while it was set up is not this work's.
    globalThis.gc?.();
    const [start, stop] = [performance.now(), watch()];
    const result = await work();
    const totalMs = performance.now() - start;
    await sleep(1);
    this.blocks.push({ what, longestMs: stop(), totalMs });
    return result;
  }

  /** Reads the answer and drops it, so that the client adds little to the host's turns. */
  async fetch(method: string, path: string, body?: Buffer): Promise<void> {
    const { url, token } = this.#running.api;
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const sent = request(url + path, { method, headers }).end(body);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    let first: Buffer | undefined;
    for await (const chunk of response) first ??= chunk;
    if ((response.statusCode ?? 500) >= 400) throw new Error(`${method} ${path}: ${first}`);
  }

  /** Calls an operation over HTTP. `settled` waits for the work that it begins. */
  async call(
    name: OperationName,
    size: string,
    input: Record<string, unknown> = {},
    settled?: () => Promise<unknown>,
  ): Promise<void> {
    const operation = operations[name];
    const usual = Object.entries({ agent: 'default', reason: 'for the benchmark', limit: 500 });
    const fields = Object.fromEntries(usual.filter(([field]) => field in operation.input.shape));
    const { path, body } = requestFor(operation, { ...fields, ...input });
    const bytes = body === undefined ? undefined : Buffer.from(body);
    await this.during(`${name}: ${size}`, async () => {
      await this.fetch(operation.method, path, bytes);
      await settled?.();
    });
  }
}
