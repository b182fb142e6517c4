/** Apart from `outline.ts`, which the dashboard bundles without zod. */

import { z } from 'zod';

/** Both lists are in the chart's own order, which puts a state before those inside it. */
export const outlineSchema = z.object({
  name: z.string(),
  states: z.array(
    z.object({
      /** The keys from the root down, joined by dots. The root's is empty. */
      path: z.string(),
      key: z.string(),
      type: z.enum(['atomic', 'compound', 'parallel', 'final']),
      isInitial: z.boolean(),
    }),
  ),
  transitions: z.array(
    z.object({
      from: z.string(),
      /** `null` if it stays where it is. */
      to: z.string().nullable(),
      /** An event's type, `always`, or `after` and the name of a delay. */
      event: z.string(),
      guard: z.string().nullable(),
    }),
  ),
});
