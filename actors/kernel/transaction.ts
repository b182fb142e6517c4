/**
 * The seam between the charts and the host.
 *
 * A chart decides with guards and `assign`. Whatever else it wants done (writing a row, messaging
 * another actor, asking for an effect) is a *host action*: a named action that does nothing under stock
 * XState. The host's step runs each host action after the transition, against a `AgentTransaction` that turns every
 * change into one record. A host action is synchronous and depends only on its arguments.
 */

import type { StateValue } from 'xstate';
import type { AgentContext, AgentEvent } from '../core/protocols/agent.ts';
import type { Announcement } from '../core/protocols/announcements.ts';
import type { CallContext, CallEvent, CallInput } from '../core/protocols/call.ts';
import type {
  CommitmentContext,
  CommitmentEvent,
  CommitmentInput,
} from '../core/protocols/commitment.ts';
import type {
  ConversationContext,
  ConversationEvent,
  ConversationInput,
} from '../core/protocols/conversation.ts';
import type { DeliveryContext, DeliveryEvent, DeliveryInput } from '../core/protocols/delivery.ts';
import type { Effect } from '../core/protocols/effects.ts';
import type { ToolSpec } from '../core/protocols/model.ts';
import type { Reads, ToolEffect, Writes } from '../core/protocols/rows.ts';
import type { Settings } from '../core/protocols/settings.ts';
import type { TurnContext, TurnEvent, TurnInput } from '../core/protocols/turn.ts';
import type {
  VerificationContext,
  VerificationEvent,
  VerificationInput,
} from '../core/protocols/verification.ts';
import type {
  WorkspaceContext,
  WorkspaceEvent,
  WorkspaceInput,
} from '../core/protocols/workspace.ts';
import type { IntakeContext, IntakeEvent } from '../features/capture/protocol.ts';
import type { LedgerActors } from '../features/ledger/obligation/kinds.ts';
import type { SourceActors } from '../features/sources/kinds.ts';

export interface Actors extends LedgerActors, SourceActors {
  agent: { context: AgentContext; event: AgentEvent; input: { id: string } };
  conversation: {
    context: ConversationContext;
    event: ConversationEvent;
    input: ConversationInput;
  };
  intake: { context: IntakeContext; event: IntakeEvent; input: IntakeContext };
  turn: { context: TurnContext; event: TurnEvent; input: TurnInput };
  call: { context: CallContext; event: CallEvent; input: CallInput };
  commitment: { context: CommitmentContext; event: CommitmentEvent; input: CommitmentInput };
  verification: {
    context: VerificationContext;
    event: VerificationEvent;
    input: VerificationInput;
  };
  delivery: { context: DeliveryContext; event: DeliveryEvent; input: DeliveryInput };
  workspace: { context: WorkspaceContext; event: WorkspaceEvent; input: WorkspaceInput };
}

export type ActorKind = keyof Actors;

/** The step stamps each event with the time. Stock XState's own timer events have none. */
export type Timed<E> = E & { at?: number };

/** Sent to an actor when a step of its own, or of the named child, had to be set aside. */
export type Fault = { type: 'fault'; reason: string; child?: string };

export interface ActorView<K extends ActorKind> {
  value: StateValue;
  context: Actors[K]['context'];
  matches(value: StateValue): boolean;
  hasTag(tag: string): boolean;
  can(event: Actors[K]['event']): boolean;
}

export interface ToolFacts {
  spec: ToolSpec;
  effect: ToolEffect;
  /** Whether some calls of it wait for an approver. */
  guarded: boolean;
  /** Says what is wrong with the arguments, where that can be told at once. */
  problemWith(args: unknown): string | undefined;
}

/** What the agent has been given, as of this step. */
export interface AgentConfig {
  settings: Settings;
  tools: ReadonlyMap<string, ToolFacts>;
  hasWorkspace: boolean;
  /** Whether each commitment works in a tree of its own. */
  hasOwnWorkspaces: boolean;
  connectors: readonly string[];
  /** Why the host could not run this command as it is written, if it could not. */
  commandProblem(command: string | string[]): string | undefined;
  hasSecondVerifier: boolean;
}

/** What can be seen of one agent, inside a step or between steps. */
export interface AgentReader extends Reads, AgentConfig {
  agent: string;
  now: number;
  /** Gives `undefined` for an actor that does not exist or whose snapshot is set aside. */
  peek<K extends ActorKind>(kind: K, id: string): ActorView<K> | undefined;
}

export interface AgentTransaction extends AgentReader, Writes {
  newId(prefix: string): string;
  /** Unguessable. */
  newSecret(): string;
  /** Rises with every use, across all of the agent's steps. */
  nextOrdinal(): number;
  /** The ids of the agent's actors of a kind that have not ended. */
  live(kind: ActorKind): string[];

  spawn<K extends ActorKind>(kind: K, parent: string | null, input: Actors[K]['input']): void;
  /** Delivered later in this step, in the order sent. An ended actor ignores it. */
  send<K extends ActorKind>(kind: K, id: string, event: Actors[K]['event']): void;

  /** Replaces the actor's effect. Its result comes back to the actor as an event. */
  request(actor: string, effect: Effect): void;
  /** Aborts the actor's effect and ignores its result. */
  withdraw(actor: string): void;
  /** Aborts the actor's effect but still wants to know how it ended. */
  interrupt(actor: string): void;

  announce(origin: string, announcement: Announcement): void;
}

export interface ActionArgs<K extends ActorKind> {
  context: Actors[K]['context'];
  event: Timed<Actors[K]['event']>;
}

export type Perform<K extends ActorKind, P> = (
  tx: AgentTransaction,
  args: ActionArgs<K>,
  params: P,
) => void;

export type HostAction<K extends ActorKind, P = undefined> = ((
  args: ActionArgs<K>,
  params: P,
) => void) & {
  perform: Perform<K, P>;
};

export function hostAction<K extends ActorKind, P = undefined>(
  perform: Perform<K, P>,
): HostAction<K, P> {
  return Object.assign(() => {}, { perform });
}
