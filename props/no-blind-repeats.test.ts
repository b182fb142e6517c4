/**
 * The tools and the chat platform keep their own record of what reached them. Nothing may arrive
 * twice, except an idempotent write under its first key, and no write may touch a reserved target.
 */

import { test } from 'vitest';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

const FAULTS = [
  ...['crash_before_write', 'crash_after_write', 'write_unacknowledged', 'write_hangs'],
  ...['crash_after_send', 'send_lost', 'send_unacknowledged'],
];

test(
  'a write or send with an unknown result is never made again, and waits for a person',
  () =>
    checkGuarantee('no-blind-repeats', {
      runs: 20,
      cast: { agent: ['writing', 'writing', 'looping', 'hasty', 'delegating'] },
      faults: FAULTS,
      reaches: [
        ...['waiting_uncertain_write', 'idempotent_repeat', 'target_reserved', 'recorded'],
        ...['sent_message', 'uncertain_message'],
        ...FAULTS,
      ],
    }),
  TIMEOUT_MS,
);
