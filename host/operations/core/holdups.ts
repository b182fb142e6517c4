/** Why an agent that has work is not getting on with it. Every screen that says "working" asks here first. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import { isDaySpent } from '../../../actors/core/tables/accounts.ts';
import { LIMITS, MINUTE_MS } from '../../../actors/kernel/limits.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { Slots } from '../../adapters/models/slots.ts';
import type { Core } from '../../engine/core.ts';

const BLOCKS = {
  stopped: 'An operator has stopped all agents.',
  disabled: 'The agent is disabled.',
  paused: 'The agent is paused, as its model provider refused its credentials.',
};

const PROVIDER_TROUBLES = {
  provider_failing: 'The model provider is failing. The host keeps trying.',
  provider_silent:
    'The model has sent nothing for a while: its provider is slow or down. The host keeps waiting.',
  model_calls_queued:
    'It is waiting its turn, as the host is making as many model calls at once as its settings allow.',
};

/** An outage shows in most of an agent's turns, so a few tell. */
const TURNS_LOOKED_AT = 20;

function troubleOf(
  view: AgentReader,
  id: string | null,
  slots: Slots | undefined,
): keyof typeof PROVIDER_TROUBLES | undefined {
  if (id === null) return undefined;
  const turn = view.peek('turn', id);
  if (!turn) return undefined;
  const { role, retries, problem, markedAt } = turn.context;
  if (turn.matches({ running: { held: 'backing_off' } })) return 'provider_failing';
  if (!turn.matches({ running: { calling: 'asked' } })) return undefined;
  if (retries > 0 && problem !== null) return 'provider_failing';

  // A sub-agent's call is not streamed, so nothing is heard of it until it ends.
  const patienceMs = role === 'agent' ? 2 * LIMITS.modelHeardMs : MINUTE_MS;
  const startedAt = slots?.callOf(id)?.startedAt;
  if (view.now - Math.max(markedAt, startedAt ?? 0) <= patienceMs) return undefined;
  return startedAt === null ? 'model_calls_queued' : 'provider_silent';
}

export function someTurnsOf({ store }: Core, agent: string): string[] {
  return store
    .find('actors', { agent, kind: 'turn', endedAt: null }, { limit: TURNS_LOOKED_AT })
    .map(({ id }) => id);
}

/** That of the first of these turns which has any. */
export function providerTrouble(
  view: AgentReader,
  turns: readonly (string | null)[],
  slots: Slots | undefined,
): { code: string; message: string } | undefined {
  const code = turns.map((id) => troubleOf(view, id, slots)).find(Boolean);
  return code && { code, message: PROVIDER_TROUBLES[code] };
}

/** As a sentence. `turns` are those that the work in question waits on. */
export function holdupOf(
  view: AgentReader,
  turns: readonly (string | null)[],
  slots: Slots | undefined,
): string | null {
  const block = blockOn(view);
  if (block) return BLOCKS[block.kind];
  if (isDaySpent(view)) return 'The agent is at its daily cap until midnight UTC.';
  return providerTrouble(view, turns, slots)?.message ?? null;
}
