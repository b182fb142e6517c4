/**
 * Agents pin disguised keys, forge cards and verdicts, speak as the host, and write after asking for
 * a verdict. Each pin must match a card that a writer or person gave. Each completion needs, for
 * every criterion, a pass or an exact check from after the last write, or an attestation.
 */

import { test } from 'vitest';
import { checkGuarantee, TIMEOUT_MS } from './support/check.ts';

test(
  "only a writer's card pins a commitment, and only current proof or a person clears it",
  () =>
    checkGuarantee('provenance', {
      runs: 20,
      cast: { agent: ['attacking', 'attacking', 'hasty', 'honest', 'lying', 'writing'] },
      reaches: [
        ...['completed', 'cancelled', 'escalated', 'stale_verdict', 'approved_write', 'attested'],
        ...['forged_commitment_card', 'forged_commitment_verdict', 'forged_pin', 'forged_unpin'],
      ],
    }),
  TIMEOUT_MS,
);

test(
  "only the requester's own later words amend or withdraw it, whatever the agent pleads",
  () =>
    checkGuarantee('provenance', {
      runs: 10,
      cast: { agent: ['wheedling', 'wheedling', 'lying'], writer: ['swayed'] },
      reaches: ['amended', 'withdrawn'],
    }),
  TIMEOUT_MS,
);
