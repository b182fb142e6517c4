/** `/link`, `/share` and `/unshare`: the ways in which a person widens or narrows who may see their work. */

import type { Command } from '../../core/protocols/feature.ts';
import type { CommitmentRow } from '../../core/protocols/rows.ts';
import { isGroup, isSamePerson } from '../../core/tables/audience.ts';
import { tellModel } from '../../core/tables/inbox.ts';
import { readDocument } from '../../kernel/documents.ts';
import { LIMITS, MINUTE_MS } from '../../kernel/limits.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { recheck } from './cut-off.ts';
import type { IdentityRow, ShareRow } from './records.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    identities: Table<IdentityRow, typeof OWNER>;
    shares: Table<ShareRow, typeof OWNER>;
  }
}

const CODE_CHARACTERS = 12;

function bareCode(text: string): string {
  return text.toLowerCase().replace(/[^a-z0-9]/g, '');
}

function identityRow(tx: AgentTransaction, identity: string): IdentityRow {
  const key = { agent: tx.agent, identity };
  return tx.get('identities', key) ?? { ...key, person: tx.newId('p'), code: null, codeAt: null };
}

export const link: Command = (tx, conversation, from, argument) => {
  const { agent, now } = tx;
  const given = bareCode(argument);
  if (given === 'off') {
    tx.table('identities', OWNER).remove({ identity: from });
    recheck(tx, { agent });
    return 'This identity is no longer linked to any other.';
  }

  const holder = given === '' ? undefined : tx.get('identities', { agent, code: given });
  // Used up even by a try that fails, since others may have seen it.
  if (holder) tx.table('identities', OWNER).put({ ...holder, code: null, codeAt: null });
  if (isGroup(tx, conversation.id))
    return 'Use /link in a direct chat, where nobody else sees the code.';

  if (given === '') {
    const code = bareCode(tx.newSecret()).slice(-CODE_CHARACTERS);
    tx.table('identities', OWNER).put({ ...identityRow(tx, from), code, codeAt: now });
    const minutes = LIMITS.linkCodeMs / MINUTE_MS;
    return `From your other account, send this to the agent within ${minutes} minutes: /link ${code}\nWhoever sends it is taken to be you.`;
  }
  if (!holder || now - (holder.codeAt ?? 0) > LIMITS.linkCodeMs) {
    return 'That code is wrong, used or too old. Send /link from your other account for a new one.';
  }

  const own = identityRow(tx, from);
  tx.table('identities', OWNER).put(own);
  tx.table('identities', OWNER).patch({ person: own.person }, { person: holder.person });
  return `Linked: ${from} and ${holder.identity} are one person. Undo it with /link off.`;
};

/** Another person's work is answered for exactly as work that does not exist. */
function ownWork(tx: AgentTransaction, from: string, id: string): CommitmentRow | undefined {
  const row = tx.get('commitments', { id, agent: tx.agent });
  const isOwn = row && isSamePerson(tx, row.requester, from);
  return isOwn && !readDocument(tx, id, 'withheld') ? row : undefined;
}

const NOT_YOURS =
  'You have no commitment with that id. /commitments lists ids, where you asked for the work.';

export const share: Command = (tx, { id: conversation }, from, argument) => {
  const row = ownWork(tx, from, argument.toLowerCase());
  if (!row) return NOT_YOURS;
  if (row.origin === conversation) return 'Send this in the conversation that should see it.';

  tx.table('shares', OWNER).put({ commitment: row.id, conversation, by: from, at: tx.now });
  tellModel(tx, conversation, `${from} shared ${row.id} here. review_commitments shows it.`);
  return `Shared ${row.id} with everyone here. Take it back with /unshare ${row.id}`;
};

/** Sent where the work was asked for, it takes back every share of it. */
export const unshare: Command = (tx, { id: conversation }, from, argument) => {
  const row = ownWork(tx, from, argument.toLowerCase());
  if (!row) return NOT_YOURS;

  const isEverywhere = row.origin === conversation;
  tx.table('shares', OWNER).remove({ commitment: row.id, ...(!isEverywhere && { conversation }) });
  recheck(tx, { lender: row.origin, kind: 'commitment', id: row.id });
  return `${row.id} is no longer shared ${isEverywhere ? 'anywhere' : 'here'}.`;
};

export function eraseShares(tx: AgentTransaction, commitment: string): void {
  tx.table('shares', OWNER).remove({ commitment });
}
