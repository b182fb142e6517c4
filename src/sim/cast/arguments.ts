/** Draws arguments for a tool from its JSON Schema. The tool refuses those that miss a finer rule. */

import type { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import type { Dice } from '../world/dice.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const DEEPEST = 6;

const FORMATS: Record<string, (serial: number) => string> = {
  email: (serial) => `person${serial}@example.com`,
  uri: (serial) => `https://example.com/${serial}`,
  uuid: (serial) => `00000000-0000-4000-8000-${String(serial).padStart(12, '0')}`,
  date: () => '2030-02-01',
  'date-time': () => '2030-02-01T09:00:00Z',
};

function drawNumber(schema: Schema, dice: Dice): number {
  const inside = (bound: unknown, step: number): number | undefined =>
    typeof bound === 'number' ? bound + step : undefined;
  const lowest = inside(schema.exclusiveMinimum, 1e-6) ?? schema.minimum ?? -Infinity;
  const highest = inside(schema.exclusiveMaximum, -1e-6) ?? schema.maximum ?? Infinity;

  // Small and positive where the bounds allow it, as most arguments are.
  const least = Math.ceil(Math.max(lowest, Math.min(1, highest - 1)));
  const most = Math.floor(Math.min(highest, least + 99));
  return least <= most ? dice.between(least, most) : (lowest + highest) / 2;
}

export function drawArguments(given: unknown, dice: Dice, words: () => string, depth = 0): Json {
  const schema = (typeof given === 'object' && given !== null ? given : {}) as Schema;
  const inner = (part: unknown): Json => drawArguments(part, dice, words, depth + 1);
  const forms = schema.anyOf ?? schema.oneOf;
  if (depth > DEEPEST) return null;
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return dice.pick(schema.enum);
  if (forms) return inner(dice.pick(forms));

  switch ([schema.type].flat()[0]) {
    case 'object': {
      const fields = Object.entries(schema.properties ?? {}).filter(
        ([name]) => schema.required?.includes(name) || dice.chance(0.5),
      );
      return Object.fromEntries(fields.map(([name, field]) => [name, inner(field)]));
    }
    case 'array': {
      const length = Math.min(schema.maxItems ?? Infinity, Math.max(1, schema.minItems ?? 0));
      return schema.prefixItems?.map(inner) ?? Array.from({ length }, () => inner(schema.items));
    }
    case 'integer':
    case 'number':
      return drawNumber(schema, dice);
    case 'boolean':
      return dice.chance(0.5);
    case 'null':
      return null;
    default: {
      const formatted = FORMATS[schema.format ?? '']?.(dice.between(1, 999));
      return (
        formatted ??
        words()
          .padEnd(schema.minLength ?? 0, '.')
          .slice(0, schema.maxLength)
      );
    }
  }
}
