/** Opens a host: its data folder, its agents and its bus. */

import { resolve } from 'node:path';
import { type Logger, pino } from 'pino';
import { z } from 'zod';
import type { AuditEntry } from '../../actors/core/tables/audit.ts';
import { memoryBus } from '../../host/adapters/bus/memory.ts';
import type { NatsSetting } from '../../host/adapters/bus/options.ts';
import type { Bus } from '../../host/adapters/bus/port.ts';
import type { Connector } from '../../host/adapters/connectors/port.ts';
import type { Model } from '../../host/adapters/models/resolve.ts';
import { type Agent, type AgentDefinition, resolveAgent } from '../../host/control/agents.ts';
import type { Inspector } from '../../host/engine/inspection.ts';
import { EVERYTHING, type LiveEvent } from '../../host/engine/observers.ts';
import { type Retention, retentionSchema } from '../../host/engine/retention.ts';
import { checkOptions } from '../../host/kernel/check-input.ts';
import { hostClosed, PinholdError } from '../../host/kernel/errors.ts';
import {
  type Cancel,
  type Clock,
  type Ids,
  systemClock,
  systemIds,
} from '../../host/kernel/ports.ts';
import { hostChange } from '../../host/operations/define/change.ts';
import { bindOperations, type Operations } from '../../host/operations/index.ts';
import type { Store } from '../../host/record/port.ts';
import { Connections } from '../../host/runtime/connections.ts';
import { type Health, withConnectors } from '../../host/runtime/health.ts';
import { type Runtime, startRuntime } from '../../host/runtime/start.ts';
import { type AgentRef, agentRef } from './agent-ref.ts';

