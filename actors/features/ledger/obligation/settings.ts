import { z } from 'zod';

export const ledgerSettings = z
  .strictObject({
    /** Whether the agent is offered all the ledger's tools. One that runs elsewhere always is. */
    tools: z.boolean().default(false),
    /** Whether it may record promises of its own. Each is withheld until a person confirms it. */
    agentCommitted: z.boolean().default(false),
    /** Whether it may mark a record `act`. Each occurrence then gets an allowance of its own. */
    agentMayAct: z.boolean().default(false),
    leadDays: z.number().min(0).max(365).default(3),
    capacity: z.int().min(1).max(100_000).default(10_000),
  })
  .prefault({});
