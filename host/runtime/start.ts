/** Puts the host's parts together on the given ports, and takes them apart again. */

import type { Logger } from 'pino';
import { HOST } from '../../actors/core/agent/block.ts';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import type { Bus } from '../adapters/bus/port.ts';
import { startWorker, type Worker } from '../adapters/bus/worker.ts';
import type { Connector } from '../adapters/connectors/port.ts';
import type { Slots } from '../adapters/models/slots.ts';
import { type Agent, jobModel } from '../control/agents.ts';
import type { Core, Share } from '../engine/core.ts';
import { takeBaseline } from '../engine/effects/baseline.ts';
import { poll } from '../engine/effects/checks.ts';
import { releaseBaselines } from '../engine/effects/closed-baselines.ts';
import { confirmWork, inspectWork } from '../engine/effects/inspect.ts';
import { Dispatcher } from '../engine/effects/jobs.ts';
import { modelHandler } from '../engine/effects/model.ts';
import { sendNextPart } from '../engine/effects/send.ts';
import { runCall, vetCall } from '../engine/effects/tools.ts';
import { checkpoint, discard } from '../engine/effects/workspace.ts';
import { runHandler } from '../engine/features/runners.ts';
import { scanHandler } from '../engine/features/sources.ts';
import { withHost } from '../engine/host-wide.ts';
import { attachInspector, type Inspector } from '../engine/inspection.ts';
import { Loop } from '../engine/loop/loop.ts';
import { Outbox, type Task } from '../engine/loop/outbox.ts';
import type { AnyEvent } from '../engine/loop/step.ts';
import { Timers } from '../engine/loop/timers.ts';
import { Observers } from '../engine/observers.ts';
import { recover } from '../engine/recovery.ts';
import { type Retention, startRetention } from '../engine/retention.ts';
import { PinholdError } from '../kernel/errors.ts';
import { atMost, type Cancel, type Clock, type Ids } from '../kernel/ports.ts';
import { Recent } from '../kernel/recent.ts';
import { inSlices } from '../kernel/slices.ts';
import { resumeErasures } from '../operations/features/erasure.ts';
import type { Store } from '../record/port.ts';
import type { OutboxRow } from '../record/tables.ts';
import { type Health, healthOf } from './health.ts';

/** How long closing waits for writes in flight, each of which would otherwise need a person. */
const CLOSE_GRACE_MS = 10 * SECOND_MS;

/** Typed questions in flight whose own checks are sure to be kept. The stored schema serves for more. */
const OUTPUT_CHECKS = 10_000;

export interface RuntimeOptions {
  store: Store;
  data?: string;
  clock: Clock;
  ids: Ids;
  logger: Logger;
  agents: readonly Agent[];
  /** Without a bus it only reads and records decisions: no timer fires and no effect runs. */
  bus: Bus | undefined;
  workers: number;
  slots: Slots;
  /** Set for one shard of a cluster. */
  share?: Share;
  connectors?: readonly Connector[];
  traceContent?: boolean;
  retention?: Retention;
  inspect?: Inspector;
}

export interface Runtime {
  core: Core;
  health(): Promise<Health>;
  /** Stops all work. The store and the bus are the caller's to close. */
  close(): Promise<void>;
}

/** Brings back the agents that were made at run time. A host that runs nothing shows all the rest too. */
function addStoredAgents({ store, agents, configured }: Core, showAll: boolean): void {
  const [first] = configured.values();
  for (const { id, like } of store.likenesses()) {
    if (agents.has(id) || id === HOST) continue;
    const model = configured.get(like ?? id) ?? (showAll ? first : undefined);
    if (model) agents.set(id, { ...model, id });
  }
}

