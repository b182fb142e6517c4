/**
 * A compaction: a sub-agent takes one more part of a thread into its summary. No turn waits for it
 * and nobody is told of it. If it fails, that part is only left out until a later one succeeds.
 */

import { setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import type { Timed } from '../../kernel/transaction.ts';
import * as actions from './actions.ts';
import type { CompactionContext, CompactionEvent } from './protocol.ts';

export const compactionMachine = setup({
  types: {} as {
    context: CompactionContext;
    events: Timed<CompactionEvent>;
    input: CompactionContext;
  },
  guards: { bringsSummary: ({ event }) => 'result' in event && event.result !== null },
  actions,
}).createMachine({
  id: 'compaction',
  context: ({ input }) => input,
  initial: 'summarising',
  states: {
    summarising: {
      entry: 'startSummariser',
      exit: 'dismissSummariser',
      on: {
        'subagent.ended': [
          { guard: 'bringsSummary', target: 'ended.summarised' },
          { target: 'ended.failed' },
        ],
        fault: 'ended.failed',
        dropped: 'ended.dropped',
      },
    },

    ended: {
      tags: 'ended',
      initial: 'summarised',
      states: {
        summarised: { type: 'final', entry: 'keepSummary' },
        failed: { type: 'final', entry: 'countFailure' },
        dropped: { type: 'final' },
      },
    },
  },
});

export const compactionChart = defineChart(compactionMachine);
