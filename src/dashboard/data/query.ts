/** Reads that stay current. */

import { useLayoutEffect, useState } from 'preact/hooks';
import { revision } from './api.ts';

/** A read is followed by a rest this many times as long, so that watching a busy host does not slow it much. */
const REST_PER_READ = 3;
const LONGEST_REST_MS = 2_000;

function restAfter(readMs: number): Promise<void> {
  const ms = Math.min(readMs * REST_PER_READ, LONGEST_REST_MS);
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** With neither, it is loading. With both, the data is from before the error. */
export interface Query<T> {
  data?: T;
  error?: Error;
}

/** Reads now, and again whenever the host may have changed. `inputs` are what `read` depends on. */
export function useQuery<T>(read: () => Promise<T>, inputs: unknown[]): Query<T> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<Query<T> & { key: string }>({ key });

  useLayoutEffect(() => {
    let isWanted = true;
    let isReading = false;
    let isStale = false;

    const refresh = async (): Promise<void> => {
      isStale = true;
      if (isReading) return;
      isReading = true;
      while (isStale && isWanted) {
        isStale = false;
        const began = performance.now();
        const result: Query<T> = await read().then(
          (data) => ({ data, error: undefined }),
          (error) => ({ error }),
        );
        if (isWanted) setState((last) => ({ ...(last.key === key && last), ...result, key }));
        await restAfter(performance.now() - began);
      }
      isReading = false;
    };

    // Reads at once too.
    const stopWatching = revision.subscribe(refresh);
    return () => {
      isWanted = false;
      stopWatching();
    };
  }, [key]);

  return state.key === key ? state : {};
}

/** The cursors that led to a page of the list with this input. */
interface Trail {
  key: string;
  cursors: string[];
}

export interface Paged<P> extends Query<P> {
  /** From 1. */
  page: number;
  back: (() => void) | undefined;
  forward: (() => void) | undefined;
}

/**
 * Holds one page of a list at a time, so that its cost does not grow with what is stored. With a
 * `name`, the browser's history remembers which page that is.
 */
export function usePages<Input extends { after?: string }, P extends { next: string | null }>(
  read: (input: Input) => Promise<P>,
  input: NoInfer<Input>,
  name?: string,
): Paged<P> {
  const key = JSON.stringify(input);
  const [own, setOwn] = useState<Trail>();
  const trail: Trail | undefined = name ? history.state?.[name] : own;
  const setTrail = (next: Trail): void => {
    if (name) history.replaceState({ ...history.state, [name]: next }, '');
    setOwn(next);
  };
  const cursors = trail?.key === key ? trail.cursors : [];
  const query = useQuery(() => read({ ...input, after: cursors.at(-1) }), [key, cursors.at(-1)]);
  const next = query.data?.next;

  return {
    ...query,
    page: cursors.length + 1,
    back: cursors.length > 0 ? () => setTrail({ key, cursors: cursors.slice(0, -1) }) : undefined,
    forward: next ? () => setTrail({ key, cursors: [...cursors, next] }) : undefined,
  };
}
