/** Steps that belong to the whole host. They run under `HOST`, and so need no agent. */

import { HOST, type Stop, stopIn, storeStop } from '../../actors/core/agent/block.ts';
import { type AuditEntry, audit } from '../../actors/core/tables/audit.ts';
import { composition, settingsSchema } from '../../actors/features/composition.ts';
import type { AgentConfig } from '../../actors/kernel/transaction.ts';
import type { Core } from './core.ts';

const HOST_CONFIG: AgentConfig = {
  composition,
  settings: settingsSchema.parse({}),
  voiceFunction: undefined,
  tools: new Map(),
  checkFunctions: new Map(),
  namedHelpers: new Map(),
  hasWorkspace: false,
  readWorkspaceRules: () => '',
  hasOwnWorkspaces: false,
  connectors: [],
  commandProblem: () => undefined,
  hasSecondVerifier: false,
  hasModel: false,
  handoff: undefined,
  contextTokens: {},
};

/** What each step is given: its agent's config, or an empty one under `HOST`. */
export function withHost(configOf: (agent: string) => AgentConfig): typeof configOf {
  return (agent) => (agent === HOST ? HOST_CONFIG : configOf(agent));
}

/**
 * Makes this the stop, or with `undefined` lifts it. If it is so already, nothing is stored but the
 * audit entry, where one is given.
 *
 * Agents are woken only once the stop is gone. Those steps outlast a failed commit, and if a crash
 * loses them, the next host wakes every agent as it starts.
 */
export async function setStop(
  { loop, agents }: Pick<Core, 'loop' | 'agents'>,
  stop: Stop | undefined,
  entry?: AuditEntry,
): Promise<void> {
  const cause = stop ? 'stop_host' : 'resume_host';
  const wasStopped = await loop.submit({
    agent: HOST,
    cause,
    run(step) {
      const before = stopIn(step);
      if (entry) audit(step, entry);
      storeStop(step, stop);
      return before !== undefined;
    },
  });
  if (stop || !wasStopped) return;

  const wake = (agent: string): Promise<void> =>
    loop.submit({
      agent,
      cause,
      own: { actor: agent, consume() {} },
      run: (step) => step.send('agent', agent, { type: 'host.resumed' }),
    });
  await Promise.all([...agents.keys()].map(wake));
}
