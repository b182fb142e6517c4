/** Looks after the workspaces that commitments have to themselves. */

import { BOUNDS } from '../../adapters/workspace/limits.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Core } from '../core.ts';
import type { EffectHandler } from '../loop/outbox.ts';
import { withinTime } from './run-tool.ts';

const LIMIT = { timeoutSeconds: BOUNDS.treeSeconds };

/** A checkpoint that fails costs only the checkpoint: the live tree stays, and the work goes on. */
export function checkpointHandler({ agent: agentOf, clock, logger }: Core): EffectHandler {
  return async ({ row: { agent, actor: commitment }, signal, report }) => {
    const { workspace } = agentOf(agent);
    try {
      await withinTime(clock, LIMIT, signal, (inner) => workspace?.checkpoint(commitment, inner));
    } catch (error) {
      if (!signal.aborted)
        logger.warn({ agent, commitment, problem: messageOf(error) }, 'checkpoint failed');
    }
    await report({ type: 'checkpointed' });
  };
}

export function discardHandler({ agent: agentOf, clock }: Core): EffectHandler {
  return async ({ row: { agent, effect }, signal, report }) => {
    if (effect.kind !== 'discard') return;
    const { workspace } = agentOf(agent);
    await withinTime(clock, LIMIT, signal, () => workspace?.discard(effect.commitment));
    await report({ type: 'discarded' });
  };
}
