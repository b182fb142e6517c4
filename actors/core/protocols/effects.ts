/** The work outside a step that the core's charts ask for. */

import type { ToolCheck } from '../../pins/checks.ts';
import type { SubagentRole } from './model.ts';

export type CoreEffect =
  /** A top-level agent's model call, made in the host so that it can stream. */
  | { kind: 'model' }
  /** A sub-agent's model call, made by a worker. */
  | { kind: 'job'; role: SubagentRole }
  /** Note the state of the workspace before any work on a commitment. */
  | { kind: 'baseline'; commitment: string }
  /** Validate a tool call's arguments, and learn its target and whether it needs approval. */
  | { kind: 'vet' }
  | { kind: 'tool' }
  /** Send a message through its conversation's connector. */
  | { kind: 'send' }
  /** Save, or remove for good, a commitment's own workspace. */
  | { kind: 'checkpoint' }
  | { kind: 'discard'; commitment: string }
  /** Run a card's exact checks and compare the workspace with its baseline. */
  | { kind: 'inspect' }
  /** See whether the workspace is still as it was when a verifier began. */
  | { kind: 'confirm' }
  /** Run the check that a waiting commitment is waiting on. */
  | { kind: 'poll'; check: ToolCheck };

declare module '../../kernel/transaction.ts' {
  interface Effects {
    core: CoreEffect;
  }
}
