/** Runs every task in both arms. */

import { commandSettingsOf } from '../../host/adapters/workspace/options.ts';
import { type Batch, type Pace, runAll } from './pool.ts';
import { type Arm, type Conditions, type Run, runTrial, type Trial } from './run.ts';
import { assertScriptsRun } from './score.ts';
import type { Task } from './task.ts';

export interface Plan extends Conditions, Pace<Run> {
  tasks: Task[];
  repeat: number;
}

export type Evaluation = Batch<Run>;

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

export function evaluate(plan: Plan): Promise<Evaluation> {
  return runAll<Trial, Run>(
    {
      items: trialsOf(plan),
      async prepare(signal) {
        if (plan.tasks.some(({ checks }) => checks.some(({ script }) => script)))
          await assertScriptsRun(commandSettingsOf(plan.agent.workspace), signal);
      },
      run: (trial, signal) => runTrial(trial, { ...plan, signal }),
      failureOf: (run) => (run.ending === 'provider_error' ? run.failure : undefined),
    },
    plan,
  );
}
