/** Notices that the whole agent is held or at its daily cap. They owe nothing to the conversation. */

import type { MessageRow } from '../../core/protocols/rows.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';

const STANDING = /^(hold|daily_cap):/;

export function isStandingNotice({ role, id }: MessageRow): boolean {
  return role === 'notice' && STANDING.test(id);
}

/** A notice is told once under its id. Those that are about to be blanked give theirs up. */
export function retireStandingNotices(tx: AgentTransaction, conversation: string): void {
  const notices = tx.find('messages', { conversation, role: 'notice' });
  for (const notice of notices.filter(isStandingNotice)) {
    tx.remove('messages', { conversation, role: 'notice', id: notice.id });
    tx.put('messages', { ...notice, id: `retired:${notice.ordinal}` });
  }
}
