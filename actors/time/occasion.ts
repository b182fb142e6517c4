import { takenBy } from '../messages.ts';
import type { TurnContext } from '../turn/protocol.ts';
import type { View } from '../world.ts';
import type { Occasion } from './due.ts';
import { placeOf } from './zone.ts';

/**
 * What a phrase in a turn counts from: the latest message that the turn is answering, which may have
 * waited past midnight for it. A turn that answers none speaks for itself, now.
 */
export function occasionOf(view: View, turn: Pick<TurnContext, 'id' | 'sender'>): Occasion {
  const message = takenBy(view, turn.id).at(-1);
  return {
    now: message?.at ?? view.now,
    ...placeOf(view.settings, message?.sender ?? turn.sender),
  };
}