export interface HostOptions {
  /** The data folder, which one host owns at a time. `:memory:` keeps nothing. Default `.pinhold`. */
  data?: string;
  /** Default: one agent, `default`, with no tools. */
  agents?: AgentDefinition[];
  /** For agents that name no model of their own. */
  model?: Model;
  /** `off`, the default, is the in-process bus. */
  nats?: NatsSetting;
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

export interface Host extends Operations {
  readonly agents: readonly string[];
  /** Which bus it is on, in words. */
  readonly bus: string;
  agent(id: string): AgentRef;
  /** Calls `listener` with each committed event and each piece of streamed text. */
  subscribe(listener: (event: LiveEvent) => void): Cancel;
  /** Answers a platform's request for the named connector, from any HTTP server. */
  webhook(connector: string, request: Request): Promise<Response>;
  /** Adds a connector without `send`, whose people read from the host. Gives the way to remove it. */
  connect(connector: Connector): Promise<Cancel>;
  health(): Promise<Health>;
  /** Leaves nothing running. Unfinished work carries on when a host next opens the folder. */
  close(): Promise<void>;
}

/** What the command line and tests may put in place of the real thing. */
export interface Ports {
  clock?: Clock;
  ids?: Ids;
  store?: Store;
  /** `null` opens the folder to read it and record decisions, and runs nothing. */
  bus?: Bus | null;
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

const lateConnectorSchema = connectorSchema.refine(({ send }) => !send, {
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
  model: z.unknown().optional(),
  nats: z.unknown().optional(),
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
    .custom((logger) => typeof (logger as Logger | null)?.isLevelEnabled === 'function', {
      error: 'must be a pino logger',
    })
    .optional(),
  inspect: z.union([z.function(), z.looseObject({})]).optional(),
});

const AUDIT = Symbol();

type Auditing = Host & { [AUDIT](entry: AuditEntry): Promise<void> };

/** For the server's own decisions. The library offers no way to write to the audit trail. */
export function auditOn(host: Host, entry: AuditEntry): Promise<void> {
  return (host as Auditing)[AUDIT](entry);
}

function hostOn(
  runtime: Runtime,
  connections: Connections,
  bus: Bus | undefined,
  release: () => Promise<void>,
): Auditing {
  const { core } = runtime;
  const onClosing = new Set<() => void>();
  const refs = new Map<string, AgentRef>();
  let closing: Promise<void> | undefined;
  let isClosed = false;

  const assertOpen = (): void => {
    if (isClosed) throw hostClosed();
  };
  const onClose = (run: () => void): Cancel => {
    onClosing.add(run);
    return () => void onClosing.delete(run);
  };
  const operations = bindOperations(core, assertOpen);

  return {
    ...operations,
    [AUDIT]: (entry) => hostChange(core, 'audit', entry),
    get agents() {
      return [...core.agents.keys()];
    },
    bus: bus?.description ?? 'none',
    agent(id) {
      const ref = refs.get(id) ?? agentRef(core, id, operations, { onClose, assertOpen });
      refs.set(id, ref);
      return ref;
    },
    subscribe: (listener) =>
      core.observers.listen(EVERYTHING, (events) => {
        for (const event of events) core.observers.call(listener, event);
      }),
    webhook: (name, request) => connections.webhook(name, request),
    async connect(connector) {
      if (closing) throw hostClosed();
      checkOptions(lateConnectorSchema, connector, 'Connector');
      return connections.open(connector);
    },
    async health() {
      assertOpen();
      return withConnectors(await runtime.health(), connections.standings, core.clock.now());
    },
    close() {
      closing ??= (async () => {
        connections.close();
        await runtime.close();
        isClosed = true;
        // Lets callers whose messages made the last commit start following them before all are told.
        await new Promise<void>((done) => core.clock.soon(done));
        for (const run of [...onClosing]) core.observers.call(run, undefined);
        await release();
      })();
      return closing;
    },
  };
}

export async function assertWorkersCanAttach(nats: NatsSetting): Promise<void> {
  const { findNatsServer } = await import('../../host/adapters/bus/nats/find-server.ts');
  if (nats !== 'off' && (nats !== 'auto' || findNatsServer())) return;
  throw new PinholdError(
    'bad_config',
    'workers: 0 leaves every job to outside workers, and none can reach the in-process bus. ' +
      'Set --workers to 1 or more, or use a NATS server: install nats-server, or give --nats URL.',
  );
}

export async function openHost(
  options: HostOptions,
  ports: Ports,
): Promise<{ host: Host; runtime: Runtime }> {
  const checked = checkOptions(optionsSchema, options);
  const { workers, modelCalls, secrets, waitForDataSeconds, traceContent, retention } = checked;
  // These are taken as they were given, since the schema makes copies and wraps functions.
  const {
    connectors = [],
    inspect,
    agents: definitions = [{ id: 'default' }],
    model,
    nats = 'off',
    logger = pino({ level: 'silent' }),
  } = options;
  const { clock = systemClock, ids = systemIds } = ports;
  const { explainStoreError, IN_MEMORY, openStoreWhenFree } = await import(
    '../../host/record/open.ts'
  );
  const data = checked.data === IN_MEMORY ? undefined : resolve(checked.data);

  const store =
    ports.store ?? (await openStoreWhenFree(data ?? IN_MEMORY, waitForDataSeconds, clock));
  let bus = ports.bus ?? undefined;
  let host: Host | undefined;
  const release = async (): Promise<void> => {
    if (!ports.bus) await bus?.close();
    if (!ports.store) store.close();
  };

  const agents: Agent[] = [];
  try {
    for (const definition of definitions) {
      agents.push(
        await resolveAgent(definition, {
          model,
          reads: store,
          data,
          secrets,
          logger,
          isStopped: ports.bus === null,
          connectors: connectors.filter(({ send }) => send).map(({ name }) => name),
        }),
      );
    }
    if (ports.bus === undefined) {
      bus =
        nats === 'off'
          ? memoryBus()
          : await (await import('../../host/runtime/open-bus.ts')).openBus(nats, { data, logger });
    }

    const runtime = await startRuntime({
      store,
      data,
      clock,
      ids,
      logger,
      agents: ports.refit ? agents.map(ports.refit) : agents,
      bus,
      workers,
      modelCalls,
      connectors,
      traceContent,
      retention,
      inspect,
    });
    const connections = new Connections(runtime.core);
    host = hostOn(runtime, connections, bus, release);
    if (bus) await Promise.all(connectors.map((connector) => connections.open(connector)));
    return { host, runtime };
  } catch (error) {
    await (host ? host.close() : Promise.all(agents.map((agent) => agent.close())).then(release));
    throw explainStoreError(error, data ?? IN_MEMORY);
  }
}

export async function createHost(options: HostOptions): Promise<Host> {
  if (options?.workers === 0) await assertWorkersCanAttach(options.nats ?? 'off');
  return (await openHost(options, {})).host;
}
