/** How long a commitment's own workspace is kept. It outlives the commitment, so it has a chart. */

import { assertEvent, assign, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { DAY_MS, LIMITS } from '../../kernel/limits.ts';
import { hostAction, type Timed } from '../../kernel/transaction.ts';
import type { WorkspaceContext, WorkspaceEvent, WorkspaceInput } from '../protocols/workspace.ts';

export const workspaceMachine = setup({
  types: {} as {
    context: WorkspaceContext;
    events: Timed<WorkspaceEvent>;
    input: WorkspaceInput;
  },
  guards: { isClosed: ({ context }) => context.closedAt !== null },
  delays: {
    retention: ({ context: { deadline, closedAt, at }, event }) =>
      Math.max(
        0,
        Math.min(deadline, closedAt ?? Infinity) + LIMITS.workspaceRetentionMs - (event.at ?? at),
      ),
    day: DAY_MS,
  },
  actions: {
    discard: hostAction<'workspace'>((tx, { context: { id, commitment } }) => {
      tx.request(id, { kind: 'discard', commitment });
    }),
    withdraw: hostAction<'workspace'>((tx, { context }) => tx.withdraw(context.id)),
    setTerm: assign(({ event }) => {
      assertEvent(event, 'term.changed');
      return { deadline: event.deadline, closedAt: event.closedAt };
    }),
  },
}).createMachine({
  id: 'workspace',
  context: ({ input }) => ({ ...input, closedAt: null }),
  initial: 'held',
  states: {
    held: {
      on: {
        'term.changed': { target: '.kept', actions: 'setTerm' },
        erased: '.discarding',
        fault: '.stuck',
      },
      initial: 'kept',
      states: {
        kept: { after: { retention: 'discarding' } },
        discarding: {
          entry: 'discard',
          exit: 'withdraw',
          on: {
            discarded: [{ guard: 'isClosed', target: '#workspace.gone' }, { target: 'empty' }],
          },
        },
        stuck: { after: { day: 'discarding' } },
        // The commitment is long overdue but open. A new deadline starts it on a fresh tree.
        empty: {},
      },
    },
    gone: { type: 'final', tags: 'ended' },
  },
});

export const workspaceChart = defineChart(workspaceMachine);
