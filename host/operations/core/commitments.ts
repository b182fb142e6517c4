/** What an operator can see of commitments and decide about them. */

import { z } from 'zod';
import * as decisions from '../../../actors/core/commitment/decisions.ts';
import {
  type Attribution,
  COMMITMENT_STATUSES,
} from '../../../actors/core/protocols/commitment.ts';
import { grantSchema } from '../../../actors/core/protocols/settings.ts';
import { type AuditEntry, aboutCommitment, audit } from '../../../actors/core/tables/audit.ts';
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
import {
  DECISION_FLAGS,
  expectVersion,
  jsonOrText,
  negated,
  type OperatorCommand,
} from '../define/command.ts';
import { operation } from '../define/operation.ts';
import { ordinalPageFields, pageOf, pageSchema, slicedPage } from '../define/pages.ts';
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

interface Decision<Schema> {
  summary: string;
  rights?: 'operator';
  /** What the audit trail calls it. */
  action: AuditEntry['action'];
  input: Schema;
  command: OperatorCommand;
  run(tx: AgentTransaction, input: z.output<Schema>, who: Attribution): decisions.Done;
}

/** `verb` names its route and its command. An `answer` stands for the reason. */
function deciding<Schema extends z.ZodObject>(
  verb: string,
  { action, command, run, ...rest }: Decision<Schema>,
) {
  return operation({
    route: `POST /api/commitments/{id}/${verb}`,
    rights: 'commitment',
    ...rest,
    output: commitmentDetailSchema,
    commands: { [`commitments ${verb}`]: command },
    async run(core, input) {
      const {
        id,
        version,
        by,
        reason: given,
        answer,
        ...details
      } = input as z.output<typeof decision> & { answer?: string };
      const who = { by, reason: answer ?? given };
      const row = commitmentRow(core, id);
      const entry = { action, ...who, ...aboutCommitment(row), details };
      await auditedChange(
        core,
        row.agent,
        verb,
        entry,
        (tx) => decisions.staleness(tx, id, version) ?? run(tx, input, who),
      );
      return detailOf(core, id);
    },
  });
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
    *run(core, { limit, ...query }) {
      const view = core.loop.view(query.agent);
      const rows = yield* core.store.reports.commitments({ ...query, limit: limit + 1 });
      // Read again, since it may have moved on during a pause.
      return yield* slicedPage(rows, limit, 'ordinal', ({ id }) =>
        commitmentItem(view, commitmentRow(core, id), core.slots),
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
    *run(core, { agent, status, limit, after }) {
      const where = { agent: core.agent(agent).id, status };
      const rows = rowsOf(core.store, 'receipts', where, 'ordinal', { after });
      return pageOf(yield* take(rows, limit + 1), limit, 'ordinal', receiptItem);
    },
  }),

  resumeCommitment: deciding('resume', {
    summary:
      'Set an escalated or waiting commitment going again, within its grant. The agent is told the reason.',
    action: 'commitment.resumed',
    input: decision,
    command: {
      help: 'set it going again, within its grant',
      takes: ON_COMMITMENT,
      startsWork: true,
    },
    run: (tx, { id }, who) => decisions.resume(tx, id, who),
  }),

  answerCommitment: deciding('answer', {
    summary:
      'Answer the question that a commitment is waiting on. An answer unblocks it; it does not complete it.',
    action: 'commitment.answered',
    input: decision.omit({ reason: true }).extend({ answer: textSchema(LIMITS.pinBytes) }),
    command: {
      help: 'answer the question that it is waiting on',
      takes: {
        ...ID,
        '<answer>': '',
        '--by <name>': 'who answers (default: operator)',
        ...expectVersion(),
      },
      startsWork: true,
    },
    run: (tx, { id }, who) => decisions.answer(tx, id, who),
  }),

  raiseCommitment: deciding('raise', {
    summary:
      'Raise the allowance to new totals, or move the deadline. What was used stays counted.',
    action: 'commitment.limits_changed',
    input: decision.extend({ allowance: grantSchema.optional(), deadline: z.string().optional() }),
    command: {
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
    run: (tx, input, who) => decisions.raise(tx, input.id, input, who),
  }),

  attestCommitment: deciding('attest', {
    summary: 'Confirm or reject the criteria that the card leaves to an operator.',
    action: 'commitment.attested',
    input: decision.extend({
      criterion: z.string().optional(),
      accepted: z.boolean().default(true),
    }),
    command: {
      help: 'confirm the criteria that are left to an operator',
      takes: {
        ...ON_COMMITMENT,
        '--criterion <id>': 'only this one',
        '--reject': { help: 'they are not met', field: 'accepted', schema: negated },
      },
    },
    run: (tx, { id, criterion, accepted }, who) =>
      decisions.attest(tx, id, { as: 'operator', criterion, accepted, ...who }),
  }),

  amendCommitment: deciding('amend', {
    summary:
      'Change the text or the check of one criterion, or lift its waiver. The work is judged against the new version.',
    action: 'commitment.criterion_amended',
    rights: 'operator',
    input: decision.extend({
      criterion: z.string(),
      text: criterionFields.text.optional(),
      check: checkSchema.nullable().optional().describe('null leaves it to the verifier'),
    }),
    command: {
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
    run: (tx, input, who) => decisions.amend(tx, input.id, input, who),
  }),

  waiveCriterion: deciding('waive', {
    summary: 'Stop requiring one criterion. It is shown as waived, and never as passed.',
    action: 'commitment.criterion_waived',
    rights: 'operator',
    input: decision.extend({ criterion: z.string() }),
    command: {
      help: 'stop requiring one criterion',
      takes: ON_CRITERION,
      startsWork: true,
    },
    run: (tx, { id, criterion }, who) => decisions.waive(tx, id, criterion, who),
  }),

  cancelCommitment: deciding('cancel', {
    summary: 'Cancel a commitment, and stop its attempt and sub-agents.',
    action: 'commitment.cancelled',
    input: decision,
    command: { help: 'cancel it, and stop its work', takes: ON_COMMITMENT },
    run: (tx, { id }, who) => decisions.end(tx, id, 'cancel', who),
  }),

  closeCommitment: deciding('close', {
    summary: 'Close a commitment as incomplete.',
    action: 'commitment.closed',
    input: decision,
    command: { help: 'close it as incomplete', takes: ON_COMMITMENT },
    run: (tx, { id }, who) => decisions.end(tx, id, 'close', who),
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
