/** A coding agent's stop hook. Exit 2 sends the agent back to work with what is on stderr. */

import { z } from 'zod';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { Answer } from '../../../host/operations/index.ts';
import { connect } from '../../api/client.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import { loadSetup, type Setup } from '../../config/setup.ts';
import { findOutsideAgent } from '../../mcp/session.ts';
import { printJson, Screen } from '../output/screen.ts';
import { hasRecords, whileStopped } from '../shared/records.ts';
import { hostFinder, placeFlags, whenFree } from './find-host.ts';
import { answerIn, readInput } from './hook-input.ts';

type Settled = Answer<'settleOutside'>;

const flagsSchema = placeFlags.extend({
  text: z.string().optional(),
  wait: numeric(z.number().min(0).max(3_600)).optional(),
});

/** Most stops owe nothing, and should need neither a model's key nor a host to be started. */
async function mayOweWork(setup: Setup, named: string | undefined): Promise<boolean> {
  if (await connect(setup.data)) return true;
  return whileStopped(setup, async (host) => {
    const agent = named ?? (await findOutsideAgent(host));
    return agent !== undefined && (await host.getAgent({ agent })).open > 0;
  });
}

async function endAttempt(given: RawFlags): Promise<Settled> {
  const { agent: named, conversation, wait, ...flags } = checkFlags(flagsSchema, given);
  const isPiped = flags.text === undefined && !process.stdin.isTTY;
  const text = isPiped ? answerIn(await readInput(process.stdin)) : flags.text?.trim() || undefined;

  const setup = await loadSetup(given, 'records');
  if (!(await hasRecords(setup)))
    return { held: false, text: `Nothing is owed: there is no Pinhold data in ${setup.data}.` };
  const free = { held: false, text: 'Nothing is owed.' };
  if (!(await whenFree(() => mayOweWork(setup, named)))) return free;

  const { host: find, close } = hostFinder(given, setup.data);
  try {
    const host = await find();
    const agent = named ?? (await findOutsideAgent(host));
    if (agent === undefined) return free;
    return await host.settleOutside({ agent, conversation, text, waitSeconds: wait });
  } finally {
    await close();
  }
}

export async function gate(given: RawFlags): Promise<number> {
  const settled = await endAttempt(given).catch((cause: unknown) => {
    // Under its own code, bad usage would be exit 2.
    throw cause instanceof PinholdError
      ? new PinholdError('not_run', cause.message, { cause })
      : cause;
  });
  new Screen(process.stderr).line(settled.text);
  if (given.json) printJson(settled);
  return settled.held ? 2 : 0;
}
