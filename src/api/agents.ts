import { PinholdError } from '../../host/kernel/errors.ts';
import type { AgentItem } from '../../host/operations/core/agents.ts';
import type { Host } from '../library/create-host.ts';

export function findAgent(host: Host, agent: string): Promise<AgentItem | undefined> {
  return host.getAgent({ agent }).catch((error: unknown) => {
    if (error instanceof PinholdError && error.code === 'not_found') return undefined;
    throw error;
  });
}

/** In a cluster, `host.agents` lacks those that were made at run time. */
export async function hasAgent(host: Host, agent: string): Promise<boolean> {
  return host.agents.includes(agent) || (await findAgent(host, agent)) !== undefined;
}
