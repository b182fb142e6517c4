/** Tools for ordinary pins and helpers, which every agent has. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal } from '../../kernel/refusal.ts';
import { textSchema } from '../../kernel/text.ts';
import { pin, unpin } from '../../pins/register.ts';
import { startHelper } from '../conversation/helpers.ts';
import { hostTool } from '../protocols/host-tool.ts';

export const pinTool = hostTool({
  name: 'pin',
  description: 'Keep a note that you must not lose in long work. Replaces the one with that key.',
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
  description: 'Drop a note that no longer applies.',
  input: z.object({ key: z.string() }),
  run(tx, { conversation }, given) {
    const unpinned = unpin(tx, conversation, given.key);
    if (isRefusal(unpinned)) return unpinned;

    tx.send('conversation', conversation, { type: 'pin.dropped', key: unpinned.key });
    return { unpinned: unpinned.key };
  },
});

export const spawnTool = hostTool({
  name: 'spawn',
  description:
    'Start a helper with your tools on a self-contained task. End your turn to be woken with its reply.',
  input: z.object({
    prompt: textSchema(LIMITS.messageBytes),
    inherit: z.boolean().default(false).describe('Show it this conversation'),
  }),
  run(tx, turn, helperTask) {
    const started = startHelper(tx, turn, helperTask);
    return isRefusal(started) ? started : { ...started, status: 'running' };
  },
});
