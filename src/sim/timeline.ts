/** A run as lines that a person can read. */

import { DAY_MS } from '../../actors/kernel/limits.ts';
import { headline, instant } from '../../actors/kernel/text.ts';
import { START } from './world/clock.ts';
import type { TimelineEntry } from './world/world.ts';

const LINE_CHARACTERS = 120;

/** The time since the run began, as in `2d 03:00:01.500`. */
function sinceStart(at: number): string {
  const ms = Math.abs(at - START);
  return `${at < START ? '-' : ''}${Math.floor(ms / DAY_MS)}d ${instant(ms).slice(11, 23)}`;
}

export function timelineLines(timeline: readonly TimelineEntry[] = []): string[] {
  return timeline.map(({ at, who, text }) => {
    const shown = headline(text, who === 'VIOLATED' ? 2_000 : LINE_CHARACTERS);
    return `${sinceStart(at).padStart(16)}  ${who.padEnd(9)} ${shown}`;
  });
}

/** Keeps the start and the end, which say what was asked and what went wrong. */
export function abridged(lines: readonly string[], most = 60): string[] {
  if (lines.length <= most) return [...lines];
  const head = Math.floor(most / 4);
  const gap = `${''.padStart(16)}  … ${lines.length - most} lines left out …`;
  return [...lines.slice(0, head), gap, ...lines.slice(head - most)];
}
