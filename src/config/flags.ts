/** Checks command-line flags, and names a wrong one as it was typed. */

import { z } from 'zod';
import { CAPTURE_MODES } from '../../actors/features/capture/protocol.ts';
import { OPENAI_APIS } from '../../host/adapters/models/providers.ts';
import { tuningFields } from '../../host/adapters/models/tuning.ts';
import { isolationSchema } from '../../host/adapters/workspace/options.ts';
import { clusterSchema } from '../../host/control/cluster/options.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { validate } from '../../host/kernel/input-problems.ts';
import { anyCase, hostFields, numeric, urlSchema } from './schema.ts';

export type RawFlags = Record<string, unknown>;

const text = z.string().trim().min(1).optional();

const priceSchema = z
  .string()
  .regex(/^\s*\d*\.?\d+\s*(,\s*\d*\.?\d+\s*){1,3}$/, {
    error:
      'must be INPUT,OUTPUT[,CACHED[,CACHE_WRITE]] per million tokens, such as 3,15 or 3,15,0.3',
  })
  .transform((list) => {
    const [input = 0, output = 0, cachedInput, cacheWrite] = list.split(',').map(Number);
    return {
      input,
      output,
      ...(cachedInput !== undefined && { cachedInput }),
      ...(cacheWrite !== undefined && { cacheWrite }),
    };
  });

export const sharedFlagsSchema = z.object({
  ...hostFields,
  config: text,
  cluster: z.union([anyCase(z.literal('off')), clusterSchema]).optional(),
  clusterName: z.string().trim().min(1).max(200).optional(),
  workspace: text,
  shell: z.boolean().optional(),
  isolation: isolationSchema.optional(),
  allowNetwork: z.boolean().optional(),
  allowUnsandboxedShell: z.boolean().optional(),
  model: text,
  modelUrl: urlSchema.optional(),
  modelApi: anyCase(z.enum(OPENAI_APIS)).optional(),
  contextTokens: numeric(tuningFields.contextTokens).optional(),
  writerModel: text,
  verifierModel: text,
  classifierModel: text,
  inspect: z.boolean().optional(),
  inspectText: z.boolean().optional(),
  price: priceSchema.optional(),
  waitForData: numeric(z.number().min(0).max(86_400)).optional(),
  capture: anyCase(z.enum(CAPTURE_MODES)).optional(),
});

export type SharedFlags = z.output<typeof sharedFlagsSchema>;

export function checkFlags<T>(schema: z.ZodType<T>, flags: RawFlags): T {
  const checked = validate(schema, flags);
  if ('value' in checked) return checked.value;

  const lines = checked.problems.map(({ path: [name], message }) => {
    const flag = String(name).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return `--${flag}: ${message}`;
  });
  throw new PinholdError('invalid_input', lines.join('\n'));
}
