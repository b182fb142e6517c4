/** A runner takes an agent's turns in place of its model: one prompt in, and one answer out. */

import type { Handoff } from '../../../actors/core/protocols/config.ts';
import type { ToolSpec } from '../../../actors/core/protocols/model.ts';
import type { PermissionRequest } from '../../../actors/features/runners/permissions.ts';
import type { Answer, Prompts, ToolReport } from '../../../actors/features/runners/run.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import type { Tool } from '../tools/port.ts';

export interface Run extends Prompts {
  conversation: string;
  /** The folder to work in. */
  workspace: string | undefined;
  /** Aborts when the run must stop. */
  signal: AbortSignal;
  /** Aborts when a person has said more, which the next prompt will hold. */
  steered: AbortSignal;
  tools: ToolSpec[];

  /** Resolves once it is durable. */
  keepSession(id: string): Promise<void>;
  /** Any sign of life. */
  heard(): void;
  onText(text: string): void;
  report(report: ToolReport): void;
  /** Waits for an approver. Rejects if the run is stopped or steered first. */
  permit(request: PermissionRequest): Promise<boolean>;
  callTool(name: string, args: unknown): Promise<Json>;
  news(): Promise<string>;
}

export interface Runner extends Handoff {
  /** For an ACP agent: its program, and the kinds of request that need no approver. */
  acp?: { program: string; allow: string[] };
  /** What it needs among the agent's tools. */
  tools: Tool[];
  /** Settles only once the runner is at rest, or has been given up on. */
  run(run: Run): Promise<Answer>;
  /** The same runner for one shard of a cluster. Closing that ends only what it has started. */
  forShard?(): Runner;
  close(): Promise<void>;
}

/** A failure that no further try can cure until a person acts. */
export class RunnerUnusable extends Error {
  override readonly name: string = 'RunnerUnusable';
}
