import * as chat from './schema/chat.ts';
import * as ledger from './schema/ledger.ts';
import * as loop from './schema/loop.ts';
import * as source from './schema/source.ts';
import * as work from './schema/work.ts';

/**
 * The schema, as the steps that lead to it. `user_version` counts the steps applied. A released
 * step is never edited: add another.
 */
export const MIGRATIONS: readonly string[] = [
  loop.SQL + work.SQL + chat.SQL + ledger.SQL + source.SQL,
];
