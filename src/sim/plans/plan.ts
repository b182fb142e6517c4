/** A plan is one run as plain data: who plays each part, what the world is like, and what happens. */

import { z } from 'zod';
import { settingsSchema } from '../../../actors/features/composition.ts';
import { anyCase } from '../../config/schema.ts';
import { type Cast, CHARACTERS, type Part } from '../cast/characters.ts';
import { type Conditions, TRAITS } from '../world/conditions.ts';
import { CLUSTER_ONLY, COMMANDS, type CommandName } from './commands.ts';
import { durationSchema, type Fields, flag, shapeOf } from './fields.ts';

export const TRAIT_FIELDS: Fields = Object.fromEntries(TRAITS.map((name) => [name, flag()]));

/** Pauses that are shorter than it takes the host to come to rest. */
const INSTANTS = ['none', 'one commit'] as const;

export interface Command {
  type: CommandName;
  /** What passes before the next command: a duration, or one of `INSTANTS`. */
  pause: string;
  [field: string]: unknown;
}

export interface Plan extends Conditions {
  cast: Cast;
  commands: Command[];
}

export const PARTS = Object.keys(CHARACTERS) as Part[];

export const namesFor = (part: Part): string[] => Object.keys(CHARACTERS[part]);

/** Each part takes one character or several. */
export const castSchema = z.strictObject(
  Object.fromEntries(
    PARTS.map((part) => {
      const list = z.array(anyCase(z.enum(namesFor(part)))).min(1);
      return [part, z.preprocess((names) => [names].flat(), list).optional()];
    }),
  ),
) as z.ZodType<Partial<Cast>, Partial<Cast>>;

function wholeCast(cast: Partial<Cast> = {}): Cast {
  return Object.fromEntries(
    PARTS.map((part) => [part, cast[part] ?? namesFor(part).slice(0, 1)]),
  ) as Cast;
}

const pauseSchema = z
  .string()
  .refine(
    (text) => INSTANTS.some((one) => one === text) || durationSchema.safeParse(text).success,
    {
      error: 'must be "none", "one commit", or a duration of up to ten years such as "90s" or "3d"',
    },
  );

const commandSchemas = Object.entries(COMMANDS).map(([type, { fields }]) =>
  z.strictObject({ type: z.literal(type), ...shapeOf(fields), pause: pauseSchema.default('0s') }),
);

export const hostsSchema = z.int().min(1).max(16);

const fieldsSchema = z.strictObject({
  seed: z.int().min(0).default(0),
  hosts: hostsSchema.optional(),
  shards: z.int().min(1).max(64).optional(),
  cast: castSchema.optional().transform(wholeCast),
  ...shapeOf(TRAIT_FIELDS),
  limits: settingsSchema.optional(),
  commands: z.array(
    z.discriminatedUnion('type', commandSchemas as [(typeof commandSchemas)[number]], {
      error: `must be one of: ${Object.keys(COMMANDS).join(', ')}`,
    }),
  ),
}) as unknown as z.ZodType<Plan>;

const needsCluster = ({ type, fault = type }: Command): boolean =>
  CLUSTER_ONLY.includes(`${fault}`);

export const planSchema = fieldsSchema.refine(
  ({ hosts, commands }) => hosts !== undefined || !commands.some(needsCluster),
  { path: ['hosts'], error: 'must be given, since some of the commands are for a cluster' },
);
