/** A chat platform, which keeps its own record of what reached it. */

import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { type Connector, SendRefused } from '../../../host/adapters/connectors/port.ts';
import { forever, type Life } from '../world/clock.ts';
import type { World } from '../world/world.ts';

export const PLATFORM = 'chat';

export function chatPlatform(world: World, life: Life): Connector {
  return {
    name: PLATFORM,

    async send(message) {
      if (life.isOver) return forever();
      world.check('onEffect', `The sending of ${message.id}`, life);
      const { fault, downMs } = world.faults.at('send') ?? {};
      if (fault === 'crash_before_send') return world.crashHere(life, downMs);
      if (fault === 'send_refused')
        throw new SendRefused('slow down', { retryAfterMs: 2 * SECOND_MS });
      if (fault === 'send_lost') throw new Error('the line went dead on the way there');

      const send = { ...message, ...world.stamp() };
      world.record.sends.push(send);
      world.check('onSend', send);

      if (fault === 'crash_after_send') return world.crashHere(life, downMs);
      await (world.stallAt('slow_send', life, message.id) ?? world.addLatency(life, 'chat'));
      if (fault) throw new Error('the line went dead on the way back');
      return { messageId: `posted-${message.id}` };
    },

    async lookup({ id }) {
      if (life.isOver) return forever();
      if (!world.plan.hasLookup) throw new Error('the search is down');
      return !world.underway.has(id) && world.record.sends.some((sent) => sent.id === id)
        ? { messageId: `posted-${id}` }
        : null;
    },
  };
}
