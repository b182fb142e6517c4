/** Runs a model's patterns on another thread, where one that never ends can be stopped. */

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { BOUNDS } from './limits.ts';

const PROGRAM = `
const { parentPort } = require('node:worker_threads');
parentPort.on('message', ({ pattern, texts }) => {
  parentPort.postMessage(texts.flatMap((text, index) => (pattern.test(text) ? [index] : [])));
});
`;

/** Gives the indexes of the texts that match. One call at a time. */
export type Match = (pattern: RegExp, texts: string[]) => Promise<number[]>;

export async function withMatcher<T>(work: (match: Match) => Promise<T>): Promise<T> {
  let worker: Worker | undefined;

  const match: Match = async (pattern, texts) => {
    if (!worker) {
      worker = new Worker(PROGRAM, { eval: true, execArgv: [] });
      await once(worker, 'online');
    }
    const patience = new AbortController();
    // An answer that came while the host was busy is read before the immediate runs.
    const timer = setTimeout(() => setImmediate(() => patience.abort()), BOUNDS.patternMs);
    try {
      worker.postMessage({ pattern, texts });
      const [indexes] = await once(worker, 'message', { signal: patience.signal });
      return indexes;
    } catch (error) {
      throw patience.signal.aborted ? new Error('The pattern is too slow. Simplify it.') : error;
    } finally {
      clearTimeout(timer);
    }
  };

  try {
    return await work(match);
  } finally {
    await worker?.terminate();
  }
}
