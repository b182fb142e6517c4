/** Why an agent that has work is not getting on with it. Every screen that says "working" asks here first. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import { isDaySpent } from '../../../actors/core/tables/accounts.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';

const BLOCKS = {
  stopped: 'An operator has stopped all agents.',
  disabled: 'The agent is disabled.',
  paused: 'The agent is paused, as its model provider refused its credentials.',
};

export function isRetrying(view: AgentReader, id: string): boolean {
  const turn = view.peek('turn', id);
  if (!turn) return false;
  const { retries, problem } = turn.context;
  return (
    turn.matches({ running: { held: 'backing_off' } }) ||
    (turn.matches({ running: 'calling' }) && retries > 0 && problem !== null)
  );
}

/** As a sentence. `turn` is the one that is running, if one is. */
export function holdupOf(view: AgentReader, turn: string | null): string | null {
  const block = blockOn(view);
  if (block) return BLOCKS[block.kind];
  if (isDaySpent(view)) return 'The agent is at its daily cap until midnight UTC.';
  return turn && isRetrying(view, turn)
    ? 'The model provider is failing. The host keeps trying.'
    : null;
}
