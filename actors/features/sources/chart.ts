/**
 * A place where work is assigned to an agent. It opens commitments only while it is enabled, and
 * only a complete preview of its present definition leads there.
 */

import { assign, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { pause } from '../../kernel/delays.ts';
import type { Timed } from '../../kernel/transaction.ts';
import * as actions from './actions.ts';
import type {
  Scan,
  ScanSummary,
  SourceContext,
  SourceEvent,
  SourceInput,
  SourceState,
} from './protocol.ts';

const tell = (params: SourceState | 'removed') => ({ type: 'tell', params }) as const;

function summary({ items, ...scan }: Scan, at = 0): ScanSummary {
  return { ...scan, at, found: items.length };
}

export const sourceMachine = setup({
  types: {} as { context: SourceContext; events: Timed<SourceEvent>; input: SourceInput },
  guards: {
    isCurrent: ({ context, event }) =>
      event.type === 'previewed' && event.version === context.version,
    isCurrentAndComplete: ({ context, event }) =>
      event.type === 'previewed' &&
      event.version === context.version &&
      event.scan.coverage === 'complete',
  },
  delays: { interval: pause(({ context }) => context.everyMs) },
  actions: {
    ...actions,
    setDecision: assign(({ context, event }) =>
      'by' in event ? { version: context.version + 1, by: event.by, reason: event.reason } : {},
    ),
    setDefinition: assign(({ event }) =>
      event.type === 'saved' ? { everyMs: event.everyMs, preview: null, scan: null } : {},
    ),
    setInterval: assign(({ event }) =>
      event.type === 'retuned' ? { everyMs: event.everyMs } : {},
    ),
    setPreview: assign(({ event }) =>
      event.type === 'previewed' ? { preview: summary(event.scan, event.at) } : {},
    ),
    setScan: assign(({ event }) =>
      event.type === 'scanned' ? { scan: summary(event.scan, event.at) } : {},
    ),
    setFault: assign(({ event }) =>
      event.type === 'fault'
        ? { scan: summary({ coverage: 'none', problems: [event.reason], items: [] }, event.at) }
        : {},
    ),
  },
}).createMachine({
  id: 'source',
  context: ({ input }) => ({ ...input, version: 1, preview: null, scan: null }),
  initial: 'off',
  on: {
    saved: { target: '.off', actions: ['setDecision', 'setDefinition'] },
    removed: { target: '.removed', actions: 'setDecision' },
  },
  states: {
    off: {
      initial: 'disabled',
      on: {
        previewed: [
          { guard: 'isCurrentAndComplete', target: '.previewed', actions: 'setPreview' },
          { guard: 'isCurrent', target: '.disabled', actions: 'setPreview' },
        ],
      },
      states: {
        disabled: { entry: tell('disabled') },
        previewed: {
          entry: tell('previewed'),
          on: { enabled: { target: '#source.enabled', actions: 'setDecision' } },
        },
      },
    },

    enabled: {
      entry: ['openDelivery', tell('enabled')],
      exit: 'withdrawAuthority',
      initial: 'scanning',
      on: {
        disabled: { target: 'off', actions: 'setDecision' },
        retuned: { target: '.scanning', actions: ['setDecision', 'setInterval'] },
      },
      states: {
        scanning: {
          entry: 'startScan',
          exit: 'stopScan',
          on: {
            scanned: { target: 'idle', actions: ['setScan', 'takeUp', tell('enabled')] },
            fault: { target: 'idle', actions: ['setFault', tell('enabled')] },
            'block.placed': 'idle',
          },
        },
        idle: {
          after: { interval: 'scanning' },
          on: {
            'scan.asked': 'scanning',
            'commitment.closed': { actions: 'refill' },
            fault: { target: 'idle', reenter: true, actions: ['setFault', tell('enabled')] },
          },
        },
      },
    },

    removed: { type: 'final', tags: 'ended', entry: [tell('removed'), 'forget'] },
  },
});

export const sourceChart = { ...defineChart(sourceMachine), isStanding: true };
