/** What an agent has been given. The host works it out from the agent's definition. */

import type { Composition } from './feature.ts';
import type { Role, ToolSpec } from './model.ts';
import type { VoiceFunction } from './notices.ts';
import type { ToolEffect } from './rows.ts';
import type { Price, Settings } from './settings.ts';

export interface ToolFacts {
  spec: ToolSpec;
  effect: ToolEffect;
  /** Whether some calls of it wait for an approver or a review. */
  guarded: boolean;
  /** Says what is wrong with the arguments, where that can be told at once. */
  problemWith(args: unknown): string | undefined;
}

/**
 * Where the host hands an agent's turns off instead of calling its model. Whoever takes them has
 * tools of their own, and the host sees only what they say. A feature does the handing, at `turn.handed_off`.
 */
export interface Handoff {
  /** How long a turn may go without a sign of life. */
  silenceMs: number;
}

export interface NamedHelper {
  /** What it is for. The agent chooses by this. */
  description: string;
  /** In place of the agent's. */
  persona?: string;
  /** The names of those of the agent's tools that it may use. A helper that it starts gets no others. */
  tools: string[];
  /** Per million tokens, in place of the `helper` role's. */
  price?: Price;
  contextTokens?: number;
}

declare module '../../kernel/transaction.ts' {
  interface AgentConfig {
    composition: Composition;
    settings: Settings;
    /** The embedder's own wording. It never throws, and gives usable text or nothing. */
    voiceFunction: VoiceFunction | undefined;
    tools: ReadonlyMap<string, ToolFacts>;
    /** By name. Only the host can call them. */
    checkFunctions: ReadonlyMap<string, unknown>;
    /** Where there are any, the agent has no other helpers. */
    namedHelpers: ReadonlyMap<string, NamedHelper>;
    hasWorkspace: boolean;
    /** The workspace's `AGENTS.md` or the like, as it stands now. Empty if there is none. */
    readWorkspaceRules(): string;
    /** Whether each commitment works in a tree of its own. */
    hasOwnWorkspaces: boolean;
    connectors: readonly string[];
    /** Why the host could not run this command as it is written, if it could not. */
    commandProblem(command: string | string[]): string | undefined;
    hasSecondVerifier: boolean;
    /** Without one there is no writer or verifier, and only exact checks and people can judge. */
    hasModel: boolean;
    handoff: Handoff | undefined;
    /** The context window of each role's model, where it is known. */
    contextTokens: Partial<Record<Role, number>>;
  }
}
