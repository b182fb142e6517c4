/** The record that all sub-agents share: one row each, with one outcome. */

import { extended } from '../../kernel/extended.ts';
import type { Reads } from '../../kernel/tables.ts';
import { ERASED, headline } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { SERVICES } from '../../pins/keys.ts';
import type { Slot } from '../../pins/register.ts';
import type { SubagentOutcome, SubagentRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    subagents: Table<SubagentRow, typeof OWNER>;
  }
}

type Launch = Pick<SubagentRow, 'id' | 'conversation' | 'role' | 'label' | 'commitments'>;

export function recordLaunch(tx: AgentTransaction, launch: Launch): void {
  const ordinal = tx.nextOrdinal();
  tx.table('subagents', OWNER).put(
    extended(launch, {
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
  tx.table('subagents', OWNER).patch({ id, outcome: null }, { waitingFor });
}

export function recordEnd(tx: AgentTransaction, id: string, outcome: SubagentOutcome): void {
  tx.table('subagents', OWNER).patch({ id, outcome: null }, { outcome, waitingFor: null });
}

/** The live helpers of a conversation: all of them, or those that serve one commitment. */
export function liveHelpers(reads: Reads, conversation: string, commitment?: string): string[] {
  return reads
    .find('subagents', { conversation, outcome: null })
    .filter(({ role }) => role === 'helper')
    .filter(({ commitments }) => commitment === undefined || commitments.includes(commitment))
    .map(({ id }) => id);
}

export function eraseLabel(tx: AgentTransaction, id: string): void {
  tx.table('subagents', OWNER).patch({ id }, { label: ERASED });
}

export function removeSubagent(tx: AgentTransaction, id: string): void {
  tx.table('subagents', OWNER).remove({ id });
}

/** Every slot of a conversation's register: its pins, and the list of its running sub-agents. */
export function readRegister(reads: Reads, conversation: string): Slot[] {
  const slots: Slot[] = reads.find('pins', { conversation });
  const running = reads.find('subagents', { conversation, outcome: null });
  if (running.length === 0) return slots;

  const body = running.map(({ role, label }) => `${role}: ${headline(label)}`).join('\n');
  return [...slots, { key: SERVICES, kind: 'service', body }];
}
