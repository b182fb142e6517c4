import { PinholdError } from '../../host/kernel/errors.ts';
import type { Host } from '../library/create-host.ts';

export function ifFound<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof PinholdError && error.code === 'not_found') return undefined;
    throw error;
  });
}

/** In a cluster, `host.agents` lacks those that were made at run time. */
export async function hasAgent(host: Host, agent: string): Promise<boolean> {
  return host.agents.includes(agent) || (await ifFound(host.getAgent({ agent }))) !== undefined;
}
