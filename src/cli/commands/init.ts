import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags, sharedFlagsSchema } from '../../config/flags.ts';
import { CONFIG_NAMES, isFile, resolvePath } from '../../config/load.ts';
import { STARTER } from '../../config/starter.ts';
import { Screen } from '../output/screen.ts';

function alreadyThere(file: string): PinholdError {
  return new PinholdError(
    'not_allowed',
    `${file} is already there, and is left as it is. Edit it, or name another file with --config.`,
  );
}

export async function init(flags: RawFlags): Promise<number> {
  const { config } = checkFlags(sharedFlagsSchema, flags);
  const folder = process.cwd();
  const file = resolvePath(folder, config ?? 'pinhold.yaml');
  if (!/\.ya?ml$/i.test(file))
    throw new PinholdError(
      'invalid_input',
      '--config: the starter is YAML. End its name in .yaml.',
    );

  const rival = CONFIG_NAMES.map((name) => join(folder, name)).find(isFile);
  if (rival && config === undefined) throw alreadyThere(rival);
  try {
    writeFileSync(file, STARTER, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw alreadyThere(file);
    throw new PinholdError('bad_config', `Cannot write ${file} (${messageOf(error)}).`);
  }

  const screen = new Screen(process.stdout);
  screen.line(`Wrote ${file}.`);
  screen.line("Set a model in it, or a provider's key in the environment, and then try:");
  screen.line(['bold', '  pinhold run "make the tests pass" --check "npm test"']);
  return 0;
}
