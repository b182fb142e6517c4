/** What a host is opened with. */

import { resolve } from 'node:path';
import { type Logger, pino } from 'pino';
import { z } from 'zod';
import type { Reads } from '../../../actors/kernel/tables.ts';
import { memoryBus } from '../../../host/adapters/bus/memory.ts';
import type { NatsSetting } from '../../../host/adapters/bus/options.ts';
import type { Bus } from '../../../host/adapters/bus/port.ts';
import type { Connector } from '../../../host/adapters/connectors/port.ts';
import type { Model } from '../../../host/adapters/models/resolve.ts';
import {
  type Agent,
  type AgentDefinition,
  type AgentSurroundings,
  resolveAgent,
} from '../../../host/control/agents.ts';
import { clusterSchema } from '../../../host/control/cluster/options.ts';
import type { Inspector } from '../../../host/engine/inspection.ts';
import { type Retention, retentionSchema } from '../../../host/engine/retention.ts';
import { checkOptions } from '../../../host/kernel/check-input.ts';
import { type Clock, type Ids, systemClock, systemIds } from '../../../host/kernel/ports.ts';
import type { ClusterRecord } from '../../../host/record/cluster/port.ts';
import { IN_MEMORY, type Store } from '../../../host/record/port.ts';

export interface ClusterSettings {
  /** Such as `postgres://user:password@db.example.com/pinhold`. */
  url: string;
  /** What health and the dashboard call this host. Default: the machine's name. */
  name?: string;
  /** The most hosts that can share the work. Only the host that makes the cluster sets it. Default 24. */
  shards?: number;
  /** How long a host may go unheard before the others take its agents. Default 6. */
  leaseSeconds?: number;
  /** A folder on storage that all hosts share, for the workspaces that commitments have to themselves. */
  workspaces?: string;
}

export interface HostOptions {
  /** The data folder, which one host owns at a time. `:memory:` keeps nothing. Default `.pinhold`. */
  data?: string;
  /** Default: one agent, `default`, with no tools. */
  agents?: AgentDefinition[];
  /** For agents that name no model of their own. */
  model?: Model;
  /** `off`, the default, is the in-process bus. */
  nats?: NatsSetting;
  /**
   * Makes this one of many hosts that share a record in PostgreSQL: its URL, or that with settings. It
   * needs `nats`, and each host needs a `data` folder of its own.
   */
  cluster?: string | ClusterSettings;
  /** Sub-agent jobs that this process runs at once. 0 leaves them all to outside workers. Default 16. */
  workers?: number;
  /** Model calls at once in this process, shared fairly between agents. Default 32. */
  modelCalls?: number;
  /** Files besides the data folder that no file tool may touch, such as your configuration. */
  secrets?: string[];
  /** Places where people talk to the agents. `pinhold/connectors` has Slack, Telegram and SMS. */
  connectors?: Connector[];
  /** How long to wait for another host to give up the data folder. Default 0. */
  waitForDataSeconds?: number;
  /** Puts prompts, replies and tool arguments into OpenTelemetry spans. */
  traceContent?: boolean;
  /** How long closed work, messages and the journal are kept. Default: for good. */
  retention?: Retention;
  /** Its lines carry ids, and no message text. Default: silent. */
  logger?: Logger;
  /** Gets XState's inspection events for every actor, once each step is committed. They hold message text. */
  inspect?: Inspector;
}

/** What the command line and tests may put in place of the real thing. */
export interface Ports {
  clock?: Clock;
  ids?: Ids;
  store?: Store;
  /** `null` opens the folder to read it and record decisions, and runs nothing. */
  bus?: Bus | null;
  /** In place of a cluster's PostgreSQL. */
  record?: ClusterRecord;
  /** For a cluster's leases, heartbeats and calls between hosts. Default: `clock`. */
  leaseClock?: Clock;
  /** Where a cluster's host keeps its working copies, and what it uses in place of each. */
  copies?: { folder: string; refit(store: Store, shard: number): Store };
  /** Swaps parts of each agent, such as its tools or workspace, before it runs. */
  refit?: (agent: Agent) => Agent;
}

