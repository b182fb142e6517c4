/** `npm run bench`. The method is in docs/figures.md. */

import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { describeBlocks, measureBlocks, quickBlocks, SCENES, summaryOf } from './blocks/index.ts';
import { commitsPerCycle } from './cycles/budgets.ts';
import { compare, describe, installPeers, ratiosOf, sdkOverheadMs } from './cycles/compare.ts';
import { CONTENDERS, type Contender } from './cycles/contender.ts';
import { describeGrowth, measureGrowth, PARTS } from './growth/index.ts';
import { inNewFolder, ROOT } from './support/processes.ts';

const USAGE = `Usage: npm run bench -- [--quick] [--rounds N] [--seconds N] [--dir FOLDER] [--json]
       npm run bench -- growth [${PARTS.join('|')}]... [--scale FRACTION] [--dir FOLDER] [--json]
       npm run bench -- blocks [${Object.keys(SCENES).join('|')}]... [--scale FRACTION] [--dir FOLDER] [--json]`;

const COMMANDS = new Map([
  ['growth', PARTS],
  ['blocks', Object.keys(SCENES)],
]);

const machine = `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`;

function positive(flag: string, given: string): number {
  if (Number(given) > 0 && Number.isFinite(Number(given))) return Number(given);
  throw new Error(`--${flag}: must be a number above 0.`);
}

function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      json: { type: 'boolean', default: false },
      quick: { type: 'boolean', default: false },
      rounds: { type: 'string' },
      seconds: { type: 'string' },
      scale: { type: 'string', default: '1' },
      // Not the system's temporary folder, which is often memory, where a sync costs nothing.
      dir: { type: 'string', default: join(ROOT, '.cache') },
    },
  });
  const { json, quick, rounds = quick ? '1' : '3', seconds = quick ? '1' : '4' } = values;
  const [command, ...parts] = positionals;
  const known = COMMANDS.get(command ?? '');
  const unknown = known ? parts.find((part) => !known.includes(part)) : command;
  if (unknown !== undefined) throw new Error(`There is no measurement "${unknown}".`);

  return {
    json,
    quick,
    command,
    parts: parts.length > 0 ? parts : (known ?? []),
    rounds: Math.ceil(positive('rounds', rounds)),
    seconds: positive('seconds', seconds),
    scale: positive('scale', values.scale),
    dir: resolve(values.dir),
  };
}

type Options = ReturnType<typeof readOptions>;

async function cycles(options: Options): Promise<[object, string]> {
  if (!options.quick) installPeers();
  const commits = await inNewFolder(options.dir, commitsPerCycle);
  const everyone = Object.keys(CONTENDERS) as Contender[];
  const results = await compare(options.quick ? ['inProcess', 'nats', 'aiSdk'] : everyone, options);

  const ratios = ratiosOf(results);
  return [
    { ratios, results, sdkOverheadMs: sdkOverheadMs(results), commitsPerCycle: commits },
    `${describe(results)}\n\nA cycle takes ${commits.at1} commits alone, and ${commits.at64.toFixed(2)} among 64.`,
  ];
}

async function growth(options: Options): Promise<[object, string]> {
  const figures = await measureGrowth(options.parts, options);
  return [{ scale: options.scale, growth: figures }, describeGrowth(figures)];
}

async function blocks(options: Options): Promise<[object, string]> {
  const { parts, scale } = options;
  const measured = await measureBlocks(parts, options);
  const isWhole = parts.length === Object.keys(SCENES).length;
  return [{ scale, blocks: measured }, describeBlocks(measured, isWhole)];
}

async function measure(options: Options): Promise<[object, string]> {
  if (options.command) return options.command === 'growth' ? growth(options) : blocks(options);
  const [data, text] = await cycles(options);
  if (!options.quick) return [data, text];
  const small = await quickBlocks(options.dir);
  return [{ ...data, blocks: small }, `${text}\nFar below the limits: ${summaryOf(small)}`];
}

let options: Options | undefined;
try {
  options = readOptions();
  const [data, text] = await measure(options);
  console.log(options.json ? JSON.stringify({ ...data, machine }) : `${machine}\n\n${text}`);
} catch (error) {
  console.error((error as Error).message);
  if (!options) console.error(USAGE);
  process.exitCode = options ? 1 : 2;
}
