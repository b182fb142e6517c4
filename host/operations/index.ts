import type { z } from 'zod';
import type { Core } from '../engine/core.ts';
import * as agents from './core/agents.ts';
import * as charts from './core/charts.ts';
import * as commitments from './core/commitments.ts';
import * as searches from './core/conversation-search.ts';
import { listMessages, listPins, sendMessage } from './core/conversations.ts';
import * as deliveries from './core/deliveries.ts';
import { listNeeds } from './core/needs.ts';
import * as record from './core/record.ts';
import * as work from './core/work.ts';
import * as captures from './features/capture.ts';
import * as obligations from './features/ledger/decisions.ts';
import * as obligationLists from './features/ledger/lists.ts';
import * as notes from './features/ledger/notes.ts';
import * as privacy from './features/privacy.ts';
import * as outside from './features/runners.ts';
import * as sources from './features/sources.ts';

export const operations = {
  sendMessage,
  listMessages,
  listPins,
  ...commitments,
  ...agents,
  ...deliveries,
  ...record,
  ...outside,
  ...captures,
  ...charts,
  ...privacy,
  ...searches,
  listNeeds,
  ...work,
  ...sources,
  ...obligations,
  ...obligationLists,
  ...notes,
};

export type OperationName = keyof typeof operations;

/** Every operation as a method. */
export type Operations = {
  [Name in OperationName]: (
    input: z.input<(typeof operations)[Name]['input']>,
  ) => ReturnType<(typeof operations)[Name]['call']>;
};

export function bindOperations(core: Core, assertOpen: () => void): Operations {
  const bound = Object.entries(operations).map(([name, { call }]) => [
    name,
    async (input: unknown) => {
      assertOpen();
      return call(core, input);
    },
  ]);
  return Object.fromEntries(bound);
}
