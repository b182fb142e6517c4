/** Erasing a conversation: its words go, and who closed what, and when, stays. */

import { type Request, writeDocument } from '../../core/protocols/rows.ts';
import { workspaceOf } from '../../core/protocols/workspace.ts';
import { type Refusal, refuse } from '../../kernel/refusal.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { ERASED } from '../ledger/obligation/traces.ts';
import { retireStandingNotices } from './standing-notices.ts';

const NO_REQUEST: Request = { description: ERASED, words: [], heard: 0, checks: [], protect: [] };

/** A write must be accounted for before the record of it can go. */
export function erasureRefusal(tx: AgentTransaction, origin: string): Refusal | undefined {
  const open = (['started', 'uncertain'] as const)
    .flatMap((status) => tx.find('receipts', { agent: tx.agent, status, origin }))
    .find(({ effect }) => effect !== 'read');
  if (!open) return undefined;
  const next =
    open.status === 'started' ? 'Try again once it has ended' : 'Record its result first';
  return refuse('not_allowed', `The write ${open.id} has no result yet. ${next}.`);
}

/** For a conversation that has been cleared and is at rest. Gives the ids of its commitments and helpers. */
export function blankRows(tx: AgentTransaction, origin: string): string[] {
  const { agent, now } = tx;
  const work = tx.find('commitments', { agent, origin }).map(({ id }) => id);
  const helpers = tx.find('documents', { origin, kind: 'task' }).map(({ owner }) => owner);

  retireStandingNotices(tx, origin);
  const blank = { text: '', statusLine: null, extra: null, state: 'withheld' } as const;
  tx.patch('messages', { conversation: origin }, blank);
  tx.patch('receipts', { agent, origin }, { args: null, result: null, reserves: null });
  tx.patch('captures', { agent, conversation: origin }, { decision: null, problem: null });
  tx.patch('deliveries', { agent, conversation: origin }, { problem: null });
  tx.patch(
    'deliveries',
    { conversation: origin, closedAt: null },
    { state: 'withdrawn', closedAt: now },
  );
  tx.remove('transcript', { origin });
  tx.remove('borrowed', { origin });
  for (const { owner, kind } of tx.find('documents', { origin })) {
    if (kind !== 'clears') tx.remove('documents', { owner, kind });
  }

  for (const conversation of [origin, ...helpers]) {
    tx.remove('inbox', { conversation });
    tx.patch('subagents', { agent, conversation }, { label: ERASED });
  }
  for (const id of work) {
    tx.patch('commitments', { id }, { key: 'commitment:erased' });
    tx.patch('history', { commitment: id }, { reason: null });
    tx.remove('verdicts', { commitment: id });
    tx.remove('shares', { commitment: id });
    writeDocument(tx, { id, origin }, 'request', NO_REQUEST);
    writeDocument(tx, { id, origin }, 'withheld', 'its conversation was erased');
    if (tx.hasOwnWorkspaces) tx.send('workspace', workspaceOf(id), { type: 'erased' });
  }
  return [...work, ...helpers];
}
