/** What a command runs with: its flags, over the config file, over the defaults. */

import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { must } from '../../actors/kernel/tables.ts';
import { urlFileIn } from '../../host/adapters/bus/options.ts';
import { commandSettingsOf, type WorkspaceOptions } from '../../host/adapters/workspace/options.ts';
import { withPassword } from '../../host/control/cluster/options.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import type { Path } from '../../host/kernel/input-problems.ts';
import { suggest } from '../../host/kernel/nearest.ts';
import { checkFlags, type RawFlags, type SharedFlags, sharedFlagsSchema } from './flags.ts';
import { CONFIG_NAMES, findConfig, loadConfig, resolvePath } from './load.ts';
import type { Env } from './references.ts';
import type { AgentConfig, Config } from './schema.ts';

/**
 * `records` only reads the data folder and records decisions, so it needs no credentials.
 * `transfer` needs only the folder and the cluster.
 */
export type Purpose = 'host' | 'worker' | 'records' | 'transfer';

export interface Setup extends Omit<Config, 'agents' | 'data' | 'cluster'> {
  cluster: Exclude<SharedFlags['cluster'], 'off'>;
  /** Whether the config names a cluster, even where the purpose leaves that setting unread. */
  namesCluster: boolean;
  file: string | undefined;
  flags: SharedFlags;
  env: Env;
  data: string;
  agents: AgentConfig[];
  /** Files that are kept from every agent's tools and commands. */
  secrets: string[];
}

const UNUSED: Record<Purpose, RegExp | undefined> = {
  host: undefined,
  worker:
    /^(tokens?|cluster|connectors|agents\.\d+\.(workspace|(namedHelpers\.[^.]+\.)?persona|checks|mcp|runner))$/,
  records:
    /^(tokens?|nats|cluster|connectors\.\d+\.(?!(type|name)$).*|(agents\.\d+\.(namedHelpers\.[^.]+\.)?)?models?|agents\.\d+\.mcp\.[^.]+\.(env|headers)|agents\.\d+\.runner\.env)$/,
  transfer: /^(?!(data|cluster)\b)./,
};

export function rootOf({ workspace }: AgentConfig): string | undefined {
  return typeof workspace === 'string' ? workspace : workspace?.root;
}

function withShellFlags(given: string | WorkspaceOptions, flags: SharedFlags): WorkspaceOptions {
  const workspace = typeof given === 'string' ? { root: given } : given;
  const {
    shell,
    isolation,
    allowNetwork: network,
    allowUnsandboxedShell: unsandboxedShell,
  } = flags;
  const allow = { ...(network && { network }), ...(unsandboxedShell && { unsandboxedShell }) };
  return {
    ...workspace,
    ...(shell !== undefined && { shell }),
    ...(isolation && { isolation }),
    ...((network || unsandboxedShell) && { allow: { ...workspace.allow, ...allow } }),
  };
}

/** At a terminal the agent has the shell, unless a flag or the config says that it has not. */
export function atTerminal(agent: AgentConfig, { flags }: Setup): AgentConfig {
  if (!agent.workspace) return agent;
  return { ...agent, workspace: { shell: true, ...withShellFlags(agent.workspace, flags) } };
}

function withFlags(agent: AgentConfig, flags: SharedFlags, cwd: string): AgentConfig {
  const root = flags.workspace && resolvePath(cwd, flags.workspace);
  if (root && !existsSync(root))
    throw new PinholdError(
      'bad_config',
      `--workspace: there is no folder ${root}. Create it, or name another.`,
    );

  const workspace = root ? { root, ...commandSettingsOf(agent.workspace) } : agent.workspace;
  return {
    ...agent,
    ...(workspace && { workspace: withShellFlags(workspace, flags) }),
    ...(flags.capture && { capture: flags.capture }),
    ...(flags.price && { prices: { agent: flags.price } }),
  };
}

