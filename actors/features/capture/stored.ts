/** What an intake keeps outside its snapshot. */

import type { MessageRow } from '../../core/protocols/rows.ts';
import type { Reads } from '../../kernel/tables.ts';
import { must } from '../../kernel/tables.ts';
import type { CaptureRow } from './protocol.ts';

export function messageOf(
  reads: Reads,
  { conversation, ordinal }: Pick<CaptureRow, 'conversation' | 'ordinal'>,
): MessageRow {
  return must(reads.get('messages', { conversation, ordinal }), 'The message to classify');
}

/** The message that left an earlier intake in doubt. */
export function askedAbout(reads: Reads, intake: string): MessageRow {
  return messageOf(reads, must(reads.get('captures', { id: intake }), `Intake ${intake}`));
}
