/** What an operator can see of commitments and decide about them. */

import { z } from 'zod';
import * as decisions from '../../../actors/core/commitment/decisions.ts';
import {
  type Attribution,
  COMMITMENT_STATUSES,
} from '../../../actors/core/protocols/commitment.ts';
import { grantSchema } from '../../../actors/core/protocols/settings.ts';
import { aboutCommitment, audit } from '../../../actors/core/tables/audit.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { rowsOf, take } from '../../../actors/kernel/slices.ts';
import { count, textSchema } from '../../../actors/kernel/text.ts';
import type { AgentTransaction } from '../../../actors/kernel/transaction.ts';
import { criterionFields } from '../../../actors/pins/cards.ts';
import { checkSchema } from '../../../actors/pins/checks.ts';
import type { Core } from '../../engine/core.ts';
import { changesOf } from '../../engine/effects/closed-baselines.ts';
import { invalidInput } from '../../kernel/check-input.ts';
import { inSlices } from '../../kernel/slices.ts';
import { attribution, auditedChange, change } from '../define/change.ts';
import { DECISION_FLAGS, expectVersion, jsonOrText, negated } from '../define/command.ts';
import { operation } from '../define/operation.ts';
import { described, ordinalPageFields, pageByOrdinal, pageSchema } from '../define/pages.ts';
import { callDecisions, receiptRow } from './calls.ts';
import {
  type CommitmentDetail,
  commitmentDetailSchema,
  commitmentSchema,
  receiptSchema,
} from './commitment-shapes.ts';
import { commitmentDetail, commitmentItem, commitmentRow, receiptItem } from './commitment-view.ts';
import { plainDetail, plainField } from './plain.ts';

const decision = z.strictObject({
  id: z.string(),
  /** The version that the decision was made on. If it has moved on, nothing changes. */
  version: z.int().min(1),
  ...attribution,
});

function detailOf(core: Core, id: string): Promise<CommitmentDetail> {
  return inSlices(core.clock, commitmentDetail(core, id));
}

/** What the audit trail calls each decision. */
const ACTIONS = {
  resume: 'commitment.resumed',
  answer: 'commitment.answered',
  raise: 'commitment.limits_changed',
  attest: 'commitment.attested',
  amend: 'commitment.criterion_amended',
  waive: 'commitment.criterion_waived',
  cancel: 'commitment.cancelled',
  close: 'commitment.closed',
} as const;

async function decide(
  core: Core,
  { id, version, by, reason, ...details }: z.output<typeof decision>,
  cause: keyof typeof ACTIONS,
  run: (tx: AgentTransaction, who: Attribution) => decisions.Done,
): Promise<CommitmentDetail> {
  const row = commitmentRow(core, id);
  await auditedChange(
    core,
    row.agent,
    cause,
    { action: ACTIONS[cause], by, reason, ...aboutCommitment(row), details },
    (tx) => decisions.staleness(tx, id, version) ?? run(tx, { by, reason }),
  );
  return detailOf(core, id);
}

const ID = { '<id>': "a commitment's id, or its key" };
const ON_COMMITMENT = { ...ID, ...DECISION_FLAGS };
const ON_CRITERION = { ...ID, '<criterion>': "the criterion's id, from show", ...DECISION_FLAGS };

