import type { Json } from '../../kernel/json.ts';
import type { ActorKind, Fault } from '../../kernel/transaction.ts';
import type { DraftCard } from '../../pins/cards.ts';
import type { Report } from '../../pins/verdicts.ts';
import type { Attachment } from './attachments.ts';
import type { ModelFailure, Reply, Role, TokenUsage, ToolCall, TypedAnswer } from './model.ts';
import type { Note, Stretch } from './rows.ts';

/** Why a turn began. Only `message` makes it a foreground turn. `outside`: its agent called in. */
export type Cause = 'message' | 'attempt' | 'result' | 'pins' | 'reminder' | 'brief' | 'outside';

/** On whose behalf work is done. */
export interface Principal {
  /** The top-level conversation, whose audience may see the work. */
  origin: string;
  sender: string;
  /** The message whose embedder's context tools receive. */
  message: string;
}

/** What a turn gains by owning a commitment. */
export interface AttemptBudget {
  commitment: string;
  accounts: string[];
  /** The turn's whole call limit under this commitment. */
  calls: number;
  needsBaseline: boolean;
}

export interface TurnLimits {
  calls: number;
  /** The limit while it owns no work. */
  conversationCalls: number;
  ms: number;
  historyTokens: number;
  outputTokens: number;
}

export interface TurnInput extends Principal {
  id: string;
  at: number;
  role: Role;
  cause: Cause;
  parent: { kind: ActorKind; id: string };
  conversation: string;
  thread: string;
  /** The offset of the transcript entry that says what this turn is for. */
  opening: number;
  /** Fixed when the turn starts, so that changed settings do not touch it. */
  limits: TurnLimits;
  accounts: string[];
  /** Commitments that it works for without owning them, as a sub-agent does. */
  serves: string[];
  budgets: AttemptBudget[];
  /** The final call that any sub-agent but a helper owes, and how many tries it has at it. */
  owed: { call: string; key: string; criteria: string[]; tries: number; mayWait: boolean } | null;
  /** Set where the agent runs elsewhere: the turn calls no model, and waits this long to hear from it. */
  silenceMs?: number;
}

export interface TurnContext extends Omit<TurnInput, 'at' | 'budgets'> {
  owns: string[];
  /** Owned commitments whose baseline has yet to be taken. */
  unprepared: string[];
  /** Tool calls of the last reply that have no result yet. The first is the one in hand. */
  pending: ToolCall[];

  calls: number;
  toolCalls: number;
  tokens: number;
  /** Failures of the present call. A retry is not a new call, and is not charged. */
  retries: number;
  /** Times that the present call has been shortened. */
  squeezes: number;
  repairs: number;
  /** Unusable cards or verdicts. */
  strikes: number;

  /** Time worked up to `markedAt`. Outages, holds and a host's downtime do not count. */
  workedMs: number;
  markedAt: number;
  /** The last thing that went wrong, in words for a person. */
  problem: string | null;
  /** Set while the turn is handed off. `isWaiting`: for an approver. */
  handoff?: { silenceMs: number; isWaiting: boolean };
}

export type FinalCall =
  | { card: DraftCard }
  /** The words with which the requester called the work off. */
  | { withdrawn: string }
  | { report: Report }
  | { text: string }
  /** An agent chose not to answer. */
  | { silence: true }
  /** What a feature's sub-agent made of its text. */
  | { reading: Json };

export type Ending =
  | 'answered'
  | 'delivered'
  | 'limited'
  | 'out_of_allowance'
  | 'timed_out'
  | 'unreachable'
  | 'failed'
  | 'stopped';

/** How the turn of any sub-agent but a helper ended. */
export interface SubagentEnded {
  type: 'subagent.ended';
  turn: string;
  ending: Ending;
  result: FinalCall | null;
  triesUsed: number;
  problem: string | null;
}

/** For a guard or an assign that a chart uses only on this event. */
export function subagentEnd({ event }: { event: { type: string } }): SubagentEnded {
  if (event.type !== 'subagent.ended') throw new Error(`${event.type} is not a sub-agent's end`);
  return event as SubagentEnded;
}

/** What a turn does when the last commitment that it owns is taken from it. */
export type Halt = 'always' | 'in_background' | 'never';

/** What a call was shown beyond its thread. It joins the thread together with the reply. */
export interface Shown {
  /** The ordinals of inbox items. */
  read: number[];
  note?: Note;
  /** Set if the call began a new one. */
  stretch?: Stretch;
  /** A digest of the whole request. */
  digest?: string;
  /** The hashes of the attachments that were sent. */
  attachments?: string[];
}

export type TurnEvent =
  | { type: 'baseline.taken'; commitment: string }
  | { type: 'call.allowed' }
  | { type: 'handoff.allowed'; silenceMs: number }
  | { type: 'call.refused'; because: 'allowance' | 'block' | 'daily_cap' | 'card' }
  | { type: 'drafting.ended' }
  /** The call was paid for and stored, but its agent was stopped before it began. */
  | { type: 'block.placed' }
  | { type: 'block.lifted' }
  | { type: 'job.unclaimed' }
  | { type: 'job.claimed' }
  | ({ type: 'model.replied'; reply: Reply } & Shown)
  /** `canShorten`: the request held something that another try could leave out. */
  | { type: 'model.failed'; failure: ModelFailure; canShorten?: boolean }
  /** The call is still open, and nothing has come for a while. */
  | { type: 'model.silent' }
  /** A long call is still sending. */
  | { type: 'model.heard' }
  | { type: 'tool.returned'; result: Json; isError: boolean; attached?: Attachment[] }
  | { type: 'final.accepted'; result: FinalCall }
  | { type: 'outside.heard'; isWaiting?: boolean }
  | { type: 'outside.called'; call: ToolCall }
  | { type: 'outside.spent'; usage: TokenUsage }
  /** It has stopped short, or its value does not fit, so the turn is to be handed off again. */
  | { type: 'outside.paused'; misfit?: string }
  | { type: 'outside.failed'; problem: string }
  | { type: 'outside.finished'; text: string | null; typed?: TypedAnswer }
  | { type: 'commitment.joined'; budget: AttemptBudget }
  | { type: 'commitment.left'; commitment: string; halt: Halt }
  /** `parked`: its effect was stored by a host that never began it. */
  | { type: 'host.started'; parked: boolean }
  | { type: 'time.up' }
  /** The host has already moved the turn's timers. */
  | { type: 'clock.jumped'; by: number }
  | { type: 'stop' }
  | Fault;

declare module '../../kernel/transaction.ts' {
  interface Actors {
    turn: { context: TurnContext; event: TurnEvent; input: TurnInput };
  }
}
