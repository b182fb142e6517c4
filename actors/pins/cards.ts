/** A card is a commitment's criteria. A change to it is a new version: see `amendments.ts`. */

import { z } from 'zod';
import { LIMITS } from '../kernel/limits.ts';
import { headline, textSchema } from '../kernel/text.ts';
import { type Check, checkSchema, describeCheck, isCommand, toolCheckSchema } from './checks.ts';
import { freeKey } from './keys.ts';

export const criterionFields = {
  id: z.string().trim().min(1, { error: 'must not be blank' }).max(64),
  text: textSchema(2_048).describe('One outcome that a stranger could confirm or refute'),
  attest: z
    .union([z.boolean(), z.enum(['operator', 'requester'])])
    .optional()
    .describe('Only where nobody but this person can confirm the outcome'),
};

function criteriaSchema<Out, In>(check: z.ZodType<Out, In>, least: number) {
  const criterion = z
    .object({ ...criterionFields, check: check.optional() })
    .refine(({ check, attest }) => !(check && attest), {
      error: 'takes a check or attest, not both',
    });

  return z
    .array(criterion)
    .min(least, { error: 'needs at least one criterion' })
    .max(LIMITS.criteria, { error: `takes at most ${LIMITS.criteria} criteria` })
    .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, {
      error: 'ids must be unique',
    });
}

/** What a writer may submit: its checks can only read. It may be empty where the operator's checks say it all. */
export const writtenCardSchema = z.object({
  key: z.string().describe('As given, such as "commitment:fix-login"'),
  summary: z.string().max(2_048).default('').describe('The outcome in one sentence'),
  criteria: criteriaSchema(toolCheckSchema, 0),
});

/** What an operator or embedder may supply: its checks can also be commands. */
export const suppliedCardSchema = z.strictObject({
  key: z.string().optional(),
  summary: z.string().max(2_048).default(''),
  criteria: criteriaSchema(checkSchema, 1),
});

export interface DraftCard {
  summary: string;
  criteria: { id: string; text: string; check?: Check; attest?: boolean | Attester }[];
}

const criterionSchema = z.object({
  id: z.string(),
  text: z.string(),
  check: checkSchema.optional(),
  attest: z.enum(['operator', 'requester']).optional(),
  /** Set on the criteria that the host adds to stop a check being won by gutting it. */
  guard: z.enum(['protected', 'integrity']).optional(),
  /** An operator has set it aside. It is not judged, and never passes. */
  waived: z.object({ by: z.string(), reason: z.string() }).optional(),
});

export const cardSchema = z.object({
  summary: z.string(),
  /** Set where there was no model: what a pass of this card leaves open. */
  notJudged: z.string().optional(),
  criteria: z.array(criterionSchema),
});

export type Card = z.output<typeof cardSchema>;
export type Criterion = z.output<typeof criterionSchema>;
export type Attester = NonNullable<Criterion['attest']>;

/** What the operator adds to every card of a request. */
export interface Safeguards {
  checks: Check[];
  protect: string[];
}

const INTEGRITY =
  'No test, script or setting that the command checks rely on was weakened, skipped or removed ' +
  'to make them pass.';

export function textOfCheck(check: Check): string {
  return headline(describeCheck(check), 400);
}

/** The draft, then the operator's checks, then the guards that keep those checks honest. */
export function assembleCard(draft: DraftCard, { checks, protect }: Safeguards): Card {
  const criteria: Criterion[] = draft.criteria.map(({ id, text, check, attest }) => ({
    id,
    text,
    ...(check && { check }),
    ...(attest && { attest: attest === true ? 'operator' : attest }),
  }));

  const add = (name: string, criterion: Omit<Criterion, 'id'>): void => {
    const id = freeKey(name, (key) => criteria.some((taken) => taken.id === key));
    criteria.push({ id, ...criterion });
  };

  for (const check of checks) add('check', { text: textOfCheck(check), check });
  if (protect.length > 0) {
    add('protected', {
      text: `Files under ${protect.join(', ')} are unchanged.`,
      guard: 'protected',
    });
  }
  if (criteria.some(({ check }) => isCommand(check))) {
    add('integrity', { text: INTEGRITY, guard: 'integrity' });
  }
  return { summary: draft.summary, criteria };
}

/** The card for an agent that has no model to write or judge one. */
export function exactCard(draft: DraftCard | undefined, safeguards: Safeguards): Card {
  const { summary, criteria } = assembleCard(draft ?? { summary: '', criteria: [] }, safeguards);
  const kept = criteria.filter(({ guard }) => guard !== 'integrity');
  const open = [
    'whether the work does all that was asked',
    ...(kept.length < criteria.length ? ['whether a test was weakened to make a check pass'] : []),
    "whether the agent's answer is true",
  ];
  return {
    summary,
    criteria: kept,
    notJudged: `Not judged, as no model is set: ${open.join('; ')}.`,
  };
}

/** Whether the host decides this criterion, or prepares it, by looking before any model does. */
export function needsInspection(criterion: Criterion): boolean {
  return criterion.check !== undefined || criterion.guard !== undefined;
}

export function inForce({ criteria }: Card): Criterion[] {
  return criteria.filter(({ waived }) => !waived);
}
