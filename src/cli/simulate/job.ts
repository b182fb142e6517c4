/** A process that plays its share of a simulation's runs. It loads the setup for itself. */

import { PinholdError } from '../../../host/kernel/errors.ts';
import type { RawFlags } from '../../config/flags.ts';
import type { RunResult } from '../../sim/report.ts';
import { playRuns } from '../../sim/simulate.ts';
import { readFlags } from './flags.ts';

export interface Share {
  flags: RawFlags;
  module: string | undefined;
  job: number;
  jobs: number;
}

export type Outcome =
  { result: RunResult; cpuMicroseconds: number } | Pick<PinholdError, 'code' | 'message'>;

const { flags, module, ...share }: Share = JSON.parse(process.argv[2] ?? '');
const send = (outcome: Outcome): unknown => process.send?.(outcome);

// Ctrl-C reaches the whole process group, and it is for the parent to act on.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

try {
  const { options } = await readFlags(flags, module);
  let counted = 0;
  for await (const result of playRuns(options, share)) {
    const { user, system } = process.cpuUsage();
    send({ result, cpuMicroseconds: user + system - counted });
    counted = user + system;
  }
} catch (error) {
  if (!(error instanceof PinholdError)) throw error;
  send({ code: error.code, message: error.message });
}
