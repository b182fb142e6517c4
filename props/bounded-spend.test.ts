/**
 * Agents loop, spawn and commit without end. Each fault that can lose a job excuses one repeat for
 * each sub-agent. A host at rest must then make no call in three simulated hours.
 */

import { test } from 'vitest';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

test(
  'no model makes the host spend past an allowance, and a host at rest spends nothing',
  () =>
    checkGuarantee('bounded-spend', {
      runs: 15,
      cast: {
        agent: [
          'greedy',
          'greedy',
          'looping',
          'delegating',
          'lying',
          'pinning',
          'waiting',
          'malformed',
        ],
      },
      reaches: ['every_call_used', 'begotten', 'waiting_allowance', 'escalated', 'helper'],
    }),
  TIMEOUT_MS,
);
