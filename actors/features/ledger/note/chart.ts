/** A note, while a sub-agent reads the obligations out of it, one part at a time. */

import { assign, setup } from 'xstate';
import { defineChart } from '../../../kernel/chart.ts';
import { pause } from '../../../kernel/delays.ts';
import type { Timed } from '../../../kernel/transaction.ts';
import * as actions from './actions.ts';
import {
  type NoteContext,
  type NoteEvent,
  type NoteInput,
  type NoteStatus,
  readerOf,
} from './protocol.ts';
import * as reading from './reading.ts';

const record = (params: NoteStatus) => ({ type: 'record', params }) as const;

export const noteMachine = setup({
  types: {} as { context: NoteContext; events: Timed<NoteEvent>; input: NoteInput },
  guards: {
    isFromReader: ({ context, event }) => 'turn' in event && event.turn === readerOf(context),
    bringsReading: ({ context, event }) =>
      'turn' in event && event.turn === readerOf(context) && event.result !== null,
    isFinished: ({ context }) => context.part >= context.parts,
  },
  delays: { nextStep: pause(() => 0) },
  actions: {
    ...actions,
    ...reading,
    countReader: assign(({ context }) => ({ readers: context.readers + 1 })),
    countPart: assign(({ context }) => ({ part: context.part + 1 })),
  },
}).createMachine({
  id: 'note',
  context: ({ input }) => ({ ...input, part: 0, readers: 0 }),
  on: { erased: '.erased' },

  initial: 'reading',
  states: {
    reading: {
      entry: record('reading'),
      initial: 'between_parts',
      states: {
        between_parts: {
          always: [{ guard: 'isFinished', target: '#note.read' }, { target: 'with_reader' }],
        },
        with_reader: {
          entry: ['countReader', 'startReader'],
          exit: 'dismissReader',
          on: {
            'subagent.ended': [
              {
                guard: 'bringsReading',
                target: 'taking',
                actions: 'keepReading',
              },
              { guard: 'isFromReader', target: '#note.failed' },
            ],
            'brief.outdated': 'between_parts',
            fault: '#note.failed',
          },
        },
        // A long reading goes onto the ledger over several steps.
        taking: {
          exit: 'dropReading',
          initial: 'some',
          states: {
            some: { entry: 'takeReading', after: { nextStep: { target: 'some', reenter: true } } },
          },
          on: {
            'reading.taken': { target: 'between_parts', actions: 'countPart' },
            'brief.outdated': 'between_parts',
            fault: '#note.failed',
          },
        },
      },
    },
    read: { entry: record('read') },
    // What its earlier parts gave stays, and sending it again carries on from there.
    failed: { entry: record('failed'), on: { sent_again: 'reading' } },
    erased: { type: 'final', tags: 'ended' },
  },
});

export const noteChart = defineChart(noteMachine);
