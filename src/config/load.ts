/** Finds, reads and checks a config file. */

import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { urlFileIn } from '../../host/adapters/bus/options.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import {
  describeProblems,
  type Path,
  type Problem,
  validate,
} from '../../host/kernel/input-problems.ts';
import { importConfig, isModule } from './module.ts';
import { type Env, fillReferences } from './references.ts';
import { type Config, configSchema } from './schema.ts';
import { respell } from './spelling.ts';
import { readText } from './text.ts';
import type { YamlFile } from './yaml.ts';

export const CONFIG_NAMES = [
  'pinhold.yaml',
  'pinhold.yml',
  'pinhold.json',
  'pinhold.config.js',
  'pinhold.config.mjs',
  'pinhold.config.ts',
  'pinhold.config.mts',
];

export interface LoadedConfig {
  config: Config;
  /** The environment, over what a `.env` beside the file holds. */
  env: Env;
}

interface Source extends YamlFile {
  problems: Problem[];
}

export function resolvePath(base: string, path: string): string {
  return resolve(
    base,
    path.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

export function findConfig(folder: string, named: string | undefined): string | undefined {
  if (named !== undefined) {
    const file = resolvePath(folder, named);
    if (existsSync(file) && !statSync(file).isDirectory()) return file;
    throw new PinholdError(
      'bad_config',
      `--config: there is no file ${file}. Check the path, or write one with \`pinhold init\`.`,
    );
  }
  const [found, ...others] = CONFIG_NAMES.filter((name) => isFile(join(folder, name)));
  if (others.length > 0) {
    throw new PinholdError(
      'bad_config',
      `This folder has ${[found, ...others].join(' and ')}. Keep one, or choose with --config.`,
    );
  }
  return found && join(folder, found);
}

async function readSource(
  file: string,
  env: Env,
  isUnused: (path: Path, value: unknown) => boolean,
): Promise<Source> {
  if (isModule(file)) return { value: await importConfig(file), problems: [], locate: () => file };

  const { value, locate } = (await import('./yaml.ts')).readYaml(file, 'bad_config');
  const filled = fillReferences(value, env, isUnused);
  respell(configSchema, filled.value);
  return { ...filled, locate };
}

/** Resolves each path from the file's folder, in place: a checked config is the schema's own copy. */
function anchor(config: Config, folder: string): void {
  const toPath = (path: string): string => resolvePath(folder, path);
  const toUrl = (url: string): string => {
    const file = urlFileIn(url);
    return file ? `file:${toPath(file)}` : url;
  };
  function anchorIn<Name extends string>(
    group: Partial<Record<NoInfer<Name>, string | string[]>> | undefined,
    ...names: Name[]
  ): void {
    for (const name of names) {
      const given: string | string[] | undefined = group?.[name];
      if (group && given) group[name] = Array.isArray(given) ? given.map(toPath) : toPath(given);
    }
  }

  const { nats, cluster, agents = [] } = config;
  config.data = toPath(config.data ?? '.pinhold');
  anchorIn(cluster, 'workspaces');
  if (typeof nats === 'object') {
    nats.url = toUrl(nats.url);
    anchorIn(nats, 'credentialsFile');
    anchorIn(nats.tls, 'caFile', 'certFile', 'keyFile');
  } else if (nats) {
    config.nats = toUrl(nats);
  }
  for (const agent of agents) {
    if (typeof agent.workspace === 'string') agent.workspace = { root: agent.workspace };
    anchorIn(agent.workspace, 'root', 'template');
    anchorIn(agent.workspace?.allow, 'read', 'write');
    for (const server of Object.values(agent.mcp ?? {})) server.cwd = toPath(server.cwd ?? '.');
  }
}

/** Settings that are `isUnused` are left out unread, so their variables need not be set. */
export async function loadConfig(
  file: string,
  given: Env,
  isUnused: (path: Path, value: unknown) => boolean = () => false,
): Promise<LoadedConfig> {
  const dotenv = join(dirname(file), '.env');
  const env = { ...(isFile(dotenv) && (parseEnv(readText(dotenv)) as Env)), ...given };

  const { value, problems, locate } = await readSource(file, env, isUnused);
  const checked = problems.length > 0 ? { problems } : validate(configSchema, value);
  if ('problems' in checked)
    throw new PinholdError('bad_config', describeProblems(checked.problems, locate).join('\n'));
  anchor(checked.value, dirname(file));
  return { config: checked.value, env };
}
