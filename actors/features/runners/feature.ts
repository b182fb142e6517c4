/** Runners: an agent that runs elsewhere takes its turns in place of the host's own loop. */

import { z } from 'zod';
import type { Feature } from '../../core/protocols/feature.ts';
import { HOUR_MS } from '../../kernel/limits.ts';

const outside = z
  .strictObject({ silenceHours: z.number().positive().max(8_760).default(24) })
  .optional();

declare module '../../core/protocols/settings.ts' {
  interface FeatureSettings {
    /** Set for an agent that runs elsewhere and calls in over MCP. The host calls no model for it. */
    outside: typeof outside;
  }
}

export const runners: Feature = {
  settings: { outside },
  silenceMs: ({ settings }) =>
    settings.outside && Math.round(settings.outside.silenceHours * HOUR_MS),
};
