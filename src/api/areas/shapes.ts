/** The things that the API answers with. A schema with a name is a component of the OpenAPI document. */

import { z } from 'zod';
import { COMMITMENT_STATUSES, WAIT_REASONS } from '../../../actors/core/protocols/commitment.ts';
import { DELIVERY_STATES } from '../../../actors/core/protocols/delivery.ts';
import { ROLES, settingsSchema } from '../../../actors/features/composition.ts';
import { NOTE_STATUSES } from '../../../actors/features/ledger/note/protocol.ts';
import { OBLIGATION_STATUSES } from '../../../actors/features/ledger/obligation/protocol.ts';
import { SOURCE_STATES } from '../../../actors/features/sources/protocol.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { commandCheckSchema, toolCheckSchema } from '../../../actors/pins/checks.ts';

export const NAMED: Map<z.ZodType, string> = new Map();

export function named<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  NAMED.set(schema, id);
  return schema;
}

export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodType<{ items: z.output<Item>[]; next: string | null }> {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe('Pass it as `after` for the next page. Null on the last'),
  });
}

const text = z.string();
const time = z.iso.datetime();
const role = z.enum(ROLES);
const status = named('CommitmentStatus', z.enum(COMMITMENT_STATUSES));
const messageRole = z.enum(['user', 'agent', 'notice']);

export const error = named(
  'Error',
  z.object({
    error: z.object({
      code: text.describe('Stable: programs may branch on it'),
      message: text.describe('The cause, and a way forward'),
    }),
  }),
);

export const message = named(
  'Message',
  z.object({
    id: text,
    role: messageRole,
    text,
    from: text.nullable(),
    commitment: text.nullable(),
    at: time,
  }),
);

export const pin = named(
  'Pin',
  z.object({
    key: text,
    kind: z.enum(['ordinary', 'commitment', 'service']),
    conversation: text,
    body: text,
  }),
);

const card = named(
  'Card',
  z.object({
    summary: text,
    criteria: z.array(
      z.object({
        id: text,
        text,
        check: z.union([commandCheckSchema, toolCheckSchema]).optional(),
        attest: z.enum(['operator', 'requester']).optional(),
        guard: z.enum(['protected', 'integrity']).optional(),
      }),
    ),
  }),
);

const verdict = z.object({
  outcome: z.enum(['pass', 'attestation', 'fail']),
  current: z.boolean().describe('False if the evidence had moved on, which makes it history only'),
  summary: text,
  findings: z.array(
    z.object({
      id: text,
      status: z.enum(['pass', 'fail', 'unknown']),
      evidence: text,
      retry: text.optional(),
      by: z.enum(['host', 'verifier', 'second_verifier', 'person', 'nobody']),
    }),
  ),
});

const spend = named(
  'Spend',
  z.object({
    calls: z.int(),
    inputTokens: z.number(),
    outputTokens: z.number(),
    cachedTokens: z.number(),
    cacheWriteTokens: z.number(),
    estimatedTokens: z.number().describe('How many of the tokens the model did not report.'),
    cost: z.number(),
  }),
);

const amounts = z.object({
  attempts: z.int(),
  calls: z.int(),
  tokens: z.number(),
  cost: z.number(),
});

export const receipt = named(
  'Receipt',
  z.object({
    id: text,
    agent: text,
    at: time,
    tool: text,
    args: jsonSchema,
    effect: z.enum(['read', 'write', 'idempotent_write']),
    status: z.enum(['checking', 'held', 'started', 'uncertain', 'succeeded', 'failed', 'refused']),
    result: jsonSchema,
    cut: z.boolean(),
    decidedBy: text.nullable(),
  }),
);

export const callStanding = named(
  'CallStanding',
  z.object({ receipt: text, status: receipt.shape.status }),
);

export const commitment = named(
  'Commitment',
  z.object({
    id: text,
    agent: text,
    key: text,
    title: text.describe('The start of its description, on one line'),
    conversation: text,
    status,
    version: z.int().describe('Send it with a decision'),
    requester: text,
    waitingFor: z.enum([...WAIT_REASONS, 'worker', 'provider', 'agent']).nullable(),
    next: text.describe('What happens next, or what would unblock it'),
    createdAt: time,
    closedAt: time.nullable(),
  }),
);

