/** The longest time that each operation, at its limit, keeps the event loop from everything else. */

import { join } from 'node:path';
import { operations } from '../../dist/host/operations/index.js';
import { table } from '../support/measure.ts';
import { inNewFolder, inNewProcess, NODE } from '../support/processes.ts';
import { agents, decisions, sources } from './agents.ts';
import { database, members } from './database.ts';
import { messages, results, workspace } from './inputs.ts';
import { duties, ledger, notes, rules } from './ledger.ts';
import { type Block, type Scene, Stage } from './stage.ts';

export const SCENES: Record<string, Scene> = {
  ledger,
  duties,
  rules,
  notes,
  messages,
  results,
  workspace,
  database,
  members,
  agents,
  decisions,
  sources,
};

const AIM_MS = 100;
const QUICK = { scenes: ['duties', 'rules'], scale: 0.02 };

export async function play(scene: string, folder: string, scale: number): Promise<Block[]> {
  const stage = new Stage(folder, scale);
  try {
    await SCENES[scene]?.(stage);
  } finally {
    await stage.close();
  }
  return stage.blocks;
}

/** Each scene has a process of its own. */
export async function measureBlocks(
  scenes: readonly string[],
  { dir, scale }: { dir: string; scale: number },
): Promise<Block[]> {
  const blocks: Block[] = [];
  for (const scene of scenes) {
    console.error(`Measuring: ${scene}`);
    const script = join(import.meta.dirname, 'scene.ts');
    const run = (folder: string): Promise<Block[]> =>
      inNewProcess(script, { scene, folder, scale }, [...NODE, '--expose-gc']);
    blocks.push(...(await inNewFolder(dir, run)));
  }
  return blocks;
}

/** Shows that the measurement still runs. */
export async function quickBlocks(dir: string): Promise<Block[]> {
  const blocks: Block[] = [];
  for (const scene of QUICK.scenes)
    blocks.push(...(await inNewFolder(dir, (folder) => play(scene, folder, QUICK.scale))));
  return blocks;
}

export function summaryOf(blocks: readonly Block[]): string {
  const { what, longestMs } = blocks.reduce((a, b) => (b.longestMs > a.longestMs ? b : a));
  const over = blocks.filter((block) => block.longestMs > AIM_MS).length;
  return `The longest block was ${longestMs.toFixed(0)} ms (${what}). ${over} of ${blocks.length} were over ${AIM_MS} ms.`;
}

export function describeBlocks(blocks: readonly Block[], isWhole: boolean): string {
  const rows = blocks.map(({ what, longestMs, totalMs }) => [
    what,
    `${longestMs.toFixed(0)} ms${longestMs > AIM_MS ? ', missed' : ''}`,
    `${totalMs.toFixed(0)} ms`,
  ]);
  const left = Object.keys(operations).filter(
    (name) => !blocks.some(({ what }) => what.startsWith(`${name}:`)),
  );
  const gaps = isWhole && left.length > 0 ? `\nNo scene has: ${left.join(', ')}.` : '';
  return `${table([['', 'longest block', 'in all'], ...rows])}\n\n${summaryOf(blocks)}${gaps}`;
}
