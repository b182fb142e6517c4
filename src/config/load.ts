/** Finds, reads and checks a config file. */

import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { urlFileIn } from '../../host/adapters/bus/options.ts';
import type { ServerOptions } from '../../host/adapters/mcp/options.ts';
import type { WorkspaceOptions } from '../../host/adapters/workspace/options.ts';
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

function anchoredNats(nats: Config['nats'], folder: string): Config['nats'] {
  const anchorUrl = (url: string): string => {
    const file = urlFileIn(url);
    return file ? `file:${resolvePath(folder, file)}` : url;
  };
  if (typeof nats !== 'object') return nats && anchorUrl(nats);

  const anchor = (path: string | undefined) => path && resolvePath(folder, path);
  const { credentialsFile, tls } = nats;
  return {
    ...nats,
    url: anchorUrl(nats.url),
    credentialsFile: anchor(credentialsFile),
    tls: tls && {
      caFile: anchor(tls.caFile),
      certFile: anchor(tls.certFile),
      keyFile: anchor(tls.keyFile),
    },
  };
}

function anchoredWorkspace(workspace: string | WorkspaceOptions, folder: string): WorkspaceOptions {
  if (typeof workspace === 'string') return { root: resolvePath(folder, workspace) };
  const anchor = (paths?: string[]) => paths?.map((path) => resolvePath(folder, path));
  const { allow } = workspace;
  const allowed = allow && {
    allow: { ...allow, read: anchor(allow.read), write: anchor(allow.write) },
  };
  return workspace.perCommitment
    ? {
        ...workspace,
        ...allowed,
        template: workspace.template && resolvePath(folder, workspace.template),
      }
    : { ...workspace, ...allowed, root: resolvePath(folder, workspace.root) };
}

function anchoredServers(
  servers: Record<string, ServerOptions>,
  folder: string,
): Record<string, ServerOptions> {
  return Object.fromEntries(
    Object.entries(servers).map(([name, server]) => [
      name,
      { ...server, cwd: resolvePath(folder, server.cwd ?? '.') },
    ]),
  );
}

function anchored(config: Config, folder: string): Config {
  const agents = config.agents?.map((agent) => ({
    ...agent,
    ...(agent.workspace && { workspace: anchoredWorkspace(agent.workspace, folder) }),
    ...(agent.mcp && { mcp: anchoredServers(agent.mcp, folder) }),
  }));
  const nats = anchoredNats(config.nats, folder);
  const workspaces = config.cluster?.workspaces;
  const cluster = config.cluster && {
    ...config.cluster,
    ...(workspaces && { workspaces: resolvePath(folder, workspaces) }),
  };
  return {
    ...config,
    agents,
    nats,
    ...(cluster && { cluster }),
    data: resolvePath(folder, config.data ?? '.pinhold'),
  };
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
  return { config: anchored(checked.value, dirname(file)), env };
}
