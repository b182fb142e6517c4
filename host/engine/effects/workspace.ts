/** Looks after the workspaces that commitments have to themselves. */

import type { CommitmentEvent } from '../../../actors/core/protocols/commitment.ts';
import type { WorkspaceEvent } from '../../../actors/core/protocols/workspace.ts';
import { BOUNDS } from '../../adapters/workspace/limits.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Core } from '../core.ts';
import type { Task } from '../loop/outbox.ts';
import { withinTime } from './run-tool.ts';

const LIMIT = { timeoutSeconds: BOUNDS.treeSeconds };

/** A checkpoint that fails costs only the checkpoint: the live tree stays, and the work goes on. */
export async function checkpoint(core: Core, { row, signal }: Task): Promise<CommitmentEvent> {
  const { agent, actor: commitment } = row;
  const { workspace } = core.agent(agent);
  try {
    await withinTime(core.clock, LIMIT, signal, (inner) =>
      workspace?.checkpoint(commitment, inner),
    );
  } catch (error) {
    if (!signal.aborted)
      core.logger.warn({ agent, commitment, problem: messageOf(error) }, 'checkpoint failed');
  }
  return { type: 'checkpointed' };
}

export async function discard(
  core: Core,
  { row, signal }: Task<'discard'>,
): Promise<WorkspaceEvent> {
  const { workspace } = core.agent(row.agent);
  await withinTime(core.clock, LIMIT, signal, () => workspace?.discard(row.effect.commitment));
  return { type: 'discarded' };
}
