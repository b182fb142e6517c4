/** Notices that the whole agent is held or at its daily cap. They owe nothing to the conversation. */

import type { MessageRow } from '../records.ts';
import type { World } from '../world.ts';

const STANDING = /^(hold|daily_cap):/;

export function isStandingNotice({ role, id }: MessageRow): boolean {
  return role === 'notice' && STANDING.test(id);
}

/** A notice is told once under its id. Those that are about to be blanked give theirs up. */
export function retireStandingNotices(world: World, conversation: string): void {
  const notices = world.find('messages', { conversation, role: 'notice' });
  for (const notice of notices.filter(isStandingNotice)) {
    world.remove('messages', { conversation, role: 'notice', id: notice.id });
    world.put('messages', { ...notice, id: `retired:${notice.ordinal}` });
  }
}
