/** Shares a simulation's runs among processes, each of which runs `job.ts`. */

import { fork } from 'node:child_process';
import { on } from 'node:events';
import { extname } from 'node:path';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { RunResult } from '../../sim/report.ts';
import type { Outcome, Share } from './job.ts';

const JOB = new URL(`job${extname(import.meta.url)}`, import.meta.url);

/** Gives the results in the order of the runs, whichever job is ahead. */
export async function* playInJobs(
  simulation: Omit<Share, 'job'>,
  { runs, signal }: { runs: number; signal: AbortSignal },
  onCpuTime: (microseconds: number) => void,
): AsyncGenerator<RunResult> {
  const children = Array.from({ length: simulation.jobs }, (_, job) =>
    fork(JOB, [JSON.stringify({ ...simulation, job })], { serialization: 'advanced' }),
  );
  const inboxes = children.map((child) => on(child, 'message', { close: ['close'] }));

  try {
    for (let run = 0; run < runs && !signal.aborted; run++) {
      const outcome: Outcome | undefined = (await inboxes[run % inboxes.length]?.next())
        ?.value?.[0];
      if (!outcome) throw new Error(`The job that played run ${run + 1} died.`);
      if ('code' in outcome) throw new PinholdError(outcome.code, outcome.message);
      onCpuTime(outcome.cpuMicroseconds);
      yield outcome.result;
    }
  } finally {
    for (const child of children) child.kill('SIGKILL');
  }
}
