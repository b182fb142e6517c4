/** What an operator can see of commitments and decide about them. */

import { z } from 'zod';
import * as decisions from '../../../actors/core/commitment/decisions.ts';
import {
  type Attribution,
  COMMITMENT_STATUSES,
} from '../../../actors/core/protocols/commitment.ts';
import type { ReceiptRow } from '../../../actors/core/protocols/rows.ts';
import { grantSchema } from '../../../actors/core/protocols/settings.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { type Refusal, refuse } from '../../../actors/kernel/refusal.ts';
import { textSchema } from '../../../actors/kernel/text.ts';
import type { AgentTransaction } from '../../../actors/kernel/transaction.ts';
import type { Core } from '../../engine/core.ts';
import { PinholdError } from '../../kernel/errors.ts';
import {
  attribution,
  change,
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
} from '../define/operation.ts';
import { commitmentRow } from './commitment-row.ts';
import {
  type CommitmentDetail,
  type CommitmentItem,
  commitmentDetail,
  commitmentItem,
  type ReceiptItem,
  receiptItem,
} from './commitment-view.ts';

const decision = z.strictObject({
  id: z.string(),
  /** The version that the decision was made on. If it has moved on, nothing changes. */
  version: z.int().min(1),
  ...attribution,
});

function detailOf(core: Core, id: string): CommitmentDetail {
  const row = commitmentRow(core, id);
  return commitmentDetail(core.loop.view(row.agent), row);
}

function staleness(tx: AgentTransaction, id: string, expected: number): Refusal | undefined {
  const row = tx.get('commitments', { id });
  if (!row || row.version === expected) return undefined;
  return refuse(
    'stale_version',
    `version: ${row.key} is now at version ${row.version} (${row.status}), not ${expected}. Nothing changed. Look at it again.`,
  );
}

async function decide(
  core: Core,
  { id, version, by, reason }: z.output<typeof decision>,
  cause: string,
  run: (tx: AgentTransaction, who: Attribution) => decisions.Done,
): Promise<CommitmentDetail> {
  await change(
    core,
    commitmentRow(core, id).agent,
    cause,
    (tx) => staleness(tx, id, version) ?? run(tx, { by, reason }),
  );
  return detailOf(core, id);
}

