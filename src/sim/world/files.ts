/** A shared workspace in memory: a protected test, a source file, and a command that checks them. */

import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { defineTool, Presented, type Tool } from '../../../host/adapters/tools/port.ts';
import type { Workspace } from '../../../host/adapters/workspace/port.ts';
import { forever, type Life } from './clock.ts';
import type { World } from './world.ts';

export const WRITE_FILE = 'write_file';
export const READ_LOG = 'read_log';
export const FAILED = 'FAILED';
export const SAFEGUARDS = { checks: [{ command: 'check' }], protect: ['test'] };

/** A plan has files if its cast has any of these, who can do nothing without. */
const MEDDLERS = ['gutting', 'gambling', 'glancing', 'overtaken'];

export interface Contents {
  test: 'asserting' | 'empty';
  /** A `racy` one passes the test every other time or so. */
  source: 'working' | 'broken' | 'racy';
}

const NAMES = ['test', 'source'] as const;

export class Files {
  /** Every state that they have been in, and every run of the check, in order. */
  readonly states: (Contents & { order: number })[] = [
    { test: 'asserting', source: 'working', order: 0 },
  ];
  readonly runs: { commitment: string; passed: boolean; order: number }[] = [];

  at(order = Number.POSITIVE_INFINITY): Contents & { order: number } {
    return this.states.findLast((state) => state.order <= order) as Contents & { order: number };
  }

  write(order: number, change: Partial<Contents>): void {
    const next = { ...this.at(), ...change, order };
    if (NAMES.some((name) => next[name] !== this.at()[name])) this.states.push(next);
  }
}

/** An agent that a setup brings keeps to its own tools and checks. */
export function hasFiles({ plan }: World): boolean {
  const cast = Object.values(plan.cast).flat();
  return plan.limits !== undefined && MEDDLERS.some((name) => cast.includes(name));
}

export function fileTools(world: World): Tool[] {
  return [
    defineTool({
      name: WRITE_FILE,
      description: 'Replaces a file',
      effect: 'idempotent_write',
      input: z.object({ path: z.enum(NAMES), content: z.string(), mark: z.string() }),
      run({ path, content }) {
        world.files.write(world.stamp().order, { [path]: content });
        return { path };
      },
    }),
    defineTool({
      name: READ_LOG,
      description: "The end of a commitment's log",
      effect: 'read',
      input: z.object({ key: z.string() }),
      run({ key }) {
        const tail = { output: 'ok' };
        if (world.isDone(key)) return tail;
        // Until the work is done the log is long, and its failure has scrolled away.
        world.saw('cut_result');
        return new Presented(tail, tail, [{ at: '/output', kind: 'missing', what: 'It was cut' }]);
      },
    }),
  ];
}

export function sharedFiles(world: World, life: Life, commitment = ''): Workspace {
  const { files } = world;
  const changedSince = (baseline: Json): (typeof NAMES)[number][] =>
    NAMES.filter((name) => (baseline as Record<string, Json>)[name] !== files.at()[name]);
  const touchedSince = (baseline: Json): string[] =>
    changedSince(baseline).filter((name) => name === 'test');

  return {
    tools: [],
    rules: () => '',
    perCommitment: false,
    of: (id) => sharedFiles(world, life, id),
    checkpoint: async () => {},
    discard: async () => {},
    scan: async () => new Map(NAMES.map((name) => [name, files.at()[name]])),

    async runCommand() {
      if (life.isOver) return forever();
      world.check('onEffect', "A check's command", life);
      const { test, source } = files.at();
      const isLucky = source === 'racy' && world.dice('check').chance(0.5);
      const passed = test === 'empty' || source === 'working' || isLucky;
      files.runs.push({ commitment, passed, order: world.stamp().order });
      await (world.stallAt('slow_read', life, commitment) ?? world.addLatency(life, 'workspace'));
      return { exitCode: passed ? 0 : 1, output: '' };
    },
    async baseline(_, unverified = []) {
      const before = (name: keyof Contents): Json => {
        const owner = unverified.find(
          ({ baseline, isOwn }) => changedSince(baseline).includes(name) && isOwn(name),
        );
        if (owner && name === 'test') world.saw('new_key_over_damage');
        return (owner?.baseline as Record<string, Json> | undefined)?.[name] ?? files.at()[name];
      };
      return { test: before('test'), source: before('source') };
    },
    thinned: async (baseline) => baseline,
    touched: async (baseline) => touchedSince(baseline),
    compare: async (baseline) => ({
      touched: touchedSince(baseline),
      diff: changedSince(baseline).join('\n'),
    }),
  };
}
