/** The record that all sub-agents share: one row each, with one outcome. */

import { extended } from '../../kernel/extended.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { SubagentOutcome, SubagentRow } from '../protocols/rows.ts';

type Launch = Pick<SubagentRow, 'id' | 'conversation' | 'role' | 'label' | 'commitments'>;

export function recordLaunch(tx: AgentTransaction, launch: Launch): void {
  const ordinal = tx.nextOrdinal();
  tx.put(
    'subagents',
    extended(launch, {
      agent: tx.agent,
      ordinal,
      waitingFor: null,
      outcome: null,
    }),
  );
}

export function recordWait(
  tx: AgentTransaction,
  id: string,
  waitingFor: SubagentRow['waitingFor'],
): void {
  tx.patch('subagents', { id, outcome: null }, { waitingFor });
}

export function recordOutcome(tx: AgentTransaction, id: string, outcome: SubagentOutcome): void {
  tx.patch('subagents', { id, outcome: null }, { outcome, waitingFor: null });
}

/** The live helpers of a conversation: all of them, or those that serve one commitment. */
export function liveHelpers(
  tx: AgentTransaction,
  conversation: string,
  commitment?: string,
): string[] {
  return tx
    .find('subagents', { conversation, outcome: null })
    .filter(({ role }) => role === 'helper')
    .filter(({ commitments }) => commitment === undefined || commitments.includes(commitment))
    .map(({ id }) => id);
}
