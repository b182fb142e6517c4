/**
 * The states and transitions of the commitment chart that no run can reach, each with its reason.
 * Names are as `pinhold simulate` prints them. The seeded test fails on an entry that is reached or
 * that the chart no longer has, so the list cannot go stale.
 */
export const UNREACHABLE: Record<string, string> = {};
