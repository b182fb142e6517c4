/** A coding agent's stop hook. Exit 2 sends the agent back to work with what is on stderr. */

import { z } from 'zod';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { Answer, Operations } from '../../../host/operations/index.ts';
import { connect } from '../../api/client.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import { loadSetup } from '../../config/setup.ts';
import { findOutsideAgent } from '../../mcp/session.ts';
import { printJson, Screen } from '../output/screen.ts';
import { clean } from '../output/text.ts';
import { hasRecords, whileStopped } from '../shared/records.ts';
import { hostFinder, placeFlags, whenFree } from './find-host.ts';
import { eventIn, keysIn, readInput } from './hook-input.ts';

type Settlement = Answer<'settleOutside'>;

const flagsSchema = placeFlags.extend({
  text: z.string().optional(),
  wait: numeric(z.number().min(0).max(3_600)).optional(),
});

async function endAttempt(given: RawFlags): Promise<Settlement> {
  const { agent: named, conversation, wait, ...flags } = checkFlags(flagsSchema, given);
  const input = process.stdin.isTTY ? Buffer.alloc(0) : await readInput(process.stdin);
  const { answer, transcript, ...session } = eventIn(input);
  const text = flags.text === undefined ? answer : flags.text.trim() || undefined;

  const setup = await loadSetup(given, 'records');
  if (!(await hasRecords(setup)))
    return { held: false, text: `Nothing is owed: there is no Pinhold data in ${setup.data}.` };

  const hook = { ...session, mentions: await keysIn(transcript) };
  const agentOf = async (host: Operations) => named ?? (await findOutsideAgent(host));
  const settle = async (host: Operations): Promise<Settlement> => {
    const agent = await agentOf(host);
    if (agent === undefined) return { held: false, text: 'Nothing is owed.' };
    return host.settleOutside({ agent, conversation, text, waitSeconds: wait, hook });
  };

  // Most stops owe nothing, and should need neither a model's key nor a host to be started.
  const settleIfIdle = async (host: Operations): Promise<Settlement | undefined> => {
    const agent = await agentOf(host);
    const isOwing = agent !== undefined && (await host.getAgent({ agent })).open > 0;
    return isOwing && !hook.isOver ? undefined : settle(host);
  };
  const settlement = await whenFree(async () =>
    (await connect(setup.data)) ? undefined : whileStopped(setup, settleIfIdle),
  );
  if (settlement) return settlement;

  const { host, close } = hostFinder(given, setup.data);
  try {
    return await settle(await host());
  } finally {
    await close();
  }
}

/** A coding agent shows its person this field of a hook's output, and not stderr. */
function forPerson(message: string | undefined): { systemMessage: string } | undefined {
  return message === undefined ? undefined : { systemMessage: clean(`Pinhold: ${message}`) };
}

export async function gate(given: RawFlags): Promise<number> {
  const { message, ...settlement } = await endAttempt(given).catch((cause: unknown) => {
    if (!given.json) printJson(forPerson(`nothing was verified. ${messageOf(cause)}`));
    // Under its own code, bad usage would be exit 2.
    throw cause instanceof PinholdError
      ? new PinholdError('not_run', cause.message, { cause })
      : cause;
  });
  new Screen(process.stderr).line(settlement.text);
  // Codex refuses a hook's output that has fields of our own.
  const output = given.json ? { ...settlement, ...forPerson(message) } : forPerson(message);
  if (output) printJson(output);
  return settlement.held ? 2 : 0;
}
