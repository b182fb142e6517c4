/** Erasing a conversation: its words go, and who closed what, and when, stays. */

import { eraseReceipts } from '../../core/call/actions.ts';
import { eraseCommitmentRow } from '../../core/commitment/project.ts';
import { eraseDeliveries } from '../../core/delivery/actions.ts';
import { workspaceOf } from '../../core/protocols/workspace.ts';
import { eraseAttachments } from '../../core/tables/attachments.ts';
import { dropUnread } from '../../core/tables/inbox.ts';
import { eraseMessages, redactMessages } from '../../core/tables/messages.ts';
import { eraseLabels } from '../../core/tables/subagents.ts';
import { eraseTranscripts } from '../../core/tables/transcript.ts';
import { removeDocument, writeDocument } from '../../kernel/documents.ts';
import { type Refusal, refuse } from '../../kernel/refusal.ts';
import { ERASED } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Request } from '../../pins/stored.ts';
import { eraseVerdicts } from '../../pins/stored.ts';
import { forgetBorrowed } from './borrow.ts';
import { eraseShares } from './commands.ts';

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
  const { agent } = tx;
  const work = tx.find('commitments', { agent, origin }).map(({ id }) => id);
  const helpers = tx.find('documents', { origin, kind: 'task' }).map(({ owner }) => owner);

  for (const conversation of [origin, ...helpers]) {
    dropUnread(tx, conversation, () => true);
    eraseLabels(tx, conversation);
  }
  eraseMessages(tx, origin);
  eraseReceipts(tx, origin);
  eraseAttachments(tx, origin);
  eraseDeliveries(tx, origin);
  eraseTranscripts(tx, origin);
  forgetBorrowed(tx, origin);
  for (const { owner, kind } of tx.find('documents', { origin }))
    if (kind !== 'clears') removeDocument(tx, owner, kind);

  for (const id of work) {
    eraseCommitmentRow(tx, id);
    eraseVerdicts(tx, id);
    eraseShares(tx, id);
    writeDocument(tx, { id, origin }, 'request', NO_REQUEST);
    writeDocument(tx, { id, origin }, 'withheld', 'its conversation was erased');
    if (tx.hasOwnWorkspaces) tx.send('workspace', workspaceOf(id), { type: 'erased' });
  }
  return [...work, ...helpers];
}

/** A digest names work by its key, which is made of the requester's words. Gives those that did. */
function blankDigests(tx: AgentTransaction, origin: string): Set<string> {
  const blanked = new Set<string>();
  const work = tx.find('commitments', { agent: tx.agent, origin }).map(({ id }) => id);
  if (work.length === 0) return blanked;

  const label = new RegExp(`^(- (?:${work.join('|')})) commitment:\\S+(?=: )`, 'gm');
  for (const { id: conversation } of tx.find('conversations', { agent: tx.agent })) {
    redactMessages(tx, conversation, ({ role, id, text, extra }) => {
      if (role !== 'notice' || !id.startsWith('digest:')) return text;
      const isReworded = extra?.names?.some((name) => work.includes(name));
      const left = isReworded ? ERASED : text.replace(label, '$1');
      if (left !== text) blanked.add(id);
      return left;
    });
  }
  return blanked;
}

/** Takes the conversation's events off the record, and the digests that named its work. */
export function blankAnnouncements(tx: AgentTransaction, conversation: string): void {
  const digests = blankDigests(tx, conversation);
  tx.rewriteAnnouncements(-Infinity, (origin, said) =>
    origin === conversation || (said.type === 'message' && digests.has(said.id)) ? null : said,
  );
}
