import type { AgentReader } from '../../kernel/transaction.ts';
import type { Occasion } from '../../time/due.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { takenBy } from '../tables/messages.ts';

/**
 * What a phrase in a turn counts from: the latest message that the turn is answering, which may have
 * waited past midnight for it. A turn that answers none speaks for itself, now.
 */
export function occasionOf(
  reader: AgentReader,
  turn: Pick<TurnContext, 'id' | 'sender'>,
): Occasion {
  const message = takenBy(reader, turn.id).at(-1);
  return {
    now: message?.at ?? reader.now,
    ...zoneAndLocaleOf(reader.settings, message?.sender ?? turn.sender),
  };
}
