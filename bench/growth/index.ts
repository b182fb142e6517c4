/** Whether the host stays flat as it grows. Each part is measured in a process of its own. */

import { join } from 'node:path';
import { table } from '../support/measure.ts';
import { inNewFolder, inNewProcess, NODE } from '../support/processes.ts';

export const PARTS = [
  'waiting',
  'steps',
  'workers',
  'memory',
  'retention',
  'help',
  'clustered',
  'hosts',
  'takeover',
];

export interface PartOptions {
  folder: string;
  /** Multiplies every count, for a shorter trial. */
  scale: number;
}

export interface Figure {
  what: string;
  value: number;
  unit: string;
  aim?: { atMost: number } | { atLeast: number };
  /** What it was worked out from. */
  from?: string;
}

export function scaled(count: number, scale: number): number {
  return Math.max(1, Math.round(count * scale));
}

export const many = (count: number): string => count.toLocaleString('en');

export async function measureGrowth(
  parts: readonly string[],
  { dir, scale }: { dir: string; scale: number },
): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const part of parts) {
    console.error(`Measuring: ${part}`);
    const script = join(import.meta.dirname, `${part}.ts`);
    const flags = [...NODE, '--expose-gc'];
    const run = (folder: string): Promise<Figure[]> =>
      inNewProcess(script, { folder, scale } satisfies PartOptions, flags);
    figures.push(...(await inNewFolder(dir, run)));
  }
  return figures;
}

export function describeGrowth(figures: readonly Figure[]): string {
  const rows = figures.map(({ what, value, unit, aim, from = '' }) => {
    const shown = `${value.toFixed(value < 10 ? 2 : 0)}${unit}`;
    if (!aim) return [what, shown, '', from];
    const isMet = 'atMost' in aim ? value <= aim.atMost : value >= aim.atLeast;
    const bound = 'atMost' in aim ? `≤ ${aim.atMost}` : `≥ ${aim.atLeast}`;
    return [what, shown, `${bound}${unit}${isMet ? '' : ', missed'}`, from];
  });
  return table([['', 'measured', 'aim', 'from'], ...rows]);
}