export const commitmentDetail = named(
  'CommitmentDetail',
  commitment.extend({
    description: text,
    request: z.array(text),
    audience: z.array(text),
    deadline: time.nullable(),
    reviewAt: time.nullable(),
    card: card.nullable(),
    answer: text.nullable(),
    actions: z.array(z.enum(['resume', 'raise', 'attest', 'cancel', 'close'])),
    allowance: z.object({ limit: amounts.partial(), used: amounts, reservedCalls: z.int() }),
    spend: z.object({
      total: spend,
      byRole: z.partialRecord(role, spend),
      byTurn: z.array(spend.extend({ turn: text, role })),
    }),
    verdicts: z.array(verdict.extend({ at: time, attempt: z.int() })),
    receipts: z.array(receipt),
    resources: z.array(z.object({ kind: z.enum(['issue', 'file', 'url']), ref: text })),
    history: z.array(
      z.object({
        version: z.int(),
        at: time,
        event: text,
        status,
        by: text.nullable(),
        reason: text.nullable(),
      }),
    ),
  }),
);

export const delivery = named(
  'Delivery',
  z.object({
    id: text,
    agent: text,
    conversation: text,
    role: messageRole.exclude(['user']),
    text,
    state: z.enum(DELIVERY_STATES),
    platformId: text.nullable(),
    problem: text.nullable(),
    decidedBy: text.nullable(),
  }),
);

export const agent = named(
  'Agent',
  z.object({
    id: text,
    version: z.int(),
    state: z.enum(['serving', 'paused', 'disabled', 'stopped']),
    like: text.nullable(),
    open: z.int(),
    capacity: z.int(),
    tools: z.array(text),
    settings: settingsSchema,
    overrides: z.record(text, jsonSchema),
  }),
);

const anyEvent = z.object({
  cursor: text,
  agent: text,
  conversation: text,
  at: z.number().describe('Milliseconds since 1970'),
});
const ofTurn = anyEvent.extend({ turn: text, role });
const ofCall = ofTurn.extend({ callId: text, name: text });
const ofCommitment = anyEvent.extend({ commitment: text, key: text });

export const event = named(
  'Event',
  z.discriminatedUnion('type', [
    anyEvent.extend({
      type: z.literal('message'),
      id: text,
      role: messageRole,
      text,
      statusLine: text.optional(),
      commitment: text.optional(),
    }),
    anyEvent.extend({ type: z.literal('delivery'), delivery: text, state: delivery.shape.state }),
    anyEvent.extend({
      type: z.literal('source'),
      source: text,
      state: z.enum([...SOURCE_STATES, 'removed']),
    }),
    ofTurn.extend({ type: z.literal('turn.started'), cause: text }),
    ofTurn.extend({ type: z.literal('turn.ended'), ending: text }),
    ofTurn.extend({ type: z.literal('spend'), commitments: z.array(text), spend }),
    ofCall.extend({ type: z.literal('tool.called'), args: jsonSchema }),
    ofCall.extend({ type: z.literal('tool.returned'), isError: z.boolean(), preview: text }),
    ofCommitment.extend({ type: z.literal('commitment'), status, version: z.int() }),
    ofCommitment.extend({ type: z.literal('attempt'), attempt: z.int(), turn: text }),
    ofCommitment.extend({ type: z.literal('card'), card }),
    ofCommitment.extend({ type: z.literal('verdict'), ...verdict.shape }),
    anyEvent.extend({
      type: z.literal('obligation'),
      obligation: text,
      status: z.enum(OBLIGATION_STATUSES),
      version: z.int(),
    }),
    anyEvent.extend({ type: z.literal('note'), note: text, status: z.enum(NOTE_STATUSES) }),
  ]),
);

export const caller = named(
  'Caller',
  z.object({ name: text, isOperator: z.boolean(), readOnly: z.boolean(), agent: text.nullable() }),
);

const findings = z.array(z.object({ code: text, message: text }));

export const agentHealth = named(
  'AgentHealth',
  z.object({
    ok: z.boolean(),
    agents: z.array(z.object({ id: text, paused: z.boolean(), open: z.int(), capacity: z.int() })),
  }),
);

export const health = named(
  'Health',
  agentHealth.extend({
    problems: findings,
    warnings: findings,
    heartbeat_age_seconds: z.int().nullable(),
    overdue_seconds: z.int(),
    unanswered: z.int(),
    oldest_unanswered_seconds: z.int().nullable(),
    set_aside: z.int(),
    bus: z
      .object({
        description: text,
        connected: z.boolean(),
        has_workers: z.boolean(),
        waiting_jobs: z.int(),
      })
      .nullable(),
    connectors: z.array(z.object({ name: text, connected: z.boolean() })),
  }),
);
