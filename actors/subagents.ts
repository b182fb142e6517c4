/** The record that all sub-agents share: one row each, with one outcome. */

import { extended } from './extended.ts';
import type { SubagentOutcome, SubagentRow } from './records.ts';
import type { World } from './world.ts';

type Launch = Pick<SubagentRow, 'id' | 'conversation' | 'role' | 'label' | 'commitments'>;

export function recordLaunch(world: World, launch: Launch): void {
  const ordinal = world.nextOrdinal();
  world.put(
    'subagents',
    extended(launch, {
      agent: world.agent,
      ordinal,
      waitingFor: null,
      outcome: null,
    }),
  );
}

export function recordWait(world: World, id: string, waitingFor: SubagentRow['waitingFor']): void {
  world.patch('subagents', { id, outcome: null }, { waitingFor });
}

export function recordOutcome(world: World, id: string, outcome: SubagentOutcome): void {
  world.patch('subagents', { id, outcome: null }, { outcome, waitingFor: null });
}

/** The live helpers of a conversation: all of them, or those that serve one commitment. */
export function liveHelpers(world: World, conversation: string, commitment?: string): string[] {
  return world
    .find('subagents', { conversation, outcome: null })
    .filter(({ role }) => role === 'helper')
    .filter(({ commitments }) => commitment === undefined || commitments.includes(commitment))
    .map(({ id }) => id);
}
