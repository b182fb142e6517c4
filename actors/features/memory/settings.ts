import { z } from 'zod';

export const memorySettings = z
  .strictObject({
    /** Whether history that no longer fits is summarised, or only left out. */
    summaries: z.boolean().default(true),
    /** How far `search_history` reaches: all that the audience may see, or one conversation. The default is `audience`, except for an agent from an older data folder. */
    search: z.enum(['audience', 'conversation', 'off']).optional(),
  })
  .prefault({});
