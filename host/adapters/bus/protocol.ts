/**
 * What a host and its workers say to each other, on any bus.
 *
 * The host offers a *ticket* on its role's queue. A worker with a free slot takes it and *claims*
 * the job; the host's *grant* carries the model request. The worker renews its claim while it
 * works, then reports a *result*. Tickets may be lost or repeated at will: only a granted claim
 * leads to a model call, so the host alone counts and bounds the tries.
 */

import { z } from 'zod';
import {
  type ModelFailure,
  modelFailureSchema,
  modelReplySchema,
  promptSchema,
} from '../../../actors/core/protocols/model.ts';
import { ROLES, SUBAGENT_ROLES } from '../../../actors/features/composition.ts';

export const PROTOCOL_VERSION = 1;

const header = {
  v: z.literal(PROTOCOL_VERSION, {
    error: `must be ${PROTOCOL_VERSION}, the protocol version of this release`,
  }),
  job: z.string().min(1).max(512),
  /** Unguessable, and different for each model call of a sub-agent. */
  token: z.string().min(1).max(128),
};

export const ticketSchema = z.object({
  ...header,
  agent: z.string(),
  /** For an agent that was made at run time, the configured agent whose models it has. */
  like: z.string().optional(),
  role: z.enum(SUBAGENT_ROLES),
  /** The name of the helper that the call is for, which may have a model of its own. */
  helper: z.string().optional(),
});

export const claimSchema = z.object({
  ...header,
  /** Made up by the worker, anew for each ticket that it takes. */
  claim: z.string().min(1).max(128),
  /** False for the first claim, and true to keep it. */
  renew: z.boolean(),
  /** The attachments that its model can be shown. The request has words in place of any other. */
  mediaTypes: z.array(z.string().max(256)).max(100).optional(),
});

export const grantSchema = z.discriminatedUnion('status', [
  z.object({
    status: z.literal('granted'),
    request: z.object({ role: z.enum(ROLES), ...promptSchema.shape }),
    /** Copy it into the result unchanged. */
    memo: z.string(),
    renewMs: z.int().positive(),
    /** Trace headers, such as `traceparent`, when the host is tracing. */
    trace: z.record(z.string(), z.string()).optional(),
  }),
  z.object({ status: z.literal('renewed') }),
  /** Drop the ticket, and abort the call if it has begun. */
  z.object({ status: z.literal('refused'), reason: z.string() }),
]);

/** A claim that the host has made and granted itself, for a worker that offered a slot ahead. */
export const handoutSchema = z.object({
  ticket: ticketSchema,
  /** Renew the claim under this name. */
  claim: claimSchema.shape.claim,
  grant: grantSchema,
});

/** The kinds that the first hosts of this protocol version do not know, and what each is sent as. */
const SENT_AS = { billing: 'credentials', refused: 'rejected' } as const;

const failureSchema = modelFailureSchema.extend({
  kind: modelFailureSchema.shape.kind.exclude(['billing', 'refused']),
  /** Narrows `kind`. One that the host does not know is ignored. */
  cause: z.string().optional(),
});

type SentFailure = z.output<typeof failureSchema>;

export function sentFailure({ kind, ...rest }: ModelFailure): SentFailure {
  return kind === 'billing' || kind === 'refused'
    ? { ...rest, kind: SENT_AS[kind], cause: kind }
    : { ...rest, kind };
}

export function receivedFailure({ cause, ...failure }: SentFailure): ModelFailure {
  return cause === 'billing' || cause === 'refused' ? { ...failure, kind: cause } : failure;
}

export const resultSchema = z
  .object({
    ...header,
    memo: z.string().max(8_192).default(''),
    reply: modelReplySchema.optional(),
    failure: failureSchema.optional(),
  })
  .refine(({ reply, failure }) => (reply === undefined) !== (failure === undefined), {
    path: ['reply'],
    error: 'give either reply or failure',
  });

export type Ticket = z.output<typeof ticketSchema>;
export type Claim = z.output<typeof claimSchema>;
export type Grant = z.output<typeof grantSchema>;
export type Handout = z.output<typeof handoutSchema>;
export type Result = z.input<typeof resultSchema>;
