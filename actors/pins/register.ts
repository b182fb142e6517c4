/**
 * The pin rule. This module owns the `pins` table, so what follows is every way to write a pin.
 *
 * An agent writes `ordinary` pins, through `pin` and `unpin`, which refuse the host's keys. A
 * `commitment` pin is a projection of its commitment's chart: `projectPin` needs a `Transition`,
 * which only the step can make. A pin's kind is stored, never read from its text.
 */

import type { Transition } from '../kernel/chart.ts';
import { LIMITS } from '../kernel/limits.ts';
import type { Refusal } from '../kernel/refusal.ts';
import { refuse } from '../kernel/refusal.ts';
import { fitsBytes } from '../kernel/text.ts';
import type { AgentTransaction } from '../kernel/transaction.ts';
import { ordinaryKey } from './keys.ts';
import { renderCommitment } from './render.ts';
import { amendmentsOf, cardOf, lastVerdictOf, requestOf } from './stored.ts';

export interface Slot {
  key: string;
  /** The one `service` slot is the host's list of running sub-agents. It is never stored. */
  kind: 'ordinary' | 'commitment' | 'service';
  body: string;
}

export interface PinRow extends Slot {
  conversation: string;
  agent: string;
}

const OWNER = Symbol();

declare module '../kernel/tables.ts' {
  interface Tables {
    pins: Table<PinRow, typeof OWNER>;
  }
}

export function pin(
  tx: AgentTransaction,
  conversation: string,
  given: string,
  body: string,
): { key: string; hasChanged: boolean } | Refusal {
  const key = ordinaryKey(given);
  if (typeof key !== 'string') return key;
  if (!fitsBytes(body, LIMITS.pinBytes)) {
    return refuse('too_large', `body: must be at most ${LIMITS.pinBytes / 1024} KB. Shorten it.`);
  }

  const before = tx.get('pins', { conversation, key });
  if (!before && tx.count('pins', { conversation, kind: 'ordinary' }) >= LIMITS.ordinaryPins) {
    return refuse('pin_limit', `There are already ${LIMITS.ordinaryPins} pins. Unpin one first.`);
  }
  const hasChanged = before?.body !== body;
  if (hasChanged) tx.table('pins', OWNER).put({ conversation, key, kind: 'ordinary', body });
  return { key, hasChanged };
}

export function unpin(
  tx: AgentTransaction,
  conversation: string,
  given: string,
): { key: string } | Refusal {
  const key = ordinaryKey(given);
  if (typeof key !== 'string') return key;
  if (!tx.get('pins', { conversation, key, kind: 'ordinary' })) {
    return refuse('not_found', `Nothing is pinned as "${key}". Use a key from your register.`);
  }

  tx.table('pins', OWNER).remove({ conversation, key, kind: 'ordinary' });
  return { key };
}

export function dropOrdinaryPins(tx: AgentTransaction, conversation: string): void {
  tx.table('pins', OWNER).remove({ conversation, kind: 'ordinary' });
}

interface Commitment {
  context: { id: string; key: string; conversation: string; verdict: unknown; cardVersion: number };
  hasTag(tag: string): boolean;
}

/** The pin is there for exactly as long as the chart is in a state with the tag `pinned`. */
export function projectPin(tx: AgentTransaction, { before, after }: Transition<Commitment>): void {
  const pins = tx.table('pins', OWNER);
  const { id, key, conversation, verdict, cardVersion } = after.context;
  const was = before?.hasTag('pinned') ? before.context : undefined;
  const isPinned = after.hasTag('pinned');
  const isInPlace = was?.conversation === conversation;

  if (was && !(isPinned && isInPlace))
    pins.remove({ conversation: was.conversation, key: was.key });

  if (isPinned && !(isInPlace && was.verdict === verdict && was.cardVersion === cardVersion)) {
    const body = renderCommitment(
      requestOf(tx, id),
      cardOf(tx, id),
      amendmentsOf(tx, id),
      lastVerdictOf(tx, id),
    );
    pins.put({ conversation, key, kind: 'commitment', body });
  }
}
