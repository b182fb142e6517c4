/** Works through runs a few at a time, until they are done or there is cause to stop. */

import { setMaxListeners } from 'node:events';
import type { ModelFailure } from '../../actors/core/protocols/model.ts';

/** After this many spoiled runs in a row, the rest would most likely be spoiled too. */
const SPOILED_IN_A_ROW = 4;

export interface Pace<Run> {
  concurrency: number;
  signal: AbortSignal;
  onRun?(run: Run, finished: number, planned: number): void;
}

interface Work<Item, Run> {
  items: readonly Item[];
  prepare?(signal: AbortSignal): Promise<void>;
  run(item: Item, signal: AbortSignal): Promise<Run>;
  /** How the provider spoiled a run, if it did. */
  failureOf(run: Run): ModelFailure | undefined;
}

export interface Stop {
  cause: 'interrupted' | 'credentials' | 'provider';
  reason: string;
}

export interface Batch<Run> {
  planned: number;
  /** Those that finished, in the order that they were planned. */
  runs: Run[];
  stopped: Stop | null;
}

export async function runAll<Item, Run>(
  work: Work<Item, Run>,
  pace: Pace<Run>,
): Promise<Batch<Run>> {
  const planned = work.items.length;
  const queue = work.items.entries();
  const runs: (Run | undefined)[] = [];
  const halt = new AbortController();
  const signal = AbortSignal.any([pace.signal, halt.signal]);
  setMaxListeners(0, signal);

  let stopped: Stop | null = null;
  let finished = 0;
  let spoiled = 0;

  function stop(cause: Stop['cause'], reason: string): void {
    stopped ??= { cause, reason };
    halt.abort();
  }

  function note(run: Run): void {
    pace.onRun?.(run, ++finished, planned);
    const failure = work.failureOf(run);
    spoiled = failure ? spoiled + 1 : 0;
    if (!failure) return;

    const { kind, message } = failure;
    if (kind === 'credentials')
      stop('credentials', `The provider refused the credentials (${message}). Check the key.`);
    else if (kind === 'billing')
      stop(
        'credentials',
        `The provider's account is out of credit or at its spending limit (${message}).`,
      );
    else if (spoiled >= SPOILED_IN_A_ROW)
      stop('provider', `The provider failed in ${spoiled} runs in a row (${message}).`);
  }

  async function takeItems(): Promise<void> {
    for (const [index, item] of queue) {
      signal.throwIfAborted();
      const run = await work.run(item, signal);
      runs[index] = run;
      note(run);
    }
  }

  /** Any fault stops the other runs too, and is thrown once they have cleaned up. */
  const faults: unknown[] = [];
  function onError(error: unknown): void {
    if (pace.signal.aborted) stop('interrupted', 'It was interrupted.');
    else if (!signal.aborted) faults.push(error);
    halt.abort();
  }

  await work.prepare?.(signal).catch(onError);
  await Promise.all(Array.from({ length: pace.concurrency }, () => takeItems().catch(onError)));
  if (faults.length > 0) throw faults[0];

  return { planned, runs: runs.filter((run) => run !== undefined), stopped };
}
