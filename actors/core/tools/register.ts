/** Tools for ordinary pins and helpers, which every agent has. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal } from '../../kernel/refusal.ts';
import { textSchema } from '../../kernel/text.ts';
import type { AgentConfig } from '../../kernel/transaction.ts';
import { pin, unpin } from '../../pins/register.ts';
import { startHelper } from '../conversation/helpers.ts';
import { type HostTool, hostTool } from '../protocols/host-tool.ts';

export const pinTool = hostTool({
  name: 'pin',
  description: 'Keep a note through long work. Replaces the one with that key.',
  input: z.object({ key: z.string(), body: z.string() }),
  run(tx, { conversation }, given) {
    const pinned = pin(tx, conversation, given.key, given.body);
    if (isRefusal(pinned)) return pinned;

    const { key, hasChanged } = pinned;
    if (hasChanged) tx.send('conversation', conversation, { type: 'pin.changed', key });
    return { pinned: key };
  },
});

export const unpinTool = hostTool({
  name: 'unpin',
  description: 'Drop a stale note.',
  input: z.object({ key: z.string() }),
  run(tx, { conversation }, given) {
    const unpinned = unpin(tx, conversation, given.key);
    if (isRefusal(unpinned)) return unpinned;

    tx.send('conversation', conversation, { type: 'pin.dropped', key: unpinned.key });
    return { unpinned: unpinned.key };
  },
});

const taskSchema = z.object({
  prompt: textSchema(LIMITS.messageBytes),
  inherit: z.boolean().default(false).describe('Show it this conversation'),
});

function spawning(
  description: string,
  input: z.ZodType<z.output<typeof taskSchema> & { helper?: string }>,
): HostTool {
  return hostTool({
    name: 'spawn',
    description,
    input,
    run(tx, turn, helperTask) {
      const started = startHelper(tx, turn, helperTask);
      return isRefusal(started) ? started : { ...started, status: 'running' };
    },
  });
}

export const spawnTool = spawning(
  'Start a helper with your tools on a self-contained task. End your turn to be woken with its reply.',
  taskSchema,
);

const namedSpawnTools = new WeakMap<object, HostTool>();

export function spawnToolOf({ namedHelpers }: AgentConfig): HostTool {
  if (namedHelpers.size === 0) return spawnTool;
  const known = namedSpawnTools.get(namedHelpers);
  if (known) return known;

  const list = [...namedHelpers].map(
    ([name, { description, tools }]) =>
      `\n- ${name}: ${description} (tools: ${tools.join(', ') || 'none'})`,
  );
  const tool = spawning(
    `Start one of these helpers on a self-contained task. It gets no tool that you lack. End your turn to be woken with its reply.${list.join('')}`,
    taskSchema.extend({ helper: z.enum([...namedHelpers.keys()]) }),
  );
  namedSpawnTools.set(namedHelpers, tool);
  return tool;
}
