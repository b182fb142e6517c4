/** What running tasks and replaying a log have in common. */

import { z } from 'zod';
import { DAY_MS } from '../../../actors/kernel/limits.ts';
import { futureTime } from '../../../actors/time/future.ts';
import { messageOf, PinholdError, unlessRefused } from '../../../host/kernel/errors.ts';
import type { FailureListener } from '../../config/models.ts';
import { numeric } from '../../config/schema.ts';
import { momentSchema } from '../../eval/replay/log.ts';
import { withAdvice } from '../output/advice.ts';
import type { Screen } from '../output/screen.ts';
import { timeSchema } from '../run/task.ts';
import { stopRequested } from '../shared/signals.ts';

const text = z.string().trim().min(1);

export const commonFlags = {
  concurrency: numeric(z.int().min(1).max(64)).default(4),
  only: z.array(text).optional(),
  timeout: timeSchema.optional(),
  agent: z.string().optional(),
};

export const replayFlags = {
  rules: text.optional(),
  read: z.array(text).default([]),
  write: z.array(text).default([]),
  at: momentSchema.optional(),
  labels: text.optional(),
  baseline: z.boolean().optional(),
  baselineModel: text.optional(),
};

export function durationOf(timeout: string): number {
  const now = Date.now();
  const ms = unlessRefused(futureTime('--timeout', timeout, now)).at - now;
  if (ms <= DAY_MS) return ms;
  throw new PinholdError('invalid_input', '--timeout: is for one run, and must be at most 24h.');
}

export function showFailures(progress: Screen, redact: (text: string) => string): FailureListener {
  return (role, error) => {
    const problem = `The ${role}'s model call failed: ${messageOf(error)}`;
    progress.line(['yellow', withAdvice(redact(problem))]);
  };
}

export function interruptSignal(): AbortSignal {
  const interrupt = new AbortController();
  void stopRequested().then(() => interrupt.abort());
  return interrupt.signal;
}
