/** The workspace's fixed bounds, each with its reason. */

const KB = 1_024;
const MB = 1_024 * KB;

export const BOUNDS = {
  /** A file is held in memory whole to be read, searched or edited. */
  fileBytes: 16 * MB,
  /** More than these would crowd everything else out of a model's context. */
  listedFiles: 2_000,
  matches: 300,
  omittedNames: 20,
  matchCharacters: 500,
  outputBytes: 16 * KB,
  rulesCharacters: 32_000,
  /** For one pattern on one file. Only runaway backtracking comes near it. */
  patternMs: 3_000,

  commandSeconds: 600,
  shellSeconds: 3_600,
  /** Linux takes 128 KB in one argument, and a character may need three bytes. */
  shellCharacters: 40_000,
  /** For a sandbox's trial run, which takes a moment unless the machine is very busy. */
  probeSeconds: 20,
  /** Each is a mount, and the time to make them grows with the square of their number. */
  readOnlyPaths: 500,
  /** Between asking a command to stop and killing it. Shorter than the grace that a tool gets. */
  stopMs: 750,

  /** For saving or removing a commitment's tree. Its work waits for a checkpoint. */
  treeSeconds: 600,

  // A baseline is one value in the database, and so is a diff.
  hashedFiles: 100_000,
  scannedFiles: 1_000_000,
  baselineTextBytes: 12 * MB,
  keptFileBytes: 512 * KB,
  diffCharacters: 4_000_000,
  patchCharacters: 1_000_000,
  /** The summary that opens a diff. More names than fit are counted there, and listed at its end. */
  summaryCharacters: 20_000,
  /** Of the changes in dependency and build folders, so many are shown and the rest only named. */
  bulkShown: 200,
  patchMs: 500,
  /** A patch that takes longer is made on another thread. */
  quickPatchMs: 20,
  diffMs: 20_000,
  /** A file system's clock moves in steps, and a second change within one leaves no trace. */
  clockStepMs: 20,
} as const;
