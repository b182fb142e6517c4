import type { Fault } from '../../kernel/transaction.ts';
import type { Attribution } from './commitment.ts';
import type { Overrides } from './settings.ts';

export interface AgentContext {
  id: string;
  /** For an agent made at run time: the configured agent whose models and tools it has. */
  like: string | null;
  /** Settings changed at run time. They lie over the definition's. */
  overrides: Overrides;
  /** Rises with each decision about the agent. */
  version: number;
  /** How many times it has been paused or disabled, so that each time is told once. */
  pauses: number;
  /** What the provider said when it last refused the credentials. */
  problem: string | null;
  /** It refused them for want of credit, or at a spending cap. */
  isOutOfCredit?: boolean;
}

export type AgentEvent =
  | { type: 'host.started' }
  | { type: 'host.resumed' }
  | { type: 'credentials.rejected'; problem: string; isOutOfCredit?: boolean }
  | { type: 'commitments.off' }
  | { type: 'commitments.on' }
  /** Something waits or is escalated. */
  | { type: 'attention.needed' }
  | { type: 'attention.over' }
  | { type: 'load.high' }
  | { type: 'load.eased' }
  | ({ type: 'configured'; overrides: Overrides; like?: string } & Attribution)
  | ({ type: 'resumed' } & Attribution)
  | ({ type: 'disabled' } & Attribution)
  | ({ type: 'enabled' } & Attribution)
  | Fault;

declare module '../../kernel/transaction.ts' {
  interface Actors {
    agent: { context: AgentContext; event: AgentEvent; input: { id: string } };
  }
}
