import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../kernel/limits.ts';

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND_MS],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
];

/** Reads "90s", "10 minutes", "1h30m" or "in 2 days" as milliseconds. */
export function parseDuration(text: string): number | undefined {
  const spelled = text
    .trim()
    .toLowerCase()
    .replace(/^in\s+/, '');
  const part = /(\d+(?:\.\d+)?)\s*([a-z]+)\s*/y;
  let total = 0;
  do {
    const [, amount, unit] = part.exec(spelled) ?? [];
    const unitMs = unit && UNITS.find(([names]) => names.test(unit))?.[1];
    if (!unitMs) return undefined;
    total += Number(amount) * unitMs;
  } while (part.lastIndex < spelled.length);
  return Math.round(total);
}