function assemble(options: RuntimeOptions): Core {
  const { store, clock, ids, logger, agents: list, slots, share, traceContent = false } = options;
  const connectors = new Map(options.connectors?.map((connector) => [connector.name, connector]));
  const configured = new Map(list.map((agent) => [agent.id, agent]));
  const agents = new Map([...configured].filter(([id]) => share?.includes(id) ?? true));
  const agent = (id: string): Agent => {
    const found = agents.get(id);
    if (found) return found;
    throw new PinholdError(
      'not_found',
      `agent: there is no agent "${id}". There are: ${[...(share ? configured : agents).keys()].slice(0, 20).join(', ')}.`,
    );
  };

  const loop = new Loop({ store, clock, ids, logger, config: withHost(agent) });
  const observers = new Observers(store, logger, traceContent);
  loop.onCommit((batch) => observers.committed(batch));
  return {
    store,
    data: options.data,
    clock,
    ids,
    logger,
    loop,
    observers,
    slots,
    agents,
    configured,
    share,
    agent,
    connectors,
    outputChecks: new Recent(OUTPUT_CHECKS),
    traceContent,
  };
}

export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { store, clock, ids, logger, bus, workers } = options;
  const core = assemble(options);
  const { loop, traceContent } = core;
  addStoredAgents(core, !bus);
  if (options.inspect) attachInspector(core, options.inspect);
  if (!bus) {
    void loop.park();
    return {
      core,
      health: () => inSlices(clock, healthOf(core, { heartbeatAt: undefined, bus: null })),
      async close() {
        await Promise.all(options.agents.map((agent) => agent.close()));
        await loop.close();
      },
    };
  }

  const timers = new Timers(loop, store, clock, logger);
  const dispatcher = new Dispatcher(core, bus);
  /** For an effect whose work gives the one event that it reports. */
  const reporting =
    <T extends Task>(work: (core: Core, task: T) => Promise<AnyEvent>) =>
    async (task: T) =>
      task.report(await work(core, task));
  const handlers = {
    model: modelHandler(core),
    job: dispatcher.handler,
    baseline: reporting(takeBaseline),
    vet: reporting(vetCall),
    tool: reporting(runCall),
    inspect: reporting(inspectWork),
    confirm: reporting(confirmWork),
    poll: reporting(poll),
    send: reporting(sendNextPart),
    checkpoint: reporting(checkpoint),
    discard: reporting(discard),
    scan: scanHandler(core),
    run: runHandler(core),
  };
  const outbox = new Outbox(loop, handlers, logger, options.share?.fence);
  let worker: Worker | undefined;
  let stopReleasing: (() => Promise<void>) | undefined;
  let stopRetention: Cancel | undefined;

  const isWrite = ({ actor, effect }: OutboxRow): boolean =>
    effect.kind === 'send' ||
    (effect.kind === 'tool' && store.get('receipts', { id: actor })?.effect === 'write');

  async function close(): Promise<void> {
    timers.stop();
    stopRetention?.();
    await dispatcher.close();
    await Promise.all([worker?.stop(), atMost(clock, CLOSE_GRACE_MS, outbox.drain(isWrite))]);
    await outbox.drain(() => false);
    if (stopReleasing) await atMost(clock, CLOSE_GRACE_MS, stopReleasing());
    await Promise.all(options.agents.map((agent) => agent.close()));
    await loop.close();
  }

  try {
    await options.share?.prepare?.(core);
    await recover(core, outbox);
    await dispatcher.open();
    if (workers > 0) {
      worker = await startWorker({
        bus,
        slots: workers,
        modelFor: (agent, role, helper) => jobModel(core.agent(agent), role, helper),
        cap: core.slots,
        traceContent,
        clock,
        ids,
        logger,
      });
    }
    timers.start();
    stopReleasing = releaseBaselines(core);
    void resumeErasures(core);
    if (options.retention) stopRetention = startRetention(core, options.retention);
  } catch (error) {
    await close();
    throw error;
  }

  return {
    core,
    close,
    async health() {
      const { connected, hasWorkers, waitingJobs } = await dispatcher.status();
      const { description } = bus;
      timers.followClock();
      return inSlices(
        clock,
        healthOf(core, {
          heartbeatAt: timers.heartbeatAt,
          bus: { description, connected, has_workers: hasWorkers, waiting_jobs: waitingJobs },
        }),
      );
    },
  };
}
