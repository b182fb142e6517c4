/**
 * All that the host says to people, as facts. A voice puts them into words: see `../voice/`. A new
 * notice is an entry here, or in a feature's addition to `Notices`, and a row of its `Wordings`.
 */

import type { Json } from '../../kernel/json.ts';
import type { RefusalCode } from '../../kernel/refusal.ts';
import type { Attester } from '../../pins/cards.ts';
import type { Finding, Objection } from '../../pins/verdicts.ts';
import type { Attribution, CommitmentStatus } from './commitment.ts';
import type { Role } from './model.ts';
import type { Amounts } from './rows.ts';
import type { WaitReason } from './waits.ts';

export const VOICES = ['technical', 'plain'] as const;

/** A commitment, as a notice names it. */
export interface NamedWork {
  id: string;
  key: string;
  /** What was asked for, in one line. Empty once that may no longer be shown. */
  title: string;
  requester: string;
}

/** What the last verdict found. */
export interface Judged {
  attempt: number;
  findings: Finding[];
  objections: Objection[];
}

/** A tool call. Its `args` are left out once they may no longer be shown. */
export interface NamedCall {
  id: string;
  tool: string;
  args?: Json;
}

type About<Facts = unknown> = { work: NamedWork } & Facts;
type Nothing = Record<never, never>;

/** Times are milliseconds since 1970. An `answer` is one of the agent's that nobody has been shown. */
export interface WorkNotices {
  /** The sign of work, where replies are held. */
  working: Nothing;
  /** `followsReply`: the agent's own reply was held, and has just been shown. */
  verified: About<{
    summary: string;
    findings: Finding[];
    answer: string | null;
    followsReply: boolean;
  }>;
  failed: About<{ reason: string }>;
  cancelled: About<Attribution>;
  closed_incomplete: About<Attribution>;
  escalated: About<{ reason: string; verdict: Judged | null }>;
  paused: About;
  allowance_spent: About<{
    measure: keyof Amounts;
    attempts: number;
    calls: number;
    isEstimate: boolean;
    verdict: Judged | null;
  }>;
  deadline_passed: About<{ deadline: number; verdict: Judged | null }>;
  review_due: About<{ verdict: Judged | null }>;
  many_waits: About<{ times: number }>;

  question: About<{ question: string }>;
  /** It cannot be done as asked, and the requester must say how to go on. */
  impasse: About<{ verdict: Judged | null; answer: string | null }>;
  access_needed: About<{ question: string }>;
  confirmation_needed: About<{
    criteria: { text: string; attester: Attester }[];
    answer: string | null;
  }>;
  awaiting_signal: About<{ signal: string }>;
  awaiting_check: About<{ check: string }>;
  /** Told only in place of a held reply. */
  awaiting_time: About<{ until: number }>;

  first_criteria_amended: About<{ change: string }>;
  amended: About<{ change: string }>;
  amended_by_operator: About<{ change: string } & Attribution>;
  answered_by_operator: About<{ by: string; answer: string }>;
  not_amended: About<{ hasFixedCriteria: boolean }>;
  amendment_failed: About<{ reason: string }>;

  /** The line under a reply. `isBeingChecked`: the reply's own work is about to be judged. */
  status_line: {
    open: NamedWork[];
    ended: (NamedWork & { status: CommitmentStatus })[];
    isBeingChecked: boolean;
  };
  not_recorded: { because: 'offer_lapsed' | 'no_room' };
  ending_proposed: {
    requester: string;
    items: About<{ action: 'cancel' | 'close_incomplete'; reason: string }>[];
  };
  checked: { items: About<{ status: CommitmentStatus }>[] };
}

export interface HostNotices {
  approval_needed: {
    call: NamedCall;
    approvers: string[];
    /** Whether an approver may be among those who read it. */
    isApproverHere: boolean;
    /** From 2 on, it tells the request from others that are open: "approve 2". */
    number: number;
    /** What its review had against it. */
    concern: { code: RefusalCode; message: string } | null;
  };
  result_unknown: { call: NamedCall; requester: string; reason: string };

  no_answer: { reason: string; hasOpenWork: boolean };
  broke_off: { reason: string };
  delayed: { role: Role } & (
    | { because: 'worker' | 'slow' | 'silence' }
    | { because: 'provider'; problem: string | null }
  );
  daily_cap: { until: number; isEstimate: boolean };
  agent_blocked:
    | { because: 'stopped' | 'disabled' }
    | { because: 'credentials' | 'credit'; problem: string | null };
  model_warning: { role: Role; message: string };
  queue_full: { message: string };

  /** For operators. It names work without its title, and by its key only where that may be seen. */
  digest: {
    agent: string;
    open: number;
    stuck: number;
    items: {
      id: string;
      key: string | null;
      status: CommitmentStatus;
      waitingFor: WaitReason | null;
      createdAt: number;
    }[];
  };
}

export interface CommandAnswers {
  cleared: Nothing;
  may_not_clear: { owner: string };
  stopped: { cancelled: NamedWork[] };
  stopped_unanswered: Nothing;
  open_work: { items: About<{ status: CommitmentStatus }>[] };
  confirmed: { items: NamedWork[] };
  /** An item that has `changed` since the proposal is left as it is. */
  ending_confirmed: { items: About<{ status: CommitmentStatus | undefined; changed: boolean }>[] };
  nothing_to_confirm: Nothing;
  may_not_confirm: { requester: string };
  decided: { approved: boolean };
  not_decided: { code: RefusalCode; message: string };
  /** Several calls await approval, and the answer did not say which it is for. */
  which_call: { calls: (NamedCall & { number: number })[] };
}

/** The facts of each kind of notice. A feature adds its own. */
export interface Notices extends WorkNotices, HostNotices, CommandAnswers {}

export type NoticeOf<Kind extends keyof Notices> = Kind extends unknown
  ? { kind: Kind } & Notices[Kind]
  : never;

export type Notice = NoticeOf<keyof Notices>;

/** Where the person is whom a notice is for. */
export interface Listener {
  timeZone: string;
  locale: string | undefined;
}

export interface Wording<Facts> {
  technical(facts: Facts): string;
  /** No keys, ids, commands, ISO times or talk of the machinery. `null` only if nobody need act or wonder. */
  plain(facts: Facts, listener: Listener): string | null;
}

export type Wordings<Some> = { [Kind in keyof Some]: Wording<Some[Kind]> };

export interface VoiceContext extends Listener {
  /** What the outside world calls it. */
  conversation: string;
  /** What is said otherwise. `null` where the plain voice says nothing. */
  text: string | null;
}

/**
 * Words a notice, at once and with no side effects: it runs inside a step, and may be asked twice.
 * If it throws or gives no text, `context.text` is said.
 */
export type VoiceFunction = (notice: Notice, context: VoiceContext) => string | null | undefined;
