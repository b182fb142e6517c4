/** What an intake keeps outside its snapshot. */

import type { Scheduled } from '../../core/protocols/feature.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import type { Reads } from '../../kernel/tables.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import type { CaptureRow } from './protocol.ts';

/** What the host will see to by itself. A reply that tells of it promises nothing more. */
export function scheduledIn(reader: AgentReader, conversation: string): Scheduled[] {
  return reader.composition.features.flatMap((one) => one.scheduled?.(reader, conversation) ?? []);
}

export function capturedMessage(
  reads: Reads,
  { conversation, ordinal }: Pick<CaptureRow, 'conversation' | 'ordinal'>,
): MessageRow {
  return must(reads.get('messages', { conversation, ordinal }), 'The message to classify');
}

/** The message that left an earlier intake in doubt. */
export function askedAbout(reads: Reads, intake: string): MessageRow {
  return capturedMessage(reads, must(reads.get('captures', { id: intake }), `Intake ${intake}`));
}
