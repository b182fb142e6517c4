/** An outside tool: anything that an agent can do beyond its own pins and commitments. */

import { z } from 'zod';
import type { AttachedFile } from '../../../actors/core/protocols/attachments.ts';
import type { ObjectionRoute } from '../../../actors/core/protocols/call.ts';
import { jsonSchemaOf } from '../../../actors/core/protocols/host-tool.ts';
import type { ToolSpec } from '../../../actors/core/protocols/model.ts';
import { effectSchema, type ToolEffect } from '../../../actors/core/protocols/rows.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import type { Gap } from '../../../actors/pins/checks.ts';
import { checkOptions } from '../../kernel/check-input.ts';

export interface ToolContext {
  agent: string;
  conversation: string;
  /** The authenticated person for whom the call is made. */
  sender: string;
  /** What the embedder sent with that person's message. No model sees it. */
  context: Json | undefined;
  /** The commitments that the call is made for. */
  commitments: string[];
  /** The same for every run of this one call, across restarts, and for no other call. */
  idempotencyKey: string;
  signal: AbortSignal;
  /** Saves a note for `recover`, and resolves once it is durable. */
  checkpoint(note: Json): Promise<void>;
  /**
   * Set in a cluster, where another host may take the agent over. Await it before acting after a long
   * wait, or before a retry. It waits while this host's lease has run out, and rejects if the call is given up.
   */
  whenHeld?(): Promise<void> | undefined;
}

export type Validation<Args> = { value: Args } | { problem: string };

/** What a tool can tell, after a crash, about a run that was cut off. */
export type Recovery =
  { happened: true; result: unknown } | { happened: false } | { happened: 'unknown' };

/** Always, never, or for the calls that a predicate picks. */
export type Condition<Args> =
  boolean | ((args: Args, context: ToolContext) => boolean | Promise<boolean>);

interface Behaviour<Args> {
  name: string;
  description: string;
  /**
   * A `write` is never repeated when its result is unknown: a person is asked. An
   * `idempotent_write` is run again under the same key. A `read` needs no commitment.
   */
  effect: ToolEffect;
  /**
   * What a write touches. While one write's result is unknown, no other may touch the same.
   * Default: this tool with these arguments.
   */
  target?(args: Args): string;
  /** The call is held until an approver decides. */
  needsApproval?: Condition<Args>;
  /** A verifier judges the call against the agent's rules and the dialogue before it runs. */
  needsReview?: Condition<Args>;
  /** Who gets a call that the review does not pass. The default, `agent`, has it refused. */
  onObjection?: ObjectionRoute;
  /** Default 120. */
  timeoutSeconds?: number;
  /** Return JSON. Throw to say that it failed, or throw `UnknownResult` if you cannot tell. */
  run(args: Args, context: ToolContext): unknown;
  /** Called in place of `run` after a crash, with the last checkpoint or `null`. */
  recover?(args: Args, note: Json, context: ToolContext): Recovery | Promise<Recovery>;
}

// biome-ignore lint/suspicious/noExplicitAny: a list of tools holds tools of every argument type.
export interface Tool<Args = any> extends Behaviour<Args> {
  /** JSON Schema for the arguments. */
  parameters: Record<string, unknown>;
  /** Set where the model's provider runs the tool. */
  provider?: ToolSpec['provider'];
  validate(args: unknown): Validation<Args> | Promise<Validation<Args>>;
  /** Its programs are stopped when a cluster's lease runs out, as they are when a host dies. */
  runsPrograms?: boolean;
}

export function runningPrograms(tool: Tool): Tool {
  return { ...tool, runsPrograms: true };
}

export interface ToolDefinition<Schema extends z.ZodType> extends Behaviour<z.output<Schema>> {
  input: Schema;
}

/** Thrown by a write that cannot tell whether it took effect, such as one that only queued a job. */
export class UnknownResult extends Error {
  override readonly name: string = 'UnknownResult';
}

/**
 * A result that models see in another form. Only `shown` is stored, so no receipt, trace or prompt
 * can give `whole` away. A card's exact checks and a source's scans read `whole`, and no
 * check proves an absence across one of its `gaps`.
 */
export class Presented {
  readonly whole: unknown;
  readonly shown: unknown;
  readonly gaps: readonly Gap[];
  readonly attachments: readonly AttachedFile[];

  constructor(
    whole: unknown,
    shown: unknown,
    gaps: readonly Gap[] = [],
    attachments: readonly AttachedFile[] = [],
  ) {
    this.whole = whole;
    this.shown = shown;
    this.gaps = gaps;
    this.attachments = attachments;
  }
}

/** For a tool to return: its JSON result, with images or PDFs for the model to see. */
export function withAttachments(result: unknown, attachments: readonly AttachedFile[]): unknown {
  return new Presented(result, result, [], attachments);
}

function validation<T>(parsed: z.ZodSafeParseResult<T>): Validation<T> {
  return parsed.success ? { value: parsed.data } : { problem: describeIssues(parsed.error.issues) };
}

/** Answers at once where it can, so that a card's exact checks are refused when they are written. */
export function zodValidator<Schema extends z.core.$ZodType>(
  schema: Schema,
): Tool<z.output<Schema>>['validate'] {
  return (args) => {
    try {
      return validation(z.safeParse(schema, args));
    } catch {
      // The schema has an asynchronous refinement.
      return z.safeParseAsync(schema, args).then(validation);
    }
  };
}

/** Whether some of its calls wait for an approver or a review. */
export function isGuarded({ needsApproval, needsReview }: Tool): boolean {
  return Boolean(needsApproval || needsReview);
}

export const objectionRouteSchema = z.enum(['agent', 'approver']);

export const behaviourSchema = z.object({
  name: z
    .string()
    .regex(/^[A-Za-z0-9_-]{1,64}$/, { error: 'must be 1 to 64 letters, digits, "_" or "-"' }),
  description: z.string(),
  effect: effectSchema,
  target: z.function().optional(),
  needsApproval: z.union([z.boolean(), z.function()]).optional(),
  needsReview: z.union([z.boolean(), z.function()]).optional(),
  onObjection: objectionRouteSchema.optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
  run: z.function(),
  recover: z.function().optional(),
});

/** Strict, since a misspelt `needsApproval` would otherwise let the tool run unapproved. */
const definitionSchema = z.strictObject({
  ...behaviourSchema.shape,
  input: z.custom((input) => input instanceof z.ZodType, {
    error: 'must be a zod 4 schema, such as z.object({})',
  }),
});

export function defineTool<Schema extends z.ZodType>(
  definition: ToolDefinition<Schema>,
): Tool<z.output<Schema>> {
  checkOptions(definitionSchema, definition, `Tool "${definition?.name}"`);

  const { input, ...behaviour } = definition;
  return {
    ...behaviour,
    parameters: jsonSchemaOf(input),
    validate: zodValidator(input),
  };
}
