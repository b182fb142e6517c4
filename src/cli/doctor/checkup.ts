/** Tries what is configured, on a host and in folders of its own. */

import { once } from 'node:events';
import type { Logger } from 'pino';
import type { Spend } from '../../../actors/core/protocols/rows.ts';
import { addSpend, NO_SPEND } from '../../../actors/core/tables/accounts.ts';
import type { Bus } from '../../../host/adapters/bus/port.ts';
import { inFolder } from '../../../host/kernel/folder.ts';
import { IN_MEMORY } from '../../../host/record/open.ts';
import { openHost } from '../../library/create-host.ts';
import { OPERATOR } from '../run/task.ts';
import { createLogger, redactor } from '../shared/logger.ts';
import { tryBus } from './bus.ts';
import type { Check } from './check.ts';
import { type Conditions, examinations } from './models.ts';
import { trySandbox } from './sandbox.ts';
import type { Trial } from './trial.ts';

export interface Report {
  ok: boolean;
  checks: Check[];
  spend: Spend;
  seconds: number;
}

/** Runs them side by side, until all have ended or `signal` aborts. */
async function runTrials(
  trials: Trial[],
  { bus, logger, signal }: { bus?: Bus; logger: Logger; signal: AbortSignal },
): Promise<void> {
  if (trials.length === 0 || signal.aborted) return;
  const aborted = once(signal, 'abort');
  const byAgent = new Map(trials.map((trial, index) => [`trial-${index}`, trial]));
  const agents = [...byAgent].map(([id, trial]) => trial.definition(id));
  const { host } = await openHost({ data: IN_MEMORY, agents, logger }, { bus });

  const stopListening = host.subscribe((event) => byAgent.get(event.agent)?.see(event));
  try {
    for (const [id, { scenario }] of byAgent)
      await host.agent(id).ask({ id, conversation: id, from: OPERATOR, ...scenario.question });
    await Promise.race([Promise.all(trials.map(({ ended }) => ended)), aborted]);
  } finally {
    stopListening();
    await host.close();
  }
}

/** What has not ended when `signal` aborts is reported as out of time. */
export async function checkUp(conditions: Conditions, signal: AbortSignal): Promise<Report> {
  const { setup } = conditions;
  const began = performance.now();
  const logger = createLogger(setup.logLevel ?? 'silent', setup);
  const redact = redactor(setup);

  const { result, bus } = await tryBus(setup, logger);
  return inFolder({}, async (folder) => {
    const models = examinations(conditions, folder);
    const trials = models.flatMap((model) => model.trials);
    await runTrials(trials, { bus, logger, signal });

    const ofMachine: Check[] = [
      { name: 'sandbox', ...(await trySandbox(conditions.agent)) },
      { name: 'bus', ...result },
    ];
    if (setup.cluster) {
      const { tryCluster } = await import('./cluster.ts');
      ofMachine.push({ name: 'cluster', ...(await tryCluster(setup.cluster, setup.nats)) });
    }
    const checks = [...models.flatMap((model) => model.checks()), ...ofMachine];
    return {
      ok: checks.every(({ status }) => status !== 'fail'),
      checks: checks.map((check) => ({ ...check, detail: redact(check.detail) })),
      spend: trials.map(({ spend }) => spend).reduce(addSpend, NO_SPEND),
      seconds: Math.round((performance.now() - began) / 100) / 10,
    };
  }).finally(() => bus?.close());
}
