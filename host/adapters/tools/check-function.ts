/** A function of the embedder's that decides a criterion. A card names it, so it outlasts a restart. */

import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import type { ToolContext } from './port.ts';

export interface CheckContext extends Omit<ToolContext, 'idempotencyKey' | 'checkpoint'> {
  /** The agent's latest answer for this work, and the value that came with it. */
  answer: string | undefined;
  output: Json | undefined;
}

export const checkResultSchema = z.union([
  z.boolean().transform((pass) => ({ pass, evidence: undefined })),
  z.object({ pass: z.boolean(), evidence: z.string().optional() }),
]);

export type CheckResult = z.input<typeof checkResultSchema>;

/** It must only look: the host may call it several times. The agent reads its `evidence`. */
export type CheckFunction = (
  // biome-ignore lint/suspicious/noExplicitAny: the card and the function have one author.
  args: any,
  context: CheckContext,
) => CheckResult | Promise<CheckResult>;
