import type { Logger } from 'pino';
import type { Json } from '../../actors/kernel/json.ts';
import type { Connector } from '../adapters/connectors/port.ts';
import type { Slots } from '../adapters/models/slots.ts';
import type { Validation } from '../adapters/tools/port.ts';
import type { Agent } from '../control/agents.ts';
import type { Fence } from '../control/cluster/lease.ts';
import type { Clock, Ids } from '../kernel/ports.ts';
import type { Recent } from '../kernel/recent.ts';
import type { StoreReader } from '../record/port.ts';
import type { Loop } from './loop/loop.ts';
import type { Observers } from './observers.ts';

export type OutputCheck = (value: Json) => Validation<unknown> | Promise<Validation<unknown>>;

/** The part of a cluster's agents that one runtime serves. */
export interface Share {
  includes(agent: string): boolean;
  fence: Fence;
  /** Runs before recovery, and so before any effect. */
  prepare?(core: Core): Promise<void>;
}

/** What effects and operations have to work with. */
export interface Core {
  store: StoreReader;
  /** The data folder, unless the host keeps nothing. */
  data: string | undefined;
  clock: Clock;
  ids: Ids;
  logger: Logger;
  loop: Loop;
  slots: Slots;
  observers: Observers;
  /** Those that it serves, configured or made at run time. */
  agents: Map<string, Agent>;
  /** Every configured agent, also those that a cluster serves elsewhere. */
  configured: ReadonlyMap<string, Agent>;
  share: Share | undefined;
  connectors: ReadonlyMap<string, Connector>;
  /** The checks of those who have asked for a typed answer, by message. Code cannot be stored. */
  outputChecks: Recent<OutputCheck>;
  /** Whether spans hold prompts, replies and arguments. */
  traceContent: boolean;
  /** Throws a refusal for an agent that is not hosted. */
  agent(id: string): Agent;
}
