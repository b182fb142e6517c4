import type { z } from 'zod';
import type { Core } from '../engine/core.ts';
import * as agents from './agents.ts';
import * as captures from './captures.ts';
import * as charts from './charts.ts';
import * as commitments from './commitments.ts';
import { listMessages, listPins, sendMessage } from './conversations.ts';
import * as deliveries from './deliveries.ts';
import * as insight from './insight.ts';
import * as ledger from './ledger.ts';
import * as outside from './outside.ts';
import * as privacy from './privacy.ts';
import * as record from './record.ts';
import * as sources from './sources.ts';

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
  ...insight,
  ...sources,
  ...ledger,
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
