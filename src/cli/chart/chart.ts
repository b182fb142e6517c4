/** `pinhold chart`: a machine in a form for other tools. It needs no host. */

import { z } from 'zod';
import { ACTOR_KINDS, composition } from '../../../actors/features/composition.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { FORMATS } from '../../charts/formats.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { anyCase } from '../../config/schema.ts';

const flagsSchema = z.object({
  format: anyCase(z.enum(['xstate', 'json', 'mermaid', 'svg'])).default('xstate'),
});

export async function chart(flags: RawFlags, name?: string): Promise<number> {
  const { format } = checkFlags(flagsSchema, flags);
  const names = ACTOR_KINDS;
  if (name === undefined) {
    process.stdout.write(`${names.join('\n')}\n`);
    return 0;
  }

  const machine = Object.values(composition.charts)
    .map(({ machine }) => machine)
    .find(({ id }) => id === name.toLowerCase());
  if (!machine) {
    const problem = `There is no chart "${headline(name, 80)}". There are: ${names.join(', ')}.`;
    throw new PinholdError('invalid_input', problem);
  }
  process.stdout.write(`${await FORMATS[format](machine)}\n`);
  return 0;
}
