import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import type { Core } from '../../engine/core.ts';
import { PinholdError } from '../../kernel/errors.ts';

/** The commitment that an operation's `id` names. */
export function commitmentRow({ store }: Core, id: string): CommitmentRow {
  const row = store.get('commitments', { id });
  if (row) return row;
  throw new PinholdError(
    'not_found',
    `id: there is no commitment "${id}". List the commitments to find it.`,
  );
}
