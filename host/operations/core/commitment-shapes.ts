/** A commitment as an operator sees it. */

import { z } from 'zod';
import { ACTION_NAMES } from '../../../actors/core/commitment/decisions.ts';
import { referenceSchema } from '../../../actors/core/protocols/attachments.ts';
import * as rows from '../../../actors/core/protocols/rows.ts';
import { WAIT_REASONS } from '../../../actors/core/protocols/waits.ts';
import { resourceSchema } from '../../../actors/core/tools/backlog.ts';
import { ROLES } from '../../../actors/features/composition.ts';
import { cardSchema } from '../../../actors/pins/cards.ts';
import { verdictSchema } from '../../../actors/pins/verdicts.ts';
import { named } from '../define/operation.ts';

const roleSchema = z.enum(ROLES);

export const statusSchema = named('CommitmentStatus', rows.statusSchema);

const cardShape = named('Card', cardSchema);

export const spendSchema = named('Spend', rows.spendSchema);

export const attachmentSchema = named('Attachment', referenceSchema);

export const receiptSchema = named(
  'Receipt',
  rows.shownReceipt.extend({
    at: z.iso.datetime(),
    attachments: z.array(attachmentSchema).optional().describe("Only in a commitment's detail"),
  }),
);

export type ReceiptItem = z.output<typeof receiptSchema>;

export const commitmentSchema = named(
  'Commitment',
  z.object({
    id: z.string(),
    agent: z.string(),
    key: z.string(),
    title: z.string().describe('The start of its description, on one line'),
    conversation: z.string(),
    status: statusSchema,
    version: z.int().describe('Send it with a decision'),
    requester: z.string(),
    /** What holds it up: a wait of its own, or what its writer or verifier is waiting for. */
    waitingFor: z.enum([...WAIT_REASONS, 'worker', 'provider', 'agent']).nullable(),
    next: z.string().describe('What happens next, or what would unblock it'),
    spent: z
      .enum(rows.MEASURES)
      .nullable()
      .describe('The limit that must be raised before it can go on'),
    waived: z.array(z.string()).describe('The ids of criteria that are not checked'),
    createdAt: z.iso.datetime(),
    closedAt: z.iso.datetime().nullable(),
  }),
);

export type CommitmentItem = z.output<typeof commitmentSchema>;

export const amendmentSchema = z.object({
  version: z.int().describe('The version of the card that it made'),
  at: z.iso.datetime(),
  by: z.string(),
  change: z.string(),
  words: z.array(z.string()).describe("The requester's, if it rests on them"),
  reason: z.string().nullable().describe("An operator's"),
  replaced: cardShape,
});

export const pastVerdictSchema = verdictSchema.extend({
  at: z.iso.datetime(),
  attempt: z.int(),
  cardVersion: z.int(),
});

export const commitmentDetailSchema = named(
  'CommitmentDetail',
  commitmentSchema.extend({
    description: z.string(),
    request: z.array(z.string()),
    attachments: z.array(attachmentSchema).describe("Those of the request's last message"),
    audience: z.array(z.string()),
    deadline: z.iso.datetime().nullable(),
    reviewAt: z.iso.datetime().nullable(),
    card: cardShape.nullable(),
    cardVersion: z.int(),
    amendments: z.array(amendmentSchema).describe('Oldest first, each with the version before it'),
    answer: z.string().nullable(),
    /** The operator's actions that its state allows. */
    actions: z.array(z.enum(ACTION_NAMES)),
    allowance: z.object({
      limit: rows.amountsSchema.partial(),
      used: rows.amountsSchema,
      reservedCalls: z.int(),
    }),
    spend: z.object({
      total: spendSchema,
      byRole: z.partialRecord(roleSchema, spendSchema),
      byTurn: z.array(spendSchema.extend({ turn: z.string(), role: roleSchema })),
    }),
    verdicts: z.array(pastVerdictSchema),
    receipts: z.array(receiptSchema),
    resources: z.array(resourceSchema),
    history: z.array(
      z.object({
        version: z.int(),
        at: z.iso.datetime(),
        event: z.string(),
        status: statusSchema,
        by: z.string().nullable(),
        reason: z.string().nullable(),
        call: z
          .object({
            receipt: z.string(),
            tool: z.string().optional(),
            happened: z.boolean().optional(),
          })
          .optional()
          .describe('For an approval, a denial or a recorded result'),
      }),
    ),
  }),
);

export type CommitmentDetail = z.output<typeof commitmentDetailSchema>;