/** The flag gives the URL alone, and leaves the config's other settings as they are. */
function clusterOf(
  { cluster }: Config,
  { cluster: flag, clusterName }: SharedFlags,
): Setup['cluster'] {
  const named = clusterName && { name: clusterName };
  if (flag === 'off') return undefined;
  if (flag) return { ...flag, ...cluster, ...named, url: flag.url };
  if (!cluster) return undefined;
  if (cluster.url !== undefined) return { ...cluster, ...named, url: cluster.url };
  throw new PinholdError(
    'bad_config',
    'cluster.url: is missing. Give it in the config, or with --cluster.',
  );
}

function isOverridden(
  { cluster: flag }: SharedFlags,
  [name, field]: Path,
  value: unknown,
): boolean {
  if (name !== 'cluster' || flag === undefined) return false;
  return flag === 'off' || (field === undefined ? typeof value === 'string' : field === 'url');
}

export async function loadSetup(
  given: RawFlags,
  purpose: Purpose,
  { cwd, env: outerEnv }: { cwd: string; env: Env } = { cwd: process.cwd(), env: process.env },
): Promise<Setup> {
  const flags = checkFlags(sharedFlagsSchema, given);
  const file = findConfig(cwd, flags.config);
  let namesCluster = false;
  const isUnused = (path: Path, value: unknown): boolean => {
    namesCluster ||= path[0] === 'cluster';
    return isOverridden(flags, path, value) || (UNUSED[purpose]?.test(path.join('.')) ?? false);
  };
  const { config, env } = file
    ? await loadConfig(file, outerEnv, isUnused)
    : { config: {} as Config, env: outerEnv };

  const agents = (config.agents ?? [{ id: 'default', workspace: cwd }]).map((agent) =>
    withFlags(agent, flags, cwd),
  );
  const cluster = clusterOf(config, flags);
  const nats = flags.nats ?? config.nats;
  const natsUrl = typeof nats === 'object' ? nats.url : nats;
  const folders = [cwd, file && dirname(file), ...agents.map(rootOf)];
  const secrets = [
    // A folder of that name is a Python environment.
    ...folders
      .flatMap((folder) => (folder ? join(folder, '.env') : []))
      .filter((path) => !existsSync(join(path, 'pyvenv.cfg'))),
    // Also those that are not there: an agent must not write the config of its own next start.
    ...CONFIG_NAMES.map((name) => join(cwd, name)),
    file,
    natsUrl && urlFileIn(natsUrl),
    ...new URLSearchParams(cluster?.url.split('?')[1])
      .getAll('sslkey')
      .map((key) => resolve(cwd, key)),
    ...(typeof nats === 'object' ? [nats.credentialsFile, nats.tls?.keyFile] : []),
  ].filter((path) => path !== undefined);

  return {
    ...config,
    file,
    flags,
    env,
    agents,
    secrets: [...new Set(secrets)],
    data: resolvePath(cwd, flags.data ?? config.data ?? '.pinhold'),
    port: flags.port ?? config.port,
    host: flags.host ?? config.host,
    nats,
    // With the password in the URL, a host can take it out of what its programs inherit.
    cluster: cluster && { ...cluster, url: withPassword(cluster.url, env.PGPASSWORD) },
    namesCluster: namesCluster || config.cluster !== undefined,
    workers: flags.workers ?? config.workers,
    logLevel: flags.logLevel ?? config.logLevel,
    token: config.token ?? (env.PINHOLD_TOKEN || undefined),
  };
}

/** The one that is named, or else `default`, or else the first. */
export function chooseAgent(ids: readonly string[], named: string | undefined): string {
  const chosen = named ?? ids.find((id) => id === 'default') ?? ids[0] ?? 'default';
  if (ids.includes(chosen)) return chosen;
  throw new PinholdError(
    'invalid_input',
    `--agent: there is no agent "${chosen}". ${suggest(chosen, ids)}`,
  );
}

/** `chooseAgent` among those of the config, which leaves out the ones made at run time. */
export function chooseConfigured({ agents }: Setup, named: string | undefined): AgentConfig {
  const ids = agents.map(({ id }) => id);
  return must(agents[ids.indexOf(chooseAgent(ids, named))], 'The agent');
}
