/** Messages to outside platforms, and what to do about one that did not arrive. */

import { z } from 'zod';
import { DELIVERY_STATES } from '../../../actors/core/protocols/delivery.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { anyCase } from '../../config/schema.ts';
import type { Handler } from '../shared/define.ts';
import { acrossAgents, commonFlags, operate, showTable, withOwner } from './operate.ts';

const resolveBy = (action: 'confirm' | 'resend' | 'discard'): Handler =>
  operate({
    flags: commonFlags,
    startsWork: action === 'resend',
    act: (records, { agent: named, by, reason }, [id = '']) =>
      withOwner(records, named, (agent) =>
        records.resolveDelivery({ agent, id, action, by, reason }),
      ),
    show: (screen, { id, state }) => screen.line(`${id} is ${state}.`),
  });

export const handlers = {
  list: operate({
    flags: commonFlags.extend({ state: anyCase(z.enum(DELIVERY_STATES)).optional() }),
    act: (records, { agent: named, state }) =>
      acrossAgents(records, named, (agent, after) =>
        records.listDeliveries({ agent, state, after }),
      ),
    show: (screen, { items }) =>
      showTable(
        screen,
        ['ID', 'AGENT', 'CONVERSATION', 'STATE', 'TEXT', 'PROBLEM'],
        items.map(({ id, agent, conversation, state, text, problem }) => [
          id,
          agent,
          conversation,
          state,
          headline(text, 60),
          problem ?? '',
        ]),
        'No deliveries.',
      ),
  }),
  confirm: resolveBy('confirm'),
  resend: resolveBy('resend'),
  discard: resolveBy('discard'),
};
