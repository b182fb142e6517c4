/** A chart is a machine that the host's interpreter can run, with what follows from its transitions. */

import { type AnyStateMachine, raise } from 'xstate';
import { nodesUnder, transitionsOf } from './outline.ts';
import type { AgentTransaction } from './transaction.ts';

declare const MADE_BY_THE_STEP: unique symbol;

/** A change to an actor's snapshot. Only the step makes one, and only its chart's projection gets it. */
export interface Transition<Snapshot> {
  [MADE_BY_THE_STEP]: true;
  /** Missing for a new actor. */
  before: Snapshot | undefined;
  after: Snapshot;
  event: { type: string };
}

export type Projection<Snapshot> = (tx: AgentTransaction, transition: Transition<Snapshot>) => void;

export interface Chart {
  machine: AnyStateMachine;
  /** Runs after each transition and its actions, to bring rows into line with the new state. */
  project: Projection<never> | undefined;
  /** If given, only these fields of the context outlast the step in which the actor ends. */
  outlasting?: readonly string[];
  /** Set if its actor is no piece of work with an end, so retention keeps nothing for its sake. */
  isStanding?: boolean;
}

/** Tells the chart's other regions, within the transition. The event has the time of its cause. */
export function raiseNow(type: string): () => void {
  const stamped = ({ event }: { event: { type: string; at?: number } }) => ({ type, at: event.at });
  return Object.assign(raise(stamped), { raises: type }) as never;
}

type Loose = Record<string, unknown>;

function isFunction(value: unknown): value is (...args: never[]) => unknown {
  return typeof value === 'function';
}

function isNamedIn(known: object, use: unknown): boolean {
  const { type = use, params } = use as Loose;
  return !isFunction(use) && !isFunction(params) && String(type) in known;
}

function isPlainAction(action: unknown, delays: object): boolean {
  const { perform, raises, assignment, sendId, event, delay } = action as Loose;
  if (assignment) return !Object.values(assignment).some(isFunction);
  const isTimer = typeof event === 'object' && String(delay) in delays;
  return (perform ?? raises) !== undefined || typeof sendId === 'string' || isTimer;
}

/** `stateIn`, or `and`, `or` and `not` over such guards and named ones. Neither reads data itself. */
function isStructural(guard: unknown, known: object): boolean {
  const { stateValue, guards } = guard as { stateValue?: unknown; guards?: unknown[] };
  const isAllowed = (part: unknown): boolean => isNamedIn(known, part) || isStructural(part, known);
  return stateValue !== undefined || guards?.every(isAllowed) === true;
}

/** The interpreter finds a route without any data, so data may be read only where it asks for it. */
function problemsIn({ root, implementations }: AnyStateMachine): string[] {
  const { guards, actions, delays } = implementations;
  const problems: string[] = [];

  for (const node of [root, ...nodesUnder(root)]) {
    const { entry = [], exit = [], invoke, onDone, output } = node.config;
    const transitions = transitionsOf(node);
    // Read from the config, since XState adds actions of its own to a node that has `after`.
    const used = [entry, exit, ...transitions.map((one) => one.actions)].flat();

    if (!used.every((action) => isNamedIn(actions, action)))
      problems.push(`${node.id} has an action that is not named, or has computed params`);
    if (!transitions.every(({ guard }) => !guard || isNamedIn(guards, guard)))
      problems.push(`${node.id} has a guard that is not named, or has computed params`);
    if (node.type === 'history' || (invoke ?? onDone ?? output))
      problems.push(`${node.id} uses history, invoke, onDone or output`);
  }

  for (const [name, action] of Object.entries(actions)) {
    if (!isPlainAction(action, delays))
      problems.push(
        `${name} is not a host action, a whole assign, a raiseNow, a named timer or a cancel`,
      );
  }
  for (const [name, guard] of Object.entries(guards))
    if (!isFunction(guard) || ('check' in guard && !isStructural(guard, guards)))
      problems.push(`${name} is not a plain function, a stateIn, or made of named guards`);
  for (const [name, delay] of Object.entries(delays))
    if (isFunction(delay) && delay.length > 1) problems.push(`the delay ${name} takes params`);
  return problems;
}

/** Throws if the machine uses what the interpreter cannot run. */
export function defineChart(machine: AnyStateMachine, project?: Projection<never>): Chart {
  const problems = problemsIn(machine);
  if (problems.length > 0)
    throw new Error(`The host cannot run the chart "${machine.id}": ${problems.join('; ')}.`);
  return { machine, project };
}