const connectorSchema = z.looseObject({
  name: z.string().min(1),
  agent: z.string().optional(),
  allow: z.array(z.string().min(1)).optional(),
  connect: z.function().optional(),
  webhook: z.function().optional(),
  split: z.function().optional(),
  send: z.function().optional(),
  lookup: z.function().optional(),
});

export const lateConnectorSchema = connectorSchema.refine(({ send }) => !send, {
  error:
    'one that sends must be among the `connectors` of createHost, as replies may be owed from the start',
});

const optionsSchema = z.strictObject({
  data: z.string().min(1).default('.pinhold'),
  agents: z
    .array(z.looseObject({ id: z.string() }))
    .min(1)
    .refine((agents) => new Set(agents.map(({ id }) => id)).size === agents.length, {
      error: 'ids must be unique',
    })
    .optional(),
  model: z.custom<Model>().optional(),
  nats: z.custom<NatsSetting>().default('off'),
  cluster: clusterSchema.optional(),
  workers: z.int().min(0).max(4_096).default(16),
  modelCalls: z.int().min(1).max(4_096).default(32),
  secrets: z.array(z.string()).default([]),
  connectors: z
    .array(
      connectorSchema.refine(({ connect, webhook, send }) => connect ?? webhook ?? send, {
        error: 'must have connect, webhook or send',
      }),
    )
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, {
      error: 'names must be unique; give each its own `name`',
    })
    .optional(),
  waitForDataSeconds: z.number().nonnegative().default(0),
  traceContent: z.boolean().default(false),
  retention: retentionSchema.optional(),
  logger: z
    .custom<Logger>((logger) => typeof (logger as Logger | null)?.isLevelEnabled === 'function', {
      error: 'must be a pino logger',
    })
    .default(() => pino({ level: 'silent' })),
  inspect: z.union([z.function(), z.looseObject({})]).optional(),
});

/** The options, checked and with their defaults. */
export interface HostPlan
  extends Omit<z.output<typeof optionsSchema>, 'data' | 'agents' | 'connectors' | 'inspect'> {
  connectors: Connector[];
  inspect: Inspector | undefined;
  /** Unless the host keeps nothing. */
  data: string | undefined;
  definitions: AgentDefinition[];
  clock: Clock;
  ids: Ids;
}

export function planOf(options: HostOptions, ports: Ports): HostPlan {
  const { agents: _, ...checked } = checkOptions(optionsSchema, options);
  // These are taken as they were given, since the schema makes copies and wraps functions.
  const { connectors = [], inspect, agents: definitions = [{ id: 'default' }] } = options;
  const { clock = systemClock, ids = systemIds } = ports;
  const data = checked.data === IN_MEMORY ? undefined : resolve(checked.data);
  return { ...checked, connectors, inspect, definitions, clock, ids, data };
}

/** If one cannot be resolved, those before it are closed. */
export async function resolveAgents(
  plan: HostPlan,
  ports: Ports,
  reads: Reads,
  shared: Pick<AgentSurroundings, 'values' | 'storageFor'> = {},
): Promise<Agent[]> {
  const { model, data, secrets, logger } = plan;
  const connectors = plan.connectors.filter(({ send }) => send).map(({ name }) => name);
  const around = {
    ...shared,
    model,
    reads,
    data,
    secrets,
    logger,
    connectors,
    isStopped: ports.bus === null,
  };

  const agents: Agent[] = [];
  try {
    for (const definition of plan.definitions) agents.push(await resolveAgent(definition, around));
  } catch (error) {
    await Promise.all(agents.map((agent) => agent.close()));
    throw error;
  }
  return ports.refit ? agents.map(ports.refit) : agents;
}

/** Nothing, for a host that runs nothing. */
export async function busFor(
  { nats, data, logger }: HostPlan,
  ports: Ports,
): Promise<Bus | undefined> {
  if (ports.bus !== undefined) return ports.bus ?? undefined;
  if (nats === 'off') return memoryBus();
  return (await import('../../../host/runtime/open-bus.ts')).openBus(nats, { data, logger });
}
