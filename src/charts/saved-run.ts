/** The part of a replay file that says how each actor moved. The dashboard needs no more to show it. */

import type { StateValue } from 'xstate';
import { z } from 'zod';
import type { ActorKind } from '../../actors/kernel/transaction.ts';

// The dashboard's security policy forbids the code that zod would otherwise compile.
if ('document' in globalThis) z.config({ jitless: true });

export const REPLAY_FORMAT = 'pinhold-replay/1';

const value: z.ZodType<StateValue> = z.union([
  z.string(),
  z.record(
    z.string(),
    z.lazy(() => value),
  ),
]);

export const savedRunSchema = z.object({
  violation: z.object({ invariant: z.string(), message: z.string() }).optional(),
  timeline: z.array(z.string()).optional(),
  actors: z.array(
    z.object({
      id: z.string(),
      kind: z.string() as z.ZodType<ActorKind>,
      moves: z.array(z.object({ at: z.iso.datetime(), event: z.string(), value })).min(1),
    }),
  ),
});

export type SavedRun = z.output<typeof savedRunSchema>;

/** Gives the run, or what is wrong with the file. */
export function readSavedRun(text: string): SavedRun | string {
  let content: { format?: unknown; actors?: unknown } | null;
  try {
    content = JSON.parse(text);
  } catch {
    return 'It is not JSON. Choose a file that `pinhold simulate` saved.';
  }
  if (content?.format !== REPLAY_FORMAT) return 'It is not a file that `pinhold simulate` saved.';

  const { data, error } = savedRunSchema.safeParse(content);
  const problem = content.actors
    ? `${error?.issues[0]?.path.join('.')} is damaged`
    : 'It holds only a plan';
  return data ?? `${problem}. Run \`pinhold simulate --replay FILE --out NEW\`, and open NEW.`;
}
