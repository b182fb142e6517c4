/** What a person can decide about a tool call that is held, or whose result is unknown. */

import { z } from 'zod';
import * as decisions from '../../../actors/core/commitment/decisions.ts';
import type { Attribution } from '../../../actors/core/protocols/commitment.ts';
import type { ReceiptRow } from '../../../actors/core/protocols/rows.ts';
import { aboutCall } from '../../../actors/core/tables/audit.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import type { AgentTransaction } from '../../../actors/kernel/transaction.ts';
import type { Core } from '../../engine/core.ts';
import { invalidInput } from '../../kernel/check-input.ts';
import { attribution, auditedChange } from '../define/change.ts';
import { DECISION_FLAGS, jsonOrText } from '../define/command.ts';
import { named, operation, orNotFound } from '../define/operation.ts';
import { receiptSchema } from './commitment-shapes.ts';

/** What the audit trail calls each decision. */
const ACTIONS = {
  approve: 'call.approved',
  deny: 'call.denied',
  record_result: 'call.result_recorded',
} as const;

const callDecision = z.strictObject({
  receipt: z.string(),
  /** If given, the version of the commitment that the call was made for. */
  version: z.int().min(1).optional(),
  ...attribution,
});

const callStanding = named(
  'CallStanding',
  z.object({ receipt: z.string(), status: receiptSchema.shape.status }),
);

export function receiptRow(core: Core, receipt: string): ReceiptRow {
  return orNotFound(
    core.store.get('receipts', { id: receipt }),
    `receipt: there is no call "${receipt}". Its id is in the notice and in the commitment's receipts.`,
  );
}

async function decideCall(
  core: Core,
  {
    receipt,
    version,
    by,
    reason,
    happened,
  }: z.output<typeof callDecision> & { happened?: boolean },
  cause: keyof typeof ACTIONS,
  run: (tx: AgentTransaction, who: Attribution) => decisions.Done,
): Promise<z.output<typeof callStanding>> {
  const row = receiptRow(core, receipt);
  const about = aboutCall(core.loop.view(row.agent), receipt, { happened });
  const entry = { action: ACTIONS[cause], by, reason, ...about };
  await auditedChange(core, row.agent, cause, entry, (tx) => {
    const [commitment] = tx.peek('call', receipt)?.context.commitments ?? [];
    const stale =
      commitment && version !== undefined
        ? decisions.staleness(tx, commitment, version)
        : undefined;
    return stale ?? run(tx, { by, reason });
  });
  return { receipt, status: core.store.get('receipts', { id: receipt })?.status ?? row.status };
}

const ON_CALL = { '<receipt>': "the call's id, from the notice or from show", ...DECISION_FLAGS };

function answering(verb: 'approve' | 'deny', summary: string, help: string) {
  const isApproval = verb === 'approve';
  return operation({
    summary,
    route: `POST /api/receipts/{receipt}/${verb}`,
    rights: 'receipt',
    input: callDecision,
    output: callStanding,
    commands: {
      [`commitments ${verb}`]: {
        help,
        takes: ON_CALL,
        startsWork: true,
        says: ({ receipt }) => `${isApproval ? 'Approved' : 'Denied'} ${receipt}.`,
      },
    },
    run: (core, input) =>
      decideCall(core, input, verb, (tx, who) =>
        decisions.decideCall(tx, input.receipt, isApproval, who),
      ),
  });
}

export const callDecisions = {
  approveCall: answering(
    'approve',
    'Approve a held tool call. It runs once, with the arguments that were held.',
    'let a held tool call run, once',
  ),
  denyCall: answering('deny', 'Deny a held tool call.', 'refuse a held tool call'),

  recordResult: operation({
    summary: 'Record whether a write with an unknown result took effect. This releases its target.',
    route: 'POST /api/receipts/{receipt}/result',
    rights: 'receipt',
    input: callDecision.extend({ happened: z.boolean(), result: jsonSchema.optional() }),
    output: callStanding,
    commands: {
      'commitments record-result': {
        help: 'say whether a write with an unknown result took effect',
        takes: {
          ...ON_CALL,
          '--happened': 'it did',
          '--not-happened': 'it did not',
          '--result <json>': {
            help: 'what it gave, for the agent',
            schema: z.string().transform(jsonOrText),
          },
        },
        input({ happened = false, notHappened = false, ...rest }) {
          if (happened !== notHappened) return { ...rest, happened };
          throw invalidInput('--happened: give either this or --not-happened.');
        },
        startsWork: true,
        says: ({ receipt }) => `Recorded the result of ${receipt}.`,
      },
    },
    run: (core, input) =>
      decideCall(core, input, 'record_result', (tx, who) =>
        decisions.recordResult(tx, input.receipt, input, who),
      ),
  }),
};
