/** The workspace's fixed bounds, each with its reason. */

const KB = 1_024;
const MB = 1_024 * KB;

export const BOUNDS = {
  /** A file is held in memory whole to be read, searched or edited. */
  fileBytes: 16 * MB,
  /** More than these would crowd everything else out of a model's context. */
  listedFiles: 2_000,
  matches: 300,
  matchCharacters: 500,
  outputBytes: 16 * KB,
  /** For one pattern on one file. Only runaway backtracking comes near it. */
  patternMs: 3_000,

  commandSeconds: 600,
  /** Between asking a command to stop and killing it. Shorter than the grace that a tool gets. */
  stopMs: 750,

  /** For saving or removing a commitment's tree. Its work waits for a checkpoint. */
  treeSeconds: 600,

  // A baseline is one value in the database, and a diff is one part of the verifier's prompt.
  baselineFiles: 100_000,
  baselineTextBytes: 12 * MB,
  diffedFileBytes: 512 * KB,
  diffCharacters: 60_000,
  diffNameCharacters: 30_000,
  patchCharacters: 12_000,
  patchMs: 200,
  diffMs: 5_000,

  /** A walk gives the rest of the host a turn this often. */
  sliceMs: 10,
} as const;
