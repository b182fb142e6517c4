/** What a step tells observers, once it is committed. */

import { z } from 'zod';
import { jsonSchema } from '../../kernel/json.ts';
import { cardSchema } from '../../pins/cards.ts';
import { verdictSchema } from '../../pins/verdicts.ts';
import { DELIVERY_STATES } from './delivery.ts';
import type { Role } from './model.ts';
import { messageRoleSchema, spendSchema, statusSchema } from './rows.ts';

/** Each with the fields of `any` as well. Only the whole composition knows every `role`. */
export function announcementSchemas<Any extends z.ZodRawShape>(any: Any, role: z.ZodType<Role>) {
  const ofTurn = { ...any, turn: z.string(), role };
  const ofCall = { ...ofTurn, callId: z.string(), name: z.string() };
  const ofWork = { ...any, commitment: z.string(), key: z.string() };

  return [
    z.object({
      ...any,
      type: z.literal('message'),
      id: z.string(),
      role: messageRoleSchema,
      text: z.string(),
      statusLine: z.string().optional(),
      commitment: z.string().optional(),
    }),
    z.object({
      ...any,
      type: z.literal('delivery'),
      delivery: z.string(),
      state: z.enum(DELIVERY_STATES),
    }),
    z.object({ ...ofTurn, type: z.literal('turn.started'), cause: z.string() }),
    z.object({ ...ofTurn, type: z.literal('turn.ended'), ending: z.string() }),
    z.object({
      ...ofTurn,
      type: z.literal('spend'),
      commitments: z.array(z.string()),
      spend: spendSchema,
    }),
    z.object({ ...ofCall, type: z.literal('tool.called'), args: jsonSchema }),
    z.object({
      ...ofCall,
      type: z.literal('tool.returned'),
      isError: z.boolean(),
      /** The start of the result. The receipt has all of it. */
      preview: z.string(),
      /** Its id. The host's own tools leave none. */
      receipt: z.string().optional(),
    }),
    z.object({ ...ofWork, type: z.literal('commitment'), status: statusSchema, version: z.int() }),
    z.object({ ...ofWork, type: z.literal('attempt'), attempt: z.int(), turn: z.string() }),
    z.object({
      ...ofWork,
      type: z.literal('card'),
      card: cardSchema,
      version: z.int().optional().describe("The card's, from the second on"),
    }),
    // `objections` is left out where there are none.
    z.object({
      ...ofWork,
      type: z.literal('verdict'),
      ...verdictSchema.partial({ objections: true }).shape,
    }),
  ] as const;
}

declare module '../../kernel/transaction.ts' {
  interface Announcements {
    core: z.output<ReturnType<typeof announcementSchemas<Record<never, never>>>[number]>;
  }
}
