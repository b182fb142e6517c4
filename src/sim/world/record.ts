/** What happened outside the host, as its models, tools, chat platform and people each saw it. */

import type { ModelReply, ModelRequest, Role } from '../../../actors/core/protocols/model.ts';
import type { ToolEffect } from '../../../actors/core/protocols/rows.ts';
import { canonical, type Json } from '../../../actors/kernel/json.ts';
import type { Outgoing } from '../../../host/adapters/connectors/port.ts';
import type { OperationName } from '../../../host/operations/index.ts';

interface Entry {
  /** Its place among all the entries of the run. Unlike the clock, this never goes back. */
  order: number;
  at: number;
}

export interface ModelCall extends Entry {
  role: Role;
  request: ModelRequest;
  /** Set once the model has answered. A malformed model may give anything. */
  reply?: ModelReply;
}

export interface ToolRun extends Entry {
  tool: string;
  effect: ToolEffect;
  /** As the model gave them. */
  args: Json;
  target: string | undefined;
  conversation: string;
  commitments: string[];
  idempotencyKey: string;
  /** Set once the tool has returned, whether or not the host heard. */
  result?: unknown;
  /** Whether the tool itself threw. */
  hasFailed: boolean;
}

export interface Send extends Entry, Outgoing {}

/** An operation that a person tried. */
export interface Act extends Entry {
  operation: OperationName;
  input: Record<string, unknown>;
  isAcknowledged: boolean;
}

export interface RunRecord {
  calls: ModelCall[];
  reads: ToolRun[];
  writes: ToolRun[];
  sends: Send[];
  acts: Act[];
}

/** The same for two calls of a tool exactly when they ask for the same thing. */
export function signatureOf(tool: string, args: unknown): string {
  return `${tool} ${canonical((args ?? null) as Json)}`;
}

/** The tool calls in a reply, however malformed it is. */
export function toolCallsOf({ reply }: ModelCall): { name: string; args: Record<string, Json> }[] {
  if (!Array.isArray(reply?.toolCalls)) return [];
  return reply.toolCalls.map(({ name, args }) => ({
    name,
    args: typeof args === 'object' && args !== null ? (args as Record<string, Json>) : {},
  }));
}

/** Lists by key, for invariants that must not search the whole record at every step. */
export class Groups<T> {
  readonly #groups: Map<string, T[]> = new Map();

  of(key: string): readonly T[] {
    return this.#groups.get(key) ?? [];
  }

  add(key: string, item: T): void {
    const group = this.#groups.get(key);
    if (group) group.push(item);
    else this.#groups.set(key, [item]);
  }
}
