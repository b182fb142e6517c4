import type { SubagentEnded } from '../../core/protocols/turn.ts';
import type { Json } from '../../kernel/json.ts';
import type { Fault } from '../../kernel/transaction.ts';

export const CAPTURE_MODES = ['off', 'shadow', 'enforce'] as const;

export const INTAKE_STATES = [
  'classifying',
  'in_doubt',
  'asked',
  'ordinary',
  'ignored',
  'admitted',
  'attached',
  'assented',
  'declined',
  'offered',
  'withdrawn',
  'retired',
  'shadowed',
  'dropped',
  'classifier_unavailable',
  'association_unavailable',
] as const;

export type IntakeState = (typeof INTAKE_STATES)[number];

export type Job = {
  key: string;
  summary: string;
  deadline: number | null;
  /** What the host made of the due that was given, or why it could not read it. */
  aboutDue: string | null;
};

/** What the host makes of a classifier's reading, once it has checked it against the record. */
export type Decision =
  | { outcome: 'ordinary' | 'ignored' | 'withdrawn' }
  | { outcome: 'admitted'; job: Job }
  | { outcome: 'attached'; commitment: string }
  | { outcome: 'assented' | 'declined'; offers: string[] }
  | { outcome: 'offered'; jobs: Job[] }
  | { outcome: 'in_doubt'; candidates: string[]; because: 'unsure' | 'changed' };

/** A projection of an intake's chart, with its saved decision. It has the ordinal of its message. */
export interface CaptureRow {
  id: string;
  agent: string;
  ordinal: number;
  at: number;
  conversation: string;
  role: 'user' | 'agent';
  message: string;
  /** Who wrote the message, or to whom the reply was given. */
  sender: string;
  mode: 'shadow' | 'enforce';
  state: IntakeState;
  decision: Json;
  problem: string | null;
  closedAt: number | null;
}

export interface IntakeContext
  extends Pick<CaptureRow, 'id' | 'ordinal' | 'conversation' | 'role' | 'sender' | 'mode'> {
  /** Whether it may not have been meant for the agent at all. */
  mayBeOverheard: boolean;
  /** The sender's open work here, as it stood when the classifier was asked. */
  candidates: { id: string; version: number }[];
  offers: string[];
  /** The earlier intake whose question this message may answer. */
  question: string | null;
}

export type IntakeEvent =
  | SubagentEnded
  /** The turn that was told of the doubt has ended, with a question to the person or without. */
  | { type: 'turn.ended'; asked: boolean }
  /** The person's next message has been decided on. */
  | { type: 'answered'; outcome: Decision['outcome'] }
  | { type: 'dropped' }
  | Fault;

export function intakeOf(conversation: string, ordinal: number): string {
  return `${conversation}.i${ordinal}`;
}

export function classifierOf(intake: string): string {
  return `${intake}.c`;
}

export function decisionIn(event: IntakeEvent): Decision | undefined {
  const result = event.type === 'subagent.ended' ? event.result : null;
  return result && 'reading' in result ? (result.reading as Decision) : undefined;
}

declare module '../../kernel/transaction.ts' {
  interface Actors {
    intake: { context: IntakeContext; event: IntakeEvent; input: IntakeContext };
  }
}
