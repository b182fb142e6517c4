/** The fields that events share. The core and each feature describe their own events with these. */

import { z } from 'zod';
import { ROLES } from '../../../actors/features/composition.ts';

export const anyEvent = z.object({
  cursor: z.string(),
  agent: z.string(),
  conversation: z.string(),
  at: z.number().describe('Milliseconds since 1970'),
});

export const ofTurn = anyEvent.extend({ turn: z.string(), role: z.enum(ROLES) });
