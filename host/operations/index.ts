/** The table of operations, where the features' are put together with the core's. */

import { z } from 'zod';
import { announcementSchemas } from '../../actors/core/protocols/announcements.ts';
import type { Core } from '../engine/core.ts';
import { PinholdError } from '../kernel/errors.ts';
import { agentOperations } from './core/agents.ts';
import { auditOperations } from './core/audit.ts';
import { chartOperations } from './core/charts.ts';
import { commitmentOperations } from './core/commitments.ts';
import { conversationOperations } from './core/conversations.ts';
import { deliveryOperations } from './core/deliveries.ts';
import { needOperations } from './core/needs.ts';
import { workOperations } from './core/work.ts';
import { anyEvent, ofTurn } from './define/events.ts';
import { named } from './define/operation.ts';
import { captureOperations } from './features/capture.ts';
import { ledgerDecisions } from './features/ledger/decisions.ts';
import { ledgerReads } from './features/ledger/lists.ts';
import { noteOperations } from './features/ledger/notes.ts';
import { ledgerEvents, obligationReview } from './features/ledger/views.ts';
import { privacyOperations } from './features/privacy.ts';
import { runnerEvent, runnerOperations } from './features/runners.ts';
import { sourceOperations } from './features/sources.ts';
import { sourceEvent } from './features/sources-view.ts';
import { outcomeOperations } from './outcome.ts';
import { eventOperations, recordOperations } from './record.ts';

const eventSchema = z.discriminatedUnion('type', [
  ...announcementSchemas(anyEvent.shape, ofTurn.shape.role),
  sourceEvent,
  runnerEvent,
  ...ledgerEvents,
]);

export const operations = {
  ...conversationOperations,
  ...outcomeOperations,
  ...commitmentOperations,
  ...agentOperations,
  ...deliveryOperations,
  ...auditOperations,
  ...eventOperations(named('Event', eventSchema)),
  ...recordOperations,
  ...chartOperations,
  ...needOperations([obligationReview]),
  ...workOperations,
  ...captureOperations,
  ...privacyOperations,
  ...runnerOperations,
  ...sourceOperations,
  ...ledgerReads,
  ...ledgerDecisions,
  ...noteOperations,
};

export type OperationName = keyof typeof operations;

/** Every operation as a method. */
export type Operations = {
  [Name in OperationName]: (
    input: z.input<(typeof operations)[Name]['input']>,
  ) => ReturnType<(typeof operations)[Name]['call']>;
};

export type Answer<Name extends OperationName> = Awaited<ReturnType<Operations[Name]>>;

export function bindOperations(core: Core, assertOpen: () => void): Operations {
  const bound = Object.entries(operations).map(([name, { call }]) => [
    name,
    async (input: unknown) => {
      assertOpen();
      return call(core, input).catch((error: unknown) => {
        // Long work may find the store closed between two of its slices.
        if (!(error instanceof PinholdError)) assertOpen();
        throw error;
      });
    },
  ]);
  return Object.fromEntries(bound);
}
