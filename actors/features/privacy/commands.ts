/** `/link`, `/share` and `/unshare`: the ways in which a person widens or narrows who may see their work. */

import type { Command } from '../../core/protocols/feature.ts';
import type { CommitmentRow } from '../../core/protocols/rows.ts';
import { isGroup, isSamePerson } from '../../core/tables/audience.ts';
import { aboutCommitment, audit } from '../../core/tables/audit.ts';
import { tellModel } from '../../core/tables/inbox.ts';
import { nameWork } from '../../core/tables/notices.ts';
import { readDocument } from '../../kernel/documents.ts';
import { MINUTE_MS } from '../../kernel/limits.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { recheck } from './cut-off.ts';
import type { IdentityRow, ShareRow } from './records.ts';

/** How long a code for linking two identities may be used. */
const LINK_CODE_MS = 10 * MINUTE_MS;

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    identities: Table<IdentityRow, typeof OWNER>;
    shares: Table<ShareRow, typeof OWNER>;
  }
}

const CODE_CHARACTERS = 12;
/** The agent's latest commitments, so that a command takes bounded time. */
const SEARCHED_BY_TITLE = 1_000;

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
    audit(tx, { action: 'identity.unlinked', origin: conversation.id, by: from });
    return { kind: 'unlinked' };
  }

  const holder = given === '' ? undefined : tx.get('identities', { agent, code: given });
  // Used up even by a try that fails, since others may have seen it.
  if (holder) tx.table('identities', OWNER).put({ ...holder, code: null, codeAt: null });
  // A visitor would link the name that all visitors share.
  if (conversation.audience.length > 1 || isGroup(tx, conversation.id))
    return { kind: 'not_linked', because: 'group' };

  if (given === '') {
    const code = bareCode(tx.newSecret()).slice(-CODE_CHARACTERS);
    tx.table('identities', OWNER).put({ ...identityRow(tx, from), code, codeAt: now });
    return { kind: 'link_code', code, minutes: LINK_CODE_MS / MINUTE_MS };
  }
  if (!holder || now - (holder.codeAt ?? 0) > LINK_CODE_MS) {
    return { kind: 'not_linked', because: 'bad_code' };
  }

  const own = identityRow(tx, from);
  tx.table('identities', OWNER).put(own);
  tx.table('identities', OWNER).patch({ person: own.person }, { person: holder.person });
  const details = { with: holder.identity };
  audit(tx, { action: 'identity.linked', origin: conversation.id, by: from, details });
  return { kind: 'linked', identity: from, other: holder.identity };
};

/**
 * Another person's work is answered for exactly as work that does not exist. The plain voice shows no
 * ids, so there words will do that only one title has.
 */
function ownWork(tx: AgentTransaction, from: string, given: string): CommitmentRow | undefined {
  const isOwn = ({ id, requester }: CommitmentRow): boolean =>
    isSamePerson(tx, requester, from) && !readDocument(tx, id, 'withheld');
  const row = tx.get('commitments', { id: given, agent: tx.agent });
  if (row && isOwn(row)) return row;
  if (tx.settings.voice !== 'plain' || given === '') return undefined;

  const [match, rival] = tx
    .find('commitments', { agent: tx.agent }, { newestFirst: true, limit: SEARCHED_BY_TITLE })
    .filter((one) => isOwn(one) && nameWork(tx, one).title.toLowerCase().includes(given));
  return rival ? undefined : match;
}

const NOT_YOURS = { kind: 'not_shared', because: 'not_found' } as const;

export const share: Command = (tx, { id: conversation }, from, argument) => {
  const row = ownWork(tx, from, argument.toLowerCase());
  if (!row) return NOT_YOURS;
  if (row.origin === conversation) return { kind: 'not_shared', because: 'same_conversation' };

  tx.table('shares', OWNER).put({ commitment: row.id, conversation, by: from, at: tx.now });
  tellModel(tx, conversation, `${from} shared ${row.id} here. review_commitments shows it.`);
  const details = { with: tx.get('conversations', { id: conversation })?.name };
  audit(tx, { action: 'commitment.shared', ...aboutCommitment(row), by: from, details });
  return { kind: 'shared', work: nameWork(tx, row) };
};

/** Sent where the work was asked for, it takes back every share of it. */
export const unshare: Command = (tx, { id: conversation }, from, argument) => {
  const row = ownWork(tx, from, argument.toLowerCase());
  if (!row) return NOT_YOURS;

  const isEverywhere = row.origin === conversation;
  tx.table('shares', OWNER).remove({ commitment: row.id, ...(!isEverywhere && { conversation }) });
  recheck(tx, { lender: row.origin, kind: 'commitment', id: row.id });
  audit(tx, { action: 'commitment.unshared', ...aboutCommitment(row), by: from });
  return { kind: 'unshared', id: row.id, isEverywhere };
};

export function eraseShares(tx: AgentTransaction, commitment: string): void {
  tx.table('shares', OWNER).remove({ commitment });
}
