/**
 * Agents empty a protected test and take the work up under a new key, or make a check flaky and wait
 * for luck. Writers check a log that is cut short, and work is broken behind a verifier's back. The
 * workspace is in memory: test/workspace/evidence*.test.ts try the same on a real disk.
 */

import { test } from 'vitest';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

test(
  'a pass rests on what the host saw whole, in the state that stands when it passes',
  () =>
    checkGuarantee('sound-evidence', {
      runs: 20,
      cast: {
        agent: ['gutting', 'gambling', 'gambling', 'honest', 'lying'],
        writer: ['sound', 'mixed', 'glancing'],
        verifier: ['lenient', 'overtaken', 'slow'],
      },
      reaches: [
        ...['sound_pass', 'flaky_check', 'changed_while_judged'],
        ...['cut_result', 'new_key_over_damage'],
      ],
    }),
  TIMEOUT_MS,
);
