/** Runs every task in both arms, a few at a time, until they are done or there is cause to stop. */

import { setMaxListeners } from 'node:events';
import {
  type Arm,
  type Conditions,
  commandSettingsOf,
  type Run,
  runTrial,
  type Trial,
} from './run.ts';
import { assertScriptsRun } from './score.ts';
import type { Task } from './task.ts';

/** After this many spoiled runs in a row, the rest would most likely be spoiled too. */
const SPOILED_IN_A_ROW = 4;

export interface Plan extends Conditions {
  tasks: Task[];
  repeat: number;
  concurrency: number;
  onRun?(run: Run, finished: number, planned: number): void;
}

export interface Stop {
  cause: 'interrupted' | 'credentials' | 'provider';
  reason: string;
}

export interface Evaluation {
  planned: number;
  /** Those that finished, in the order that they were planned. */
  runs: Run[];
  stopped: Stop | null;
}

/**
 * The two runs of a pair are neighbours, so that they meet the same provider and an early stop
 * leaves whole pairs. Which goes first alternates, so that neither always finds a warm cache.
 */
function trialsOf({ tasks, repeat }: Plan): Trial[] {
  return Array.from({ length: repeat }).flatMap((_, round) =>
    tasks.flatMap((task, index) => {
      const arms: Arm[] = (round + index) % 2 === 0 ? ['off', 'on'] : ['on', 'off'];
      return arms.map((arm) => ({ task, repeat: round + 1, arm }));
    }),
  );
}

export async function evaluate(plan: Plan): Promise<Evaluation> {
  const trials = trialsOf(plan);
  const queue = trials.entries();
  const runs: (Run | undefined)[] = [];
  const halt = new AbortController();
  const signal = AbortSignal.any([plan.signal, halt.signal]);
  setMaxListeners(0, signal);

  let stopped: Stop | null = null;
  let finished = 0;
  let spoiled = 0;

  function stop(cause: Stop['cause'], reason: string): void {
    stopped ??= { cause, reason };
    halt.abort();
  }

  function note(run: Run): void {
    plan.onRun?.(run, ++finished, trials.length);
    spoiled = run.ending === 'provider_error' ? spoiled + 1 : 0;
    if (run.ending !== 'provider_error') return;

    const { kind, message } = run.failure;
    if (kind === 'credentials')
      stop('credentials', `The provider refused the credentials (${message}). Check the key.`);
    else if (kind === 'billing')
      stop(
        'credentials',
        `The provider's account is out of credit or at its spending limit (${message}).`,
      );
    else if (spoiled >= SPOILED_IN_A_ROW)
      stop('provider', `The provider failed in ${spoiled} runs in a row (${message}).`);
  }

  async function takeTrials(): Promise<void> {
    for (const [index, trial] of queue) {
      signal.throwIfAborted();
      const run = await runTrial(trial, { ...plan, signal });
      runs[index] = run;
      note(run);
    }
  }

  /** Any fault stops the other runs too, and is thrown once they have cleaned up. */
  const faults: unknown[] = [];
  function onError(error: unknown): void {
    if (plan.signal.aborted) stop('interrupted', 'It was interrupted.');
    else if (!signal.aborted) faults.push(error);
    halt.abort();
  }

  if (plan.tasks.some(({ checks }) => checks.some(({ script }) => script)))
    await assertScriptsRun(commandSettingsOf(plan.agent), signal).catch(onError);
  await Promise.all(Array.from({ length: plan.concurrency }, () => takeTrials().catch(onError)));
  if (faults.length > 0) throw faults[0];

  return { planned: trials.length, runs: runs.filter((run) => run !== undefined), stopped };
}
