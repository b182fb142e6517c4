/** Privacy: people widen who may see their work, and what may no longer be shown is taken back. */

import type { Feature } from '../../core/protocols/feature.ts';
import { borrow } from './borrow.ts';
import { link, share, unshare } from './commands.ts';
import { cutOffForMembers, recheck } from './cut-off.ts';
import { type PrivacyNotices, wordings } from './notices.ts';

declare module '../../core/protocols/notices.ts' {
  interface Notices extends PrivacyNotices {}
}

export const privacy: Feature = {
  commands: { link, share, unshare },
  wordings,

  identitiesOf(reader, identity) {
    const person = reader.get('identities', { agent: reader.agent, identity })?.person;
    return person ? reader.find('identities', { person }).map((row) => row.identity) : [identity];
  },
  isShared: (reader, commitment, conversation) =>
    reader.get('shares', { commitment, conversation }) !== undefined,
  beforeMembers: cutOffForMembers,

  on: {
    'source.read': borrow,
    'source.withdrawn': (tx, { source }) => recheck(tx, source, () => false),
  },
};