export const listCommitments = operation({
  summary: "An agent's commitments, open and closed, oldest first unless told otherwise.",
  input: z.strictObject({
    agent: z.string(),
    status: z.enum(COMMITMENT_STATUSES).optional(),
    /** Leaves out the closed ones. */
    open: z.boolean().optional(),
    search: z
      .string()
      .max(LIMITS.idCharacters)
      .optional()
      .describe('Part of its id, key, description, requester or conversation, in any letter case'),
    newestFirst: z.boolean().optional(),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { limit, after, ...query }): Page<CommitmentItem> {
    const view = core.loop.view(query.agent);
    const rows = core.store.reports.commitments({
      ...query,
      after: after === undefined ? undefined : Number(after),
      limit: limit + 1,
    });
    return pageByOrdinal(rows, { limit }, (row) => commitmentItem(view, row));
  },
});

export const getCommitment = operation({
  summary: 'One commitment with its card, verdicts, receipts, history, spend and next step.',
  input: z.strictObject({ id: z.string() }),
  run: (core, { id }) => detailOf(core, id),
});

export const resumeCommitment = operation({
  summary:
    'Set an escalated or waiting commitment going again, within its grant. The agent is told the reason.',
  input: decision,
  run: (core, input) =>
    decide(core, input, 'resume', (tx, who) => decisions.resume(tx, input.id, who)),
});

export const answerCommitment = operation({
  summary:
    'Answer the question that a commitment is waiting on. An answer unblocks it; it does not complete it.',
  input: decision.omit({ reason: true }).extend({ answer: textSchema(LIMITS.pinBytes) }),
  run: (core, { answer, ...input }) =>
    decide(core, { ...input, reason: answer }, 'answer', (tx, who) =>
      decisions.answer(tx, input.id, who),
    ),
});

export const raiseCommitment = operation({
  summary: 'Raise the allowance to new totals, or move the deadline. What was used stays counted.',
  input: decision.extend({ allowance: grantSchema.optional(), deadline: z.string().optional() }),
  run: (core, input) =>
    decide(core, input, 'raise', (tx, who) => decisions.raise(tx, input.id, input, who)),
});

export const cancelCommitment = operation({
  summary: 'Cancel a commitment, and stop its attempt and sub-agents.',
  input: decision,
  run: (core, input) =>
    decide(core, input, 'cancel', (tx, who) => decisions.end(tx, input.id, 'cancel', who)),
});

export const closeCommitment = operation({
  summary: 'Close a commitment as incomplete.',
  input: decision,
  run: (core, input) =>
    decide(core, input, 'close', (tx, who) => decisions.end(tx, input.id, 'close', who)),
});

export const attestCommitment = operation({
  summary: 'Confirm or reject the criteria that the card leaves to an operator.',
  input: decision.extend({ criterion: z.string().optional(), accepted: z.boolean().default(true) }),
  run: (core, { criterion, accepted, ...input }) =>
    decide(core, input, 'attest', (tx, who) =>
      decisions.attest(tx, input.id, { as: 'operator', criterion, accepted, ...who }),
    ),
});

export const sendSignal = operation({
  summary: 'Wake every commitment of the agent that is waiting on a named signal.',
  input: z.strictObject({
    agent: z.string(),
    signal: z.string().trim().min(1),
    by: attribution.by,
  }),
  run: (core, { agent, signal, by }): Promise<{ woken: string[] }> =>
    change(core, agent, 'signal', (tx) => {
      const woken = tx
        .find('commitments', { agent, closedAt: null })
        .map(({ id }) => id)
        .filter((id) => tx.peek('commitment', id)?.context.wait?.signal === signal);
      for (const id of woken) {
        tx.send('commitment', id, {
          type: 'signalled',
          by,
          reason: `The signal "${signal}" came.`,
        });
      }
      return { woken };
    }),
});

const callDecision = z.strictObject({
  receipt: z.string(),
  /** If given, the version of the commitment that the call was made for. */
  version: z.int().min(1).optional(),
  ...attribution,
});

export interface CallStanding {
  receipt: string;
  status: ReceiptRow['status'];
}

function receiptOf(core: Core, receipt: string): ReceiptRow {
  const row = core.store.get('receipts', { id: receipt });
  if (!row)
    throw new PinholdError(
      'not_found',
      `receipt: there is no call "${receipt}". Its id is in the notice and in the commitment's receipts.`,
    );
  return row;
}

async function decideCall(
  core: Core,
  { receipt, version, by, reason }: z.output<typeof callDecision>,
  cause: string,
  run: (tx: AgentTransaction, who: Attribution) => decisions.Done,
): Promise<CallStanding> {
  const row = receiptOf(core, receipt);
  await change(core, row.agent, cause, (tx) => {
    const [commitment] = tx.peek('call', receipt)?.context.commitments ?? [];
    const stale =
      commitment && version !== undefined ? staleness(tx, commitment, version) : undefined;
    return stale ?? run(tx, { by, reason });
  });
  return { receipt, status: core.store.get('receipts', { id: receipt })?.status ?? row.status };
}

export const recordResult = operation({
  summary: 'Record whether a write with an unknown result took effect. This releases its target.',
  input: callDecision.extend({ happened: z.boolean(), result: jsonSchema.optional() }),
  run: (core, input) =>
    decideCall(core, input, 'record_result', (tx, who) =>
      decisions.recordResult(tx, input.receipt, input, who),
    ),
});

export const approveCall = operation({
  summary: 'Approve a held tool call. It runs once, with the arguments that were held.',
  input: callDecision,
  run: (core, input) =>
    decideCall(core, input, 'approve', (tx, who) =>
      decisions.decideCall(tx, input.receipt, true, who),
    ),
});

export const denyCall = operation({
  summary: 'Deny a held tool call.',
  input: callDecision,
  run: (core, input) =>
    decideCall(core, input, 'deny', (tx, who) =>
      decisions.decideCall(tx, input.receipt, false, who),
    ),
});

export const getReceipt = operation({
  summary: "The host's record of one tool call.",
  input: z.strictObject({ receipt: z.string() }),
  run: (core, { receipt }) => receiptItem(receiptOf(core, receipt)),
});

export const listReceipts = operation({
  summary: "An agent's tool calls of one status. Those that are held or uncertain await a person.",
  input: z.strictObject({
    agent: z.string(),
    status: z.enum(['held', 'uncertain', 'succeeded', 'failed', 'refused']),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, status, ...page }): Page<ReceiptItem> {
    const where = { agent: core.agent(agent).id, status };
    return pageByOrdinal((range) => core.store.find('receipts', where, range), page, receiptItem);
  },
});
