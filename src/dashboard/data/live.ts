/** Keeps the page current. An event only says "look again", so a missed one cannot leave it wrong. */

import { signal } from '@preact/signals';
import type { TextEvent } from '../../../host/engine/observers.ts';
import { lookAgain, send } from './api.ts';

export const connection = signal<'connecting' | 'live' | 'lost'>('connecting');

export interface Where {
  agent: string;
  conversation: string;
}

/** The conversation on the screen, if one is. */
export const watched = signal<Where | null>(null);
/** What its agent has written so far in the latest model call. */
export const provisional = signal<{ turn: string; text: string } | null>(null);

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

const TEXT_FRAME = 'event: text\ndata: ';

function write({ agent, turn, text, offset }: TextEvent): void {
  if (agent !== watched.value?.agent) return;
  const sofar = provisional.value?.turn === turn ? provisional.value.text : '… ';
  provisional.value = { turn, text: offset === 0 ? text : sofar + text };
}

/** Not `EventSource`, which cannot send a token. Returns when the stream ends. */
async function listen(stop: AbortSignal): Promise<void> {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let watching = watch();
  try {
    // Pieces may have been missed since the last stream.
    provisional.value = null;
    const query = new URLSearchParams({ text: watched.value?.conversation ?? '' });
    const signal = AbortSignal.any([stop, silence.signal]);
    const { ok, body } = await send(`/api/events?${query}`, { signal });
    if (!ok || !body) return;

    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = '';
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(watching);
      watching = watch();
      connection.value = 'live';
      const frames = (unfinished + read.value).split('\n\n');
      unfinished = frames.pop() ?? '';
      for (const frame of frames) {
        if (frame.startsWith(TEXT_FRAME)) write(JSON.parse(frame.slice(TEXT_FRAME.length)));
        else lookSoon();
      }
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
  // Adjusts at once too.
  const stopWatching = watched.subscribe(adjust);
  document.addEventListener('visibilitychange', adjust);
  return () => {
    stopWatching();
    document.removeEventListener('visibilitychange', adjust);
    following?.abort();
  };
}