export const commitmentOperations = {
  listCommitments: operation({
    summary: "An agent's commitments, open and closed, oldest first unless told otherwise.",
    route: 'GET /api/agents/{agent}/commitments',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      status: z.enum(COMMITMENT_STATUSES).optional(),
      /** Leaves out the closed ones. */
      open: z.boolean().optional(),
      search: z
        .string()
        .max(LIMITS.idCharacters)
        .optional()
        .describe(
          'Part of its id, key, description, requester or conversation, in any letter case',
        ),
      newestFirst: z.boolean().optional(),
      ...ordinalPageFields,
    }),
    output: pageSchema(commitmentSchema),
    commands: {
      'commitments list': {
        help: 'open and closed commitments, with what happens next (the default)',
        takes: {
          '--open': 'leave out the closed ones',
          '--status <status>': 'only those with this status',
        },
      },
    },
    *run(core, { limit, after, ...query }) {
      const view = core.loop.view(query.agent);
      const rows = yield* core.store.reports.commitments({
        ...query,
        after: after === undefined ? undefined : Number(after),
        limit: limit + 1,
      });
      // Read again, since it may have moved on during a pause.
      return yield* described(
        pageByOrdinal(rows, { limit }, ({ id }) => id),
        (id) => commitmentItem(view, commitmentRow(core, id)),
      );
    },
  }),

  getCommitment: operation({
    summary: 'One commitment with its card, verdicts, receipts, history, spend and next step.',
    route: 'GET /api/commitments/{id}',
    rights: 'commitment',
    input: z.strictObject({ id: z.string(), ...plainField }),
    output: commitmentDetailSchema,
    commands: {
      'commitments show': {
        help: 'criteria, verdicts, tool calls, history, spend and next step',
        takes: ID,
      },
    },
    async run(core, { id, plain }) {
      const detail = await detailOf(core, id);
      return plain ? plainDetail(core.loop.view(detail.agent), detail) : detail;
    },
  }),

  getChanges: operation({
    summary:
      'How the workspace differs from what it was when the commitment began: now, or when it closed.',
    route: 'GET /api/commitments/{id}/changes',
    rights: 'commitment',
    input: z.strictObject({ id: z.string() }),
    output: z.object({
      diff: z
        .string()
        .nullable()
        .describe('As a verifier is shown it, or null with nothing to compare'),
    }),
    run: async (core, { id }) => ({
      diff: await changesOf(core, commitmentRow(core, id).agent, id),
    }),
  }),

  getReceipt: operation({
    summary: "The host's record of one tool call.",
    route: 'GET /api/receipts/{receipt}',
    rights: 'receipt',
    input: z.strictObject({ receipt: z.string() }),
    output: receiptSchema,
    run: (core, { receipt }) => receiptItem(receiptRow(core, receipt)),
  }),

  listReceipts: operation({
    summary:
      "An agent's tool calls of one status. Those that are held or uncertain await a person.",
    route: 'GET /api/agents/{agent}/receipts',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      status: z.enum(['held', 'uncertain', 'succeeded', 'failed', 'refused']),
      ...ordinalPageFields,
    }),
    output: pageSchema(receiptSchema),
    commands: {
      'commitments calls': { help: 'tool calls that await approval, or whose result is unknown' },
    },
    *run(core, { agent, status, ...page }) {
      const where = { agent: core.agent(agent).id, status };
      const rows = rowsOf(core.store, 'receipts', where, 'ordinal', {
        after: Number(page.after ?? 0),
      });
      return pageByOrdinal(yield* take(rows, page.limit + 1), page, receiptItem);
    },
  }),

  resumeCommitment: operation({
    summary:
      'Set an escalated or waiting commitment going again, within its grant. The agent is told the reason.',
    route: 'POST /api/commitments/{id}/resume',
    rights: 'commitment',
    input: decision,
    output: commitmentDetailSchema,
    commands: {
      'commitments resume': {
        help: 'set it going again, within its grant',
        takes: ON_COMMITMENT,
        startsWork: true,
      },
    },
    run: (core, input) =>
      decide(core, input, 'resume', (tx, who) => decisions.resume(tx, input.id, who)),
  }),

  answerCommitment: operation({
    summary:
      'Answer the question that a commitment is waiting on. An answer unblocks it; it does not complete it.',
    route: 'POST /api/commitments/{id}/answer',
    rights: 'commitment',
    input: decision.omit({ reason: true }).extend({ answer: textSchema(LIMITS.pinBytes) }),
    output: commitmentDetailSchema,
    commands: {
      'commitments answer': {
        help: 'answer the question that it is waiting on',
        takes: {
          ...ID,
          '<answer>': '',
          '--by <name>': 'who answers (default: operator)',
          ...expectVersion(),
        },
        startsWork: true,
      },
    },
    run: (core, { answer, ...input }) =>
      decide(core, { ...input, reason: answer }, 'answer', (tx, who) =>
        decisions.answer(tx, input.id, who),
      ),
  }),

  raiseCommitment: operation({
    summary:
      'Raise the allowance to new totals, or move the deadline. What was used stays counted.',
    route: 'POST /api/commitments/{id}/raise',
    rights: 'commitment',
    input: decision.extend({ allowance: grantSchema.optional(), deadline: z.string().optional() }),
    output: commitmentDetailSchema,
    commands: {
      'commitments raise': {
        help: 'raise its allowance to new totals, or move its deadline',
        takes: {
          ...ON_COMMITMENT,
          '--attempts <n>': { help: 'attempts in all', schema: grantSchema.shape.attempts },
          '--calls <n>': { help: 'model calls in all', schema: grantSchema.shape.calls },
          '--tokens <n>': { help: 'tokens in all', schema: grantSchema.shape.tokens },
          '--cost <amount>': { help: 'money in all; needs prices', schema: grantSchema.shape.cost },
          '--deadline <time>': 'such as 2h, Friday or 2031-03-04',
        },
        input({ attempts, calls, tokens, cost, ...rest }) {
          if ((attempts ?? calls ?? tokens ?? cost ?? rest.deadline) !== undefined)
            return { ...rest, allowance: { attempts, calls, tokens, cost } };
          throw invalidInput(
            'Say what to raise: --attempts, --calls, --tokens, --cost or --deadline.',
          );
        },
        startsWork: true,
      },
    },
    run: (core, input) =>
      decide(core, input, 'raise', (tx, who) => decisions.raise(tx, input.id, input, who)),
  }),

  attestCommitment: operation({
    summary: 'Confirm or reject the criteria that the card leaves to an operator.',
    route: 'POST /api/commitments/{id}/attest',
    rights: 'commitment',
    input: decision.extend({
      criterion: z.string().optional(),
      accepted: z.boolean().default(true),
    }),
    output: commitmentDetailSchema,
    commands: {
      'commitments attest': {
        help: 'confirm the criteria that are left to an operator',
        takes: {
          ...ON_COMMITMENT,
          '--criterion <id>': 'only this one',
          '--reject': { help: 'they are not met', field: 'accepted', schema: negated },
        },
      },
    },
    run(core, input) {
      const { id, criterion, accepted } = input;
      return decide(core, input, 'attest', (tx, who) =>
        decisions.attest(tx, id, { as: 'operator', criterion, accepted, ...who }),
      );
    },
  }),

  amendCommitment: operation({
    summary:
      'Change the text or the check of one criterion, or lift its waiver. The work is judged against the new version.',
    route: 'POST /api/commitments/{id}/amend',
    rights: 'operator',
    input: decision.extend({
      criterion: z.string(),
      text: criterionFields.text.optional(),
      check: checkSchema.nullable().optional().describe('null leaves it to the verifier'),
    }),
    output: commitmentDetailSchema,
    commands: {
      'commitments amend': {
        help: 'change one criterion, or lift its waiver',
        takes: {
          ...ON_CRITERION,
          '--text <text>': 'what it now asks for',
          '--check <check>': {
            help: 'a command, a check as JSON, or null to leave it to the verifier',
            schema: z
              .string()
              .transform((given) =>
                /^\s*(\{\s*"|null\s*$)/.test(given) ? jsonOrText(given) : { command: given },
              ),
          },
        },
        startsWork: true,
      },
    },
    run: (core, input) =>
      decide(core, input, 'amend', (tx, who) => decisions.amend(tx, input.id, input, who)),
  }),

  waiveCriterion: operation({
    summary: 'Stop requiring one criterion. It is shown as waived, and never as passed.',
    route: 'POST /api/commitments/{id}/waive',
    rights: 'operator',
    input: decision.extend({ criterion: z.string() }),
    output: commitmentDetailSchema,
    commands: {
      'commitments waive': {
        help: 'stop requiring one criterion',
        takes: ON_CRITERION,
        startsWork: true,
      },
    },
    run: (core, input) =>
      decide(core, input, 'waive', (tx, who) =>
        decisions.waive(tx, input.id, input.criterion, who),
      ),
  }),

  cancelCommitment: operation({
    summary: 'Cancel a commitment, and stop its attempt and sub-agents.',
    route: 'POST /api/commitments/{id}/cancel',
    rights: 'commitment',
    input: decision,
    output: commitmentDetailSchema,
    commands: {
      'commitments cancel': { help: 'cancel it, and stop its work', takes: ON_COMMITMENT },
    },
    run: (core, input) =>
      decide(core, input, 'cancel', (tx, who) => decisions.end(tx, input.id, 'cancel', who)),
  }),

  closeCommitment: operation({
    summary: 'Close a commitment as incomplete.',
    route: 'POST /api/commitments/{id}/close',
    rights: 'commitment',
    input: decision,
    output: commitmentDetailSchema,
    commands: {
      'commitments close': { help: 'close it as incomplete', takes: ON_COMMITMENT },
    },
    run: (core, input) =>
      decide(core, input, 'close', (tx, who) => decisions.end(tx, input.id, 'close', who)),
  }),

  ...callDecisions,

  sendSignal: operation({
    summary: 'Wake every commitment of the agent that is waiting on a named signal.',
    route: 'POST /api/agents/{agent}/signals',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      signal: z.string().trim().min(1),
      by: attribution.by,
    }),
    output: z.object({ woken: z.array(z.string()) }),
    commands: {
      'commitments signal': {
        help: 'wake the commitments that wait on a signal',
        takes: {
          '<name>': { help: '', field: 'signal' },
          '--by <name>': 'who sends it (default: operator)',
        },
        startsWork: true,
        says: ({ woken }) =>
          woken.length > 0
            ? `Woke ${count(woken.length, 'commitment')}: ${woken.join(', ')}.`
            : 'Nothing is waiting on that signal.',
      },
    },
    run: (core, { agent, signal, by }) =>
      change(core, agent, 'signal', (tx) => {
        const woken = tx
          .find('commitments', { agent, closedAt: null })
          .filter(({ id }) => tx.peek('commitment', id)?.context.wait?.signal === signal);
        for (const row of woken) {
          audit(tx, {
            action: 'commitment.signalled',
            by,
            ...aboutCommitment(row),
            details: { signal },
          });
          tx.send('commitment', row.id, {
            type: 'signalled',
            by,
            reason: `The signal "${signal}" came.`,
          });
        }
        return { woken: woken.map(({ id }) => id) };
      }),
  }),
};
