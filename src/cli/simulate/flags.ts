import { z } from 'zod';
import { settingsSchema } from '../../../actors/features/composition.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import type { PinholdError } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { isFile, resolvePath } from '../../config/load.ts';
import { importConfig, isModule } from '../../config/module.ts';
import { anyCase, numeric } from '../../config/schema.ts';
import { chooseConfigured, loadSetup } from '../../config/setup.ts';
import { GUARANTEES } from '../../sim/invariants/index.ts';
import { FAULT_NAMES } from '../../sim/plans/generate.ts';
import { SIZES, type SimulateOptions } from '../../sim/simulate.ts';
import type { Setup } from '../../sim/world/subject.ts';

const path = z.string().trim().min(1).optional();

const flagsSchema = z.object({
  seed: numeric(SIZES.seed).optional(),
  runs: numeric(SIZES.runs).optional(),
  days: numeric(SIZES.days).optional(),
  hosts: numeric(SIZES.hosts).optional(),
  jobs: numeric(z.int().min(1).max(256)).default(1),
  guarantee: z.array(anyCase(z.enum(GUARANTEES))).optional(),
  fault: z.array(anyCase(z.enum(['none', ...FAULT_NAMES]))).optional(),
  agent: z.string().optional(),
  config: path,
  out: path,
  replay: path,
});

async function importSetup(given: string): Promise<Setup> {
  const file = resolvePath(process.cwd(), given);
  const form = 'A setup is a module that ends with "export default () => ({ agent, invariants })".';
  if (!isFile(file)) throw invalidInput(`There is no file ${file}. ${form}`);
  if (!isModule(file))
    throw invalidInput(
      `${given}: is not a module. Give a replay with --replay, or a config with --config.`,
    );

  const setup = await importConfig(file).catch((error: PinholdError) => {
    throw error.message.includes('no default export')
      ? invalidInput(`${given}: exports nothing. ${form}`)
      : error;
  });
  if (typeof setup !== 'function')
    throw invalidInput(`${given}: does not export a function. ${form}`);
  return setup as Setup;
}

/** A config's tools and checks are the real ones, so only its other settings are taken. */
async function setupFromConfig(flags: RawFlags, named: string | undefined): Promise<Setup> {
  const agent = chooseConfigured(await loadSetup(flags, 'records'), named);
  const settings = Object.entries(agent).filter(
    ([name]) => name in settingsSchema.shape && name !== 'checks',
  );
  return () => ({ agent: Object.fromEntries(settings) });
}

export async function readFlags(
  flags: RawFlags,
  module: string | undefined,
): Promise<z.output<typeof flagsSchema> & { options: SimulateOptions & { runs: number } }> {
  const checked = checkFlags(flagsSchema, flags);
  const { seed, runs = 100, days, hosts, guarantee, fault, agent, config, replay } = checked;
  const clash = ['seed', 'runs', 'days', 'hosts', 'jobs', 'guarantee', 'fault'].find(
    (name) => flags[name],
  );
  if (replay && clash)
    throw invalidInput(`--${clash}: cannot go with --replay, whose file decides the run.`);
  if (module && config)
    throw invalidInput('--config: cannot go with a setup module. Give one of them.');
  if (agent && !config)
    throw invalidInput('--agent: names an agent of a config. Give --config too.');

  let setup: Setup | undefined;
  if (module) setup = await importSetup(module);
  if (config) setup = await setupFromConfig(flags, agent);
  const faults = fault?.filter((name) => name !== 'none');
  return { ...checked, options: { seed, runs, days, hosts, setup, faults, guarantees: guarantee } };
}
