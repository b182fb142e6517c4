/** Who an outside agent is to the host, and where its work is kept. */

import { LIMITS } from '../../actors/kernel/limits.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { allOf } from '../../host/operations/define/route.ts';
import type { Operations } from '../../host/operations/index.ts';

export const DEFAULT_CONVERSATION = 'mcp';
/** Made at first use, where no agent has the `outside` setting. */
const MADE_AGENT = 'outside';

export interface ExternalSession {
  /** Asked at each call, since a host may stop and another start while a client stays. */
  host(): Promise<Operations>;
  agent: string;
  conversation: string;
  from: string;
}

/** The first agent that runs elsewhere. */
export async function findOutsideAgent(host: Operations): Promise<string | undefined> {
  const agents = await allOf((after) => host.listAgents({ after, limit: LIMITS.pageItems }));
  return agents.find(({ settings }) => settings.outside)?.id;
}

export async function ensureOutsideAgent(host: Operations): Promise<string> {
  const known = await findOutsideAgent(host);
  if (known) return known;

  try {
    const settings = { outside: {}, capture: 'off' };
    await host.createAgent({ id: MADE_AGENT, settings, reason: 'an MCP client connected' });
    return MADE_AGENT;
  } catch (error) {
    if (!(error instanceof PinholdError && error.code === 'not_allowed')) throw error;
    // Another client may have made it in the meantime.
    const made = await findOutsideAgent(host);
    if (made) return made;
    throw new PinholdError(
      'not_allowed',
      'No agent has the "outside" setting. Give it to one in the config.',
    );
  }
}
