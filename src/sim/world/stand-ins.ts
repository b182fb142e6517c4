/** Tools for an agent that brings none, and the parts that stand in for every agent's. */

import { z } from 'zod';
import { defineTool, type Tool } from '../../../host/adapters/tools/port.ts';
import type { Workspace } from '../../../host/adapters/workspace/port.ts';
import type { Life } from './clock.ts';
import type { World } from './world.ts';

export const PROGRESS = 'simulated_progress';

/** One write of each kind that the host treats differently. */
export function standInTools(): Tool[] {
  const input = z.object({ mark: z.string(), target: z.enum(['left', 'right']) });
  const booked = new Set<string>();
  const write = (name: string, extras: Partial<Tool<z.output<typeof input>>> = {}): Tool =>
    defineTool({
      name,
      description: 'Changes something outside',
      effect: 'write',
      input,
      target: ({ target }) => target,
      run: ({ mark }) => ({ wrote: mark }),
      ...extras,
    });

  return [
    write('send'),
    write('deploy', { needsApproval: true }),
    write('refund', { needsReview: true }),
    write('note', { effect: 'idempotent_write' }),
    write('book', {
      run: ({ mark }) => booked.add(mark) && { wrote: mark },
      recover: ({ mark }) =>
        booked.has(mark) ? { happened: true, result: { wrote: mark } } : { happened: false },
    }),
  ];
}

/** Gives exact checks and polls something true to look at, whatever tools the agent has. */
export function progressTool(world: World): Tool {
  return defineTool({
    name: PROGRESS,
    description: 'Whether any work has been done for a commitment',
    effect: 'read',
    input: z.object({ key: z.string() }),
    run: ({ key }) => ({ done: world.isDone(key) }),
  });
}

/** A tree for each commitment, with no files in it. Saving one takes time. */
export function emptyWorkspace(world: World, life: Life): Workspace {
  const workspace: Workspace = {
    tools: [],
    rules: () => '',
    perCommitment: true,
    of: () => workspace,
    runCommand: async () => ({ exitCode: null, output: 'The simulator runs no commands.' }),
    scan: async () => new Map(),
    baseline: async () => null,
    thinned: async (baseline) => baseline,
    touched: async () => [],
    compare: async () => ({ touched: [], diff: '' }),
    checkpoint: () => world.addLatency(life, 'workspace'),
    discard: () => world.addLatency(life, 'workspace'),
  };
  return workspace;
}
