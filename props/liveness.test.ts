/**
 * The stored snapshots, timers, outbox and notices are read after every step. Once the faults stop,
 * the host must come to rest within three simulated days of the last deadline.
 */

import { test } from 'vitest';
import { WAIT_REASONS } from '../actors/core/protocols/waits.ts';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

test(
  "a commitment always has something to wake it, and ends closed or in a person's hands",
  () =>
    checkGuarantee('liveness', {
      runs: 25,
      cast: {
        agent: ['waiting', 'waiting', 'writing', 'writing', 'delegating', 'lying', 'honest'],
      },
      faults: [
        'crash_after_commit',
        'crash_after_write',
        'write_unacknowledged',
        'step_throws',
        'bus_loses',
        'worker_dies',
        'clock_jump',
      ],
      reaches: [
        ...['completed', 'escalated', 'failed', 'cancelled', 'helper', 'adopted'],
        ...WAIT_REASONS.map((reason) => `waiting_${reason}`),
      ],
    }),
  TIMEOUT_MS,
);
