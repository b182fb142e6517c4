import { test } from 'vitest';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

const cast = { agent: ['honest', 'honest', 'lying', 'settling'] };

test(
  'each occurrence of a duty ends once, in order and for a reason',
  () =>
    checkGuarantee('ledger', {
      runs: 10,
      cast,
      reaches: [
        'occurrence_satisfied',
        'occurrence_waived',
        'occurrence_missed',
        'note_failed',
        'reminder_sent',
      ],
    }),
  TIMEOUT_MS,
);

test(
  'a source opens one commitment for an item, and only a whole listing without it ends that',
  () =>
    checkGuarantee('sources', {
      runs: 10,
      cast,
      reaches: ['item_opened', 'item_withdrawn', 'partial_scan'],
    }),
  TIMEOUT_MS,
);
