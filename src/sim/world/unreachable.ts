/**
 * The states and transitions of the commitment chart that no run can reach, each with its reason.
 * Names are as `pinhold simulate` prints them. The seeded test fails on an entry that is reached or
 * that the chart no longer has, so the list cannot go stale.
 */
export const UNREACHABLE: Record<string, string> = {
  'active.work.waiting.attestation: verification.requested':
    'It is there to make `can` say no, and the sender asks `can` first.',
  'active.work.escalated: stopped':
    'A stop goes only to work on the agenda, and escalated work is not on it.',
  'active.work.paused: stopped':
    'A stop goes only to work on the agenda, and paused work is not on it.',
};
