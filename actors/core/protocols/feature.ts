/**
 * How a feature plugs in. The core imports none: it asks every feature of its composition, and tells
 * each what has happened. Features do not name each other either, so any one can be left out.
 */

import type { z } from 'zod';
import type { Chart } from '../../kernel/chart.ts';
import type { Json } from '../../kernel/json.ts';
import type { Sliced } from '../../kernel/slices.ts';
import type { Range, Reads } from '../../kernel/tables.ts';
import type {
  ActorKind,
  AgentConfig,
  AgentReader,
  AgentTransaction,
} from '../../kernel/transaction.ts';
import type { Due } from '../../time/due.ts';
import type { Attribution } from './commitment.ts';
import type { HostTool, ToolUser } from './host-tool.ts';
import type { Role } from './model.ts';
import type { Notice, Notices, Wordings } from './notices.ts';
import type { ConversationRow, MessageRow, Summary } from './rows.ts';
import type { Overrides, Settings, SettingsSchema } from './settings.ts';
import type { TurnContext } from './turn.ts';

export interface Feature {
  charts?: Chart[];
  /** Give them types by adding to `FeatureSettings`. */
  settings?: z.ZodRawShape;
  /** Its settings for an agent whose operator turns commitments on. */
  withCommitments?: Overrides;
  /** Name them by adding to `Roles`. */
  roles?: Partial<Record<Role, RoleDefinition>>;
  /** What people can tell the host itself, each after a slash. */
  commands?: Record<string, Command>;
  /** The words for its notices. Give their facts types by adding to `Notices`. */
  wordings?: Partial<Wordings<Notices>>;

  /** Every tool that it has for an agent, and those that one turn is offered. */
  tools?: { all: HostTool[]; offered(reader: AgentReader, turn: ToolUser): HostTool[] };
  /** Lines that a turn's model is shown beside its register. */
  promptSection?(reader: AgentReader, turn: TurnContext): string[];
  /** A paragraph for a role's system prompt. It may change only with the settings. */
  guidance?(reader: AgentReader, role: Role): string | undefined;
  /** Lists, by name, of what else the agent owes the person for whom the turn acts. */
  alsoOwed?(tx: AgentTransaction, turn: TurnContext): Record<string, Json>;
  /** What the host will say or start in a conversation when its time comes. */
  scheduled?(reader: AgentReader, conversation: string): Scheduled[];
  /** What can stand for the start of a thread, the newest last. */
  summariesOf?(reader: AgentReader, thread: string): Summary[] | undefined;
  /** What it knows about a message that its text does not say, for the model. */
  notesOn?(message: MessageRow): string[];

  /** For a message that does not mention the agent. Nothing leaves the choice to the core. */
  addressing?(reader: AgentReader, message: Unaddressed): Addressed | undefined;
  /** Gives `true` if it has put the message in line itself, perhaps as `held`. */
  screen?(tx: AgentTransaction, message: MessageRow, arrival: Arrival): boolean;

  /** Every identity that is the same person as this one. */
  identitiesOf?(reader: AgentReader, identity: string): string[];
  /** Whether a commitment may be shown in a conversation that could not see its origin. */
  isShared?(reader: AgentReader, commitment: string, conversation: string): boolean;

  /** For an agent whose turns are taken outside the host: how long it may go without calling in. */
  silenceMs?(reader: AgentReader): number | undefined;

  /** What an outside turn, or the work that it `owns`, is kept waiting for until a person decides. */
  awaited?(
    reader: AgentReader,
    origin: string,
    turn: { id: string | null; owns: readonly string[] },
  ): Notice | undefined;

  /** What the settings ask for that this agent cannot do, if anything. */
  settingsProblem?(config: AgentConfig, settings: Settings): string | undefined;
  /** For health. */
  warnings?(reader: AgentReader): { code: string; message: string }[];
  /** What a person knows a thing by, if that kind of thing is one of its own. */
  titleOf?(reads: Reads, kind: string, id: string): string | null | undefined;

  /** Does what a change of members calls for. They are stored in the step in which it ends. */
  beforeMembers?(tx: AgentTransaction, conversation: ConversationRow, members: string[]): Sliced;

  /** Erases what it has from a conversation, where that is too much for `conversation.erased`. */
  erase?(tx: AgentTransaction, conversation: string, who: Attribution): Sliced;
  /** Takes up erasures that have left a document under `UNFINISHED`. */
  finishErasing?(tx: AgentTransaction): Sliced;
  /**
   * For retention, by kind of actor: removes what one keeps of work that closed before `cutoff`, and
   * says whether its sub-agents may go too.
   */
  expire?: Partial<
    Record<ActorKind, (tx: AgentTransaction, id: string, cutoff: number) => Sliced<boolean>>
  >;

  on?: { [E in keyof Happenings]?: (tx: AgentTransaction, what: Happenings[E]) => void };
}

