/** `run` with a runner: its flags, and what the person should know before it starts. */

import {
  PERMISSION,
  type PermissionRequest,
} from '../../../actors/features/runners/permissions.ts';
import { acpOptionsSchema, isAllowed } from '../../../host/adapters/acp/options.ts';
import { splitCommand } from '../../../host/adapters/workspace/argv.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import { modelName } from '../../config/models.ts';
import type { AgentConfig } from '../../config/schema.ts';
import type { Setup } from '../../config/setup.ts';
import type { Host } from '../../library/create-host.ts';
import { OPERATOR, type Terms } from './task.ts';

/** The agent with `--acp` and `--allow` laid over the config's runner. */
export function withRunner<Agent extends AgentConfig>(
  setup: Setup,
  agent: Agent,
  { acp, allow = [], check = [] }: Terms,
): Agent {
  const configured = typeof agent.runner === 'object' ? agent.runner : undefined;
  const argv = acp === undefined ? configured?.acp : splitCommand(acp);
  if (!argv && allow.length > 0)
    throw new PinholdError(
      'invalid_input',
      '--allow: is for an ACP agent. Add --acp, or leave it out.',
    );

  const runner = argv
    ? acpOptionsSchema.parse({
        ...configured,
        acp: argv,
        allow: [...(configured?.allow ?? []), ...allow],
      })
    : agent.runner;
  if (
    runner &&
    !modelName(setup, agent, 'verifier') &&
    check.length + (agent.checks?.length ?? 0) === 0
  ) {
    throw new PinholdError(
      'invalid_input',
      'Nothing could judge this work. Add a --check, such as --check "npm test", or name a --model for the verifier.',
    );
  }
  return { ...agent, runner };
}

export function runnerCaveat(
  { runner, allowance, daily }: AgentConfig,
  { maxCost }: Terms,
): string | undefined {
  const isCapped = [maxCost, allowance?.cost, allowance?.tokens, daily?.cost, daily?.tokens].some(
    Boolean,
  );
  return typeof runner === 'object' && isCapped
    ? "Caps on cost and tokens cover only the writer and verifier. The agent's own spend is bounded by attempts and time."
    : undefined;
}

/** What its agent is waiting to be allowed. */
export function heldRequests({ receipts }: CommitmentDetail): { receipt: string; kind: string }[] {
  return receipts
    .filter(({ tool, status }) => tool === PERMISSION && status === 'held')
    .map(({ id, args }) => ({ receipt: id, kind: (args as PermissionRequest).kind }));
}

/** An earlier run may have ended on a request that `--allow` now covers. */
export async function approveAllowed(host: Host, id: string, { allow = [] }: Terms): Promise<void> {
  for (const { receipt, kind } of heldRequests(await host.getCommitment({ id }))) {
    if (!isAllowed(allow, kind)) continue;
    // One that has expired is asked again, and then allowed.
    await host
      .approveCall({ receipt, by: OPERATOR, reason: 'Allowed with --allow.' })
      .catch((error: unknown) => {
        if (!(error instanceof PinholdError) || error.code !== 'not_allowed') throw error;
      });
  }
}
