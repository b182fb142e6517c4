/** Whether a cluster's hosts agree on what their agents are. */

import { createHash } from 'node:crypto';
import { canonical } from '../../../actors/kernel/json.ts';
import { mcpServersSchema } from '../../adapters/mcp/options.ts';
import type { Roster } from '../../record/cluster/port.ts';
import type { Agent, AgentDefinition } from '../agents.ts';

/** Among the definitions, the tokens that a host was given. No agent can have this id. */
export const GIVEN_TOKENS = '*tokens';

export function digestOf(value: unknown): string {
  const text = canonical(JSON.parse(JSON.stringify(value)));
  return createHash('sha256').update(text).digest('base64url').slice(0, 12);
}

/**
 * Of what decides an agent's conduct. It leaves out what may rightly differ between machines: paths,
 * addresses, credentials, the sandbox, and what an MCP server offers just now. It cannot see into code.
 */
function definitionOf(agent: Agent, { mcp = {} }: AgentDefinition): unknown {
  const served = new Set(agent.servers.flatMap(({ tools }) => tools));
  const builtIn = new Set(agent.workspace?.tools);
  const tools = [...agent.implementations]
    .filter(([, tool]) => !served.has(tool))
    .map(([name, tool]) => {
      const { spec, effect, guarded } = agent.tools.get(name) ?? {};
      const isOfMachine = builtIn.has(tool) && name === 'run_shell';
      return [name, isOfMachine ? {} : { effect, guarded, spec: builtIn.has(tool) ? null : spec }];
    });
  const servers = Object.entries(mcpServersSchema.parse(mcp)).map(
    ([name, { tools, readOnly, trustHints, needsApproval, needsReview }]) => [
      name,
      { tools, readOnly, trustHints, needsApproval, needsReview },
    ],
  );

  return {
    settings: agent.settings,
    models: Object.entries(agent.models).map(([role, { label }]) => [role, label]),
    helpers: Object.fromEntries(
      [...agent.namedHelpers].map(([name, one]) => [name, { ...one, model: one.model.label }]),
    ),
    tools: Object.fromEntries(tools),
    servers: Object.fromEntries(servers),
    checkFunctions: [...agent.checkFunctions.keys()].sort(),
    workspace: [agent.hasWorkspace, agent.hasOwnWorkspaces],
    runner: agent.runner && { allow: agent.runner.acp?.allow },
    connectors: agent.connectors.toSorted(),
  };
}

/** By agent id. The two lists are in the same order. */
export function digestsOf(
  agents: readonly Agent[],
  definitions: readonly AgentDefinition[],
): Record<string, string> {
  return Object.fromEntries(
    agents.map((agent, index) => [
      agent.id,
      digestOf(definitionOf(agent, definitions[index] ?? { id: agent.id })),
    ]),
  );
}

/** A sentence for each thing on which the live hosts differ. */
export function differencesIn({ hosts }: Pick<Roster, 'hosts'>): string[] {
  const profiles = hosts.filter(({ isLive }) => isLive).map(({ profile }) => profile);
  const ids = new Set(profiles.flatMap(({ definitions }) => Object.keys(definitions)));

  return [...ids].flatMap((id) => {
    const camps = new Map<string | undefined, string[]>();
    for (const { name, definitions } of profiles) {
      const digest = Object.hasOwn(definitions, id) ? definitions[id] : undefined;
      camps.set(digest, [...(camps.get(digest) ?? []), `"${name}"`]);
    }
    // A host that serves no API has no tokens.
    if (id === GIVEN_TOKENS) camps.delete(undefined);
    if (camps.size < 2) return [];

    const sides = [...camps]
      .map(([digest, names]) => `${digest ?? 'none'} on ${names.join(', ')}`)
      .join('; ');
    return id === GIVEN_TOKENS
      ? `The hosts were given different tokens (${sides}), so a token or a sign-in may work on only some. Give them the same PINHOLD_TOKEN and config.`
      : `The hosts define agent "${id}" differently (${sides}). It follows the host that serves it. Give them the same config and release.`;
  });
}