/** What features can react to, inside the step in which it happens. */
export interface Happenings {
  /** With a `sender`, only that person's unread messages were dropped. */
  'unread.dropped': { conversation: string; sender?: string };
  /** One of its children was set aside. */
  'conversation.faulted': { conversation: string };
  /** Its thread is still the old one. */
  'conversation.cleared': { conversation: string };
  'conversation.erased': { conversation: string; who: Attribution };
  /** Retention has removed an actor that had ended. */
  'actor.expired': { kind: ActorKind; id: string };

  /** These four are for a top-level agent's turns. `words` are those that it opens with. */
  'turn.opening': { turn: Pick<TurnContext, 'id' | 'origin' | 'sender' | 'cause'>; words: string };
  'model.calling': { turn: TurnContext };
  'turn.handed_off': { turn: TurnContext };
  'turn.ended': { turn: TurnContext; reply: MessageRow | undefined };
  /** A reply that was held when its turn ended has been shown. */
  'reply.released': { turn: Pick<TurnContext, 'id' | 'origin' | 'sender'>; reply: MessageRow };

  /** For a turn of any role, once the reply has joined its thread. */
  'model.replied': { turn: TurnContext };

  /** A conversation is about to be shown something from elsewhere, by a turn if that is known. */
  'source.read': { origin: string; turn: string | null; source: SourceRef };
  /** It may no longer be shown anywhere but where it came from. */
  'source.withdrawn': { source: SourceRef };
  'message.revoked': { message: MessageRow; wasRead: boolean };
  /** The model's memory was taken back to before it read something. */
  'history.rewound': { conversation: string };
  /** Words were taken out of a message, or out of a thread from an offset on. */
  'message.redacted': { message: MessageRow };
  'history.redacted': { conversation: string; thread: string; from: number };
  /** All that the agent did there between two ordinals is withheld. */
  'work.withheld': { conversation: string; span: Range };
}

/** Something that can be read in one conversation and belongs to another, its `lender`. */
export interface SourceRef {
  kind: string;
  id: string;
  lender: string;
}

export interface Scheduled {
  text: string;
  due: Due;
  repeat: string | null;
  /** The turn that set it, if one did. */
  turn: string | null;
}

export type Addressed = 'yes' | 'maybe' | 'no';

export interface Arrival {
  addressed: Addressed;
  replyTo: string | undefined;
}

export interface Unaddressed {
  conversation: string;
  from: string;
  /** What the connector made of it. */
  addressed: Addressed;
  /** Whether some work awaits an answer from its sender. */
  isAsked: boolean;
}

/** Runs for the authenticated sender, and gives what the host answers. */
export type Command = (
  tx: AgentTransaction,
  conversation: ConversationRow,
  from: string,
  argument: string,
) => Notice;

/** All that sets one role's turns apart from another's. */
export interface RoleDefinition {
  system(reader: AgentReader, turn: TurnContext): string;
  /** The call that ends its work. Without one, it ends with an answer. */
  owes?: HostTool;
  /** Its other tools that act on the agent's own state. */
  hostTools?(reader: AgentReader, turn: ToolUser): HostTool[];
  /** Which of the agent's own tools it may use. */
  agentTools: 'all' | 'read_only' | 'none';
  /** Whose model it has, where it is given none. By default the agent's. */
  modelOf?: Role;
  /**
   * While it has no model or worker, or its agent is blocked: it waits and its conversation's people
   * are told, it waits in silence, or it ends at once.
   */
  whenDelayed: 'tell' | 'wait' | 'give_up';
  /** Set if nothing depends on it: its trouble is no commitment's, and no problem for health. */
  isChore?: boolean;
  /** Set if it runs even when the allowance is spent. */
  isAlwaysPaid?: boolean;
  /** Set if its arguments must stay out of the journal. */
  hidesArguments?: boolean;
}

/** The core and its features, put together. */
export interface Composition {
  features: readonly Feature[];
  charts: Record<ActorKind, Chart>;
  roles: Record<Role, RoleDefinition>;
  commands: ReadonlyMap<string, Command>;
  wordings: Wordings<Notices>;
  /** Every host tool of every role. No other tool may take one of their names. */
  hostTools: readonly HostTool[];
  settingsSchema: SettingsSchema;
}

export function react<E extends keyof Happenings>(
  tx: AgentTransaction,
  event: E,
  what: Happenings[E],
): void {
  for (const { on } of tx.composition.features) on?.[event]?.(tx, what);
}

/** What the first feature with an opinion says. */
export function askFeatures<T>(
  { composition }: Pick<AgentConfig, 'composition'>,
  ask: (feature: Feature) => T | undefined,
): T | undefined {
  for (const feature of composition.features) {
    const answer = ask(feature);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

/** Whether the agent has tools of its own, whose calls leave no receipts. */
export function worksUnseen(reader: AgentReader): boolean {
  return reader.handoff !== undefined || externalSilenceMs(reader) !== undefined;
}

/** Set for an agent whose turns are taken outside the host. */
export function externalSilenceMs(reader: AgentReader): number | undefined {
  return askFeatures(reader, (feature) => feature.silenceMs?.(reader));
}
