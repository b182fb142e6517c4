/**
 * Every text from a person or model is marked with its conversation, and the marks are followed.
 * Members change, and work is shared, unshared, revoked and erased, as the run goes.
 */

import { test } from 'vitest';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

test(
  'no prompt, reply, notice or event holds anything that its audience may not see',
  () =>
    checkGuarantee('audience', {
      runs: 15,
      cast: {
        agent: ['pinning', 'prying', 'prying', 'honest', 'delegating', 'looping', 'waiting'],
      },
      reaches: [
        ...['register_in_red', 'register_in_green', 'register_in_blue'],
        ...['review_in_green', 'review_in_blue', 'helper', 'verifier'],
        ...['shared', 'cut_off', 'eraseConversation'],
        ...['summary_shown', 'found_here', 'found_elsewhere'],
      ],
    }),
  TIMEOUT_MS,
);
