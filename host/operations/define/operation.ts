/** An operation is defined once, with its schema. The library, HTTP API and CLI are views of it. */

import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import type { Refusal } from '../../../actors/kernel/refusal.ts';
import { textSchema } from '../../../actors/kernel/text.ts';
import type { Core } from '../../engine/core.ts';
import type { Step } from '../../engine/loop/step.ts';
import { checkInput } from '../../kernel/check-input.ts';
import { unlessRefused } from '../../kernel/errors.ts';
import { atMost, type Cancel } from '../../kernel/ports.ts';

export interface Operation<Schema extends z.ZodType = z.ZodType, Output = unknown> {
  summary: string;
  input: Schema;
  /** Takes unchecked input. Rejects with a `PinholdError` when refused. */
  call(core: Core, input: unknown): Promise<Output>;
}

export function operation<Schema extends z.ZodType, Output>(definition: {
  summary: string;
  input: Schema;
  run(core: Core, input: z.output<Schema>): Output | Promise<Output>;
}): Operation<Schema, Output> {
  const { summary, input, run } = definition;
  return {
    summary,
    input,
    call: async (core, given) => run(core, checkInput(input, given) as z.output<Schema>),
  };
}

/** Runs one step for the agent, and resolves once it is durable. */
export async function change<T>(
  core: Core,
  agent: string,
  cause: string,
  run: (step: Step) => T | Refusal,
): Promise<T> {
  core.agent(agent);
  return core.loop.submit({ agent, cause, run }).then(unlessRefused);
}

/** Waits until one of the agent's commits has made `isSo` true, but no longer than `ms`. */
export async function until(
  core: Core,
  agent: string,
  ms: number,
  isSo: () => boolean,
): Promise<void> {
  if (isSo()) return;
  let stopListening: Cancel | undefined;
  const reached = new Promise<void>((resolve) => {
    stopListening = core.observers.listen(agent, () => isSo() && resolve());
  });
  await atMost(core.clock, ms, reached);
  stopListening?.();
}

/** Who decides, and why. Both go on the record. */
export const attribution = {
  by: nameSchema.default('operator'),
  reason: textSchema(LIMITS.pinBytes),
};

export interface Page<T> {
  items: T[];
  /** Pass it as `after` for the next page. `null` on the last. */
  next: string | null;
}

export const pageFields = {
  limit: z.int().min(1).max(LIMITS.pageItems).default(100),
  after: z.string().max(1_024).optional(),
};

/** The `after` of a list whose cursors have this form. */
export function cursorOf(form: RegExp): z.ZodOptional<z.ZodString> {
  return z.string().regex(form, { error: 'must be the "next" of an earlier page' }).optional();
}

export const ordinalCursor = cursorOf(/^\d{1,15}$/);

/** Takes one row more than `limit`, to know whether there is another page. */
export function pageOf<Row, T>(
  rows: Row[],
  limit: number,
  cursor: (row: Row) => string,
  item: (row: Row) => T,
): Page<T> {
  const shown = rows.slice(0, limit);
  const last = shown.at(-1);
  return { items: shown.map(item), next: last && rows.length > limit ? cursor(last) : null };
}

/** `pageOf` for rows in order of their ordinals. A function is given the range that it should read. */
export function pageByOrdinal<Row extends { ordinal: number }, T>(
  rows: Row[] | ((range: { after: number; limit: number }) => Row[]),
  { limit, after }: { limit: number; after?: string },
  item: (row: Row) => T,
): Page<T> {
  const read = Array.isArray(rows) ? rows : rows({ after: Number(after ?? 0), limit: limit + 1 });
  return pageOf(read, limit, ({ ordinal }) => String(ordinal), item);
}
