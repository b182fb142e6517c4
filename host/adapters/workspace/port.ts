/** The folder that an agent works in. */

import type { Json } from '../../../actors/kernel/json.ts';
import type { CommandCheck } from '../../../actors/pins/checks.ts';
import type { Tool } from '../tools/port.ts';
import type { Fingerprints } from './state.ts';

export interface CommandResult {
  /** `null` if it could not start, timed out or was killed; `output` then says which. */
  exitCode: number | null;
  /** The tail of what it printed on both streams. */
  output: string;
}

export interface Comparison {
  /** Protected files that were changed, added or removed, each with which of those it was. */
  touched: string[];
  /** What changed anywhere in the workspace. It says what it leaves out, and is empty only if nothing changed. */
  diff: string;
}

/** The baseline of earlier work that was never verified, and which changes since are that work's. */
export interface Unverified {
  baseline: Json;
  protect: readonly string[];
  isOwn(name: string): boolean;
}

/** What a cluster asks of a workspace, which every host must see alike. */
export interface SharedStorage {
  /** In place of the data folder, for the trees that commitments have to themselves. */
  home: string | undefined;
  /** The folders by which hosts know each workspace. No tool or scan may see them. */
  marks: readonly string[];
  /** Gives a function that throws unless the folder is the one that the other hosts have. */
  watch(folder: string): () => void;
}

export interface Workspace {
  /** The file tools, the shell if it is on, and one tool for each declared command. */
  tools: Tool[];
  /** The project's instructions for agents as they stand now, or nothing. Never throws. */
  rules(): string;
  /** Runs without a shell or the host's secrets. Rejects only when aborted. */
  runCommand(check: CommandCheck, signal: AbortSignal): Promise<CommandResult>;
  /** Every file but the volatile ones. By `content`, a file that was put back is the same again. */
  scan(by: 'content' | 'stamp'): Promise<Fingerprints>;
  /**
   * Notes enough of the present state for `compare`, as if the `unverified` changes, oldest first,
   * had yet to be made. The host stores what it returns.
   */
  baseline(protect: readonly string[], unverified?: readonly Unverified[]): Promise<Json>;
  /** `byproducts` are the files that the checks are known to write. */
  compare(
    baseline: Json,
    protect: readonly string[],
    byproducts?: ReadonlySet<string>,
  ): Promise<Comparison>;
  /** The baseline with the text of only those files that have changed since. */
  thinned(baseline: Json): Promise<Json>;
  /** That part of a comparison alone, which costs far less. */
  touched(baseline: Json, protect: readonly string[]): Promise<Comparison['touched']>;

  /** Where it is on disk, for a runner. Missing where only its commitments have folders. */
  folder?(): Promise<string>;
  /** Copies that folder into a backup, without the host's own files or the backup itself. */
  copyTo?(folder: string, backup: string): Promise<void>;

  /** Whether each commitment has a tree of its own. If not, `checkpoint` and `discard` do nothing. */
  readonly perCommitment: boolean;
  /** Where this commitment's checks, baseline and comparison belong. */
  of(commitment: string): Workspace;
  /**
   * Saves a copy, from which the commitment's tree is restored if it is ever lost. If it fails or is
   * aborted it rejects, and both the live tree and the last checkpoint are as they were.
   */
  checkpoint(commitment: string, signal: AbortSignal): Promise<void>;
  /** Removes the commitment's tree and its checkpoint. Safe to repeat. */
  discard(commitment: string): Promise<void>;
}
