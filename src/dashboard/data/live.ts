/** Keeps the page current. An event only says "look again", so a missed one cannot leave it wrong. */

import { signal } from '@preact/signals';
import { lookAgain, send } from './api.ts';

export const connection = signal<'connecting' | 'live' | 'lost'>('connecting');

/** However busy the host is, the page reads no more often than this. */
const GATHER_MS = 250;
/** Health and agents' settings change without an event. */
const POLL_MS = 10_000;
/** The host sends something every 15 seconds. */
const SILENCE_MS = 40_000;
const RETRY_MS = 1_000;

let isGathering = false;

function lookSoon(): void {
  if (isGathering) return;
  isGathering = true;
  setTimeout(() => {
    isGathering = false;
    lookAgain();
  }, GATHER_MS);
}

/** Not `EventSource`, which cannot send a token. Returns when the stream ends. */
async function listen(stop: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let watching = watch();
  try {
    const response = await send('/api/events', { signal: AbortSignal.any([stop, silence.signal]) });
    const reader = response.ok ? response.body?.getReader() : undefined;
    while (reader && !(await reader.read()).done) {
      clearTimeout(watching);
      watching = watch();
      connection.value = 'live';
      lookSoon();
    }
  } finally {
    clearTimeout(watching);
  }
}

async function follow(stop: AbortSignal): Promise<void> {
  const polling = setInterval(lookSoon, POLL_MS);
  stop.addEventListener('abort', () => clearInterval(polling));
  while (!stop.aborted) {
    await listen(stop).catch(() => {});
    if (stop.aborted) return;
    connection.value = 'lost';
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** A hidden tab lets go of its stream, as a browser has only six connections to one host. Gives the way to stop. */
export function stayLive(): () => void {
  let following: AbortController | undefined;
  const adjust = (): void => {
    following?.abort();
    if (document.hidden) return;
    following = new AbortController();
    void follow(following.signal);
  };

  connection.value = 'connecting';
  adjust();
  document.addEventListener('visibilitychange', adjust);
  return () => {
    document.removeEventListener('visibilitychange', adjust);
    following?.abort();
  };
}
