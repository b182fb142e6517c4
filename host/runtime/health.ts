/** Whether the host is keeping its promises, for a monitor or an operator. */

import { z } from 'zod';
import { blockOn, stopIn } from '../../actors/core/agent/block.ts';
import { isDaySpent } from '../../actors/core/tables/accounts.ts';
import { readDocument } from '../../actors/kernel/documents.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../actors/kernel/limits.ts';
import { flatMapped, rowsOf, type Sliced } from '../../actors/kernel/slices.ts';
import { count, headline } from '../../actors/kernel/text.ts';
import type { AgentReader } from '../../actors/kernel/transaction.ts';
import { type Check, isCommand } from '../../actors/pins/checks.ts';
import type { Agent } from '../control/agents.ts';
import type { Core } from '../engine/core.ts';
import { providerTrouble, someTurnsOf } from '../operations/core/holdups.ts';
import { workTitle } from '../operations/core/titles.ts';
import { named } from '../operations/define/operation.ts';
import type { SetAsideRow } from '../record/tables.ts';
import type { Standing } from './connections.ts';

const HEARTBEAT_MS = 2 * MINUTE_MS;
const LATE_MS = 5 * MINUTE_MS;
const UNANSWERED_MS = 10 * MINUTE_MS;
/** Platforms end connections as a matter of course, so a shorter outage is only a warning. */
const RECONNECT_MS = MINUTE_MS;

const findingSchema = z.object({ code: z.string(), message: z.string() });

export type HealthFinding = z.output<typeof findingSchema>;

export const agentHealthSchema = named(
  'AgentHealth',
  z.object({
    /** False if there is any problem. Warnings leave it true. */
    ok: z.boolean(),
    agents: z.array(
      z.object({ id: z.string(), paused: z.boolean(), open: z.int(), capacity: z.int() }),
    ),
  }),
);

export type AgentHealth = z.output<typeof agentHealthSchema>;

const clusterSchema = z.object({
  host: z.string().describe('The id of the host that answers'),
  shards: z.int(),
  unserved: z.array(z.int()).describe('The shards that are between hosts'),
  hosts: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      state: z.enum(['serving', 'leaving', 'lost']),
      shards: z.array(z.int()),
      lag_ms: z.int().nullable().describe("The longest of its shards' latest waits for PostgreSQL"),
      problem: z.string().nullable(),
    }),
  ),
});

export type ClusterHealth = z.output<typeof clusterSchema>;

export const healthSchema = named(
  'Health',
  agentHealthSchema.extend({
    problems: z.array(findingSchema),
    warnings: z.array(findingSchema),
    /** `null` if no scheduler is running. */
    heartbeat_age_seconds: z.int().nullable(),
    overdue_seconds: z.int(),
    unanswered: z.int(),
    oldest_unanswered_seconds: z.int().nullable(),
    set_aside: z.int(),
    bus: z
      .object({
        description: z.string(),
        connected: z.boolean(),
        has_workers: z.boolean(),
        waiting_jobs: z.int(),
      })
      .nullable(),
    connectors: z.array(z.object({ name: z.string(), connected: z.boolean() })),
    cluster: clusterSchema.optional(),
  }),
);

export type Health = z.output<typeof healthSchema>;

export interface Pulse {
  heartbeatAt: number | undefined;
  bus: Health['bus'];
}

export function unansweredFinding(messages: number): HealthFinding {
  const message = `${count(messages, 'message')} from the last day had no answer.`;
  return { code: 'unanswered', message };
}

export function noWorker(waitingJobs: number): HealthFinding {
  const message = `There is no worker, and ${count(waitingJobs, 'job')} waiting for one. Start \`pinhold worker\`.`;
  return { code: 'no_worker', message };
}

function lackedFor(agent: Agent, check: Check): string | false {
  if (isCommand(check)) return !agent.workspace && 'a workspace';
  if ('tool' in check) return !agent.tools.has(check.tool) && `the tool "${check.tool}"`;
  return !agent.checkFunctions.has(check.function) && `the check function "${check.function}"`;
}

/** By the title of its commitment, if it has one. The ids of a commitment's parts begin with its own. */
function nameOf({ loop, store }: Core, actor: string): string {
  const row = store.get('commitments', { id: actor.replace(/\..*/, '') });
  if (!row) return actor;
  return `“${headline(workTitle(loop.view(row.agent), row.id), 100)}” (${actor})`;
}

/** The ordinal up to which an agent's cards were found to lack nothing, and the tools that it had. */
const lookedAt = new WeakMap<Agent, { tools: string; through: number }>();

/** A host may hold a million cards, so each is read once while the tools stay the same. */
function missingTools(core: Core, agent: Agent): Sliced<HealthFinding[]> {
  const { store } = core;
  const tools = [...agent.tools.keys()].join();
  const known = lookedAt.get(agent);
  const seen = known?.tools === tools ? known : { tools, through: 0 };
  lookedAt.set(agent, seen);

  let isWhole = true;
  const where = { agent: agent.id, closedAt: null };
  const open = rowsOf(store, 'commitments', where, 'ordinal', { after: seen.through });
  return flatMapped(open, ({ id, ordinal }) => {
    const card = readDocument(store, id, 'card');
    const what = card?.criteria.map(({ check }) => check && lackedFor(agent, check)).find(Boolean);
    isWhole &&= card !== undefined && !what;
    if (isWhole) seen.through = ordinal;
    if (!what) return [];
    const message = `The card of ${nameOf(core, id)} needs ${what}. Restore it, or close the commitment.`;
    return [{ code: 'missing_tool', message }];
  });
}

function unreachableServers({ id, servers }: Agent): HealthFinding[] {
  return servers.flatMap(({ problem }) =>
    problem ? { code: 'mcp_unreachable', message: `Agent "${id}": ${problem}` } : [],
  );
}

/** What keeps an agent from its work, besides the host's stop and refused credentials. */
function holdups(core: Core, view: AgentReader): HealthFinding[] {
  const { agent } = view;
  const block = blockOn(view)?.kind;
  if (block === 'disabled')
    return [{ code: 'agent_disabled', message: `Agent "${agent}" is disabled.` }];
  if (block) return [];
  if (isDaySpent(view))
    return [
      { code: 'daily_cap', message: `Agent "${agent}" is at its daily cap until midnight UTC.` },
    ];

  const trouble = providerTrouble(view, someTurnsOf(core, agent), core.slots);
  return trouble ? [{ ...trouble, message: `Agent "${agent}": ${trouble.message}` }] : [];
}

/** A failed step stays on record. It is a problem until its commitment is seen to, or for a day if it had none. */
function isStillAside({ store, clock }: Core, { actor, cause, at }: SetAsideRow): boolean {
  if (cause === 'snapshot') return true;

  // A commitment's sub-agents have ids that begin with its own.
  const ids = [
    actor.split('.', 1)[0],
    ...store.find('commitment_turns', { turn: actor }).map(({ commitment }) => commitment),
  ];
  const rows = ids.flatMap((id) => store.get('commitments', { id }) ?? []);
  if (rows.length === 0) return clock.now() - at < DAY_MS;

  const isSeenTo = (commitment: string): boolean =>
    store.find('history', { commitment }).some((entry) => entry.at >= at && entry.by !== null);
  return rows.some(({ id, closedAt }) => closedAt === null && !isSeenTo(id));
}

export function* healthOf(core: Core, { heartbeatAt, bus }: Pulse): Sliced<Health> {
  const { store, loop } = core;
  const now = core.clock.now();
  const seconds = (ms: number): number => Math.max(0, Math.round(ms / SECOND_MS));
  const problems: HealthFinding[] = [];
  const warnings: HealthFinding[] = [];

  if (heartbeatAt === undefined) {
    problems.push({
      code: 'no_heartbeat',
      message: 'No host is running on this data folder, so no work is being done.',
    });
  } else if (now - heartbeatAt > HEARTBEAT_MS) {
    problems.push({
      code: 'no_heartbeat',
      message: `The scheduler last ran ${seconds(now - heartbeatAt)} s ago.`,
    });
  }
  if (loop.trouble)
    problems.push({ code: 'store_unavailable', message: `Commits are failing: ${loop.trouble}.` });

  const overdueMs = now - (store.nextTimers(1)[0]?.dueAt ?? now);
  if (overdueMs > LATE_MS)
    problems.push({ code: 'work_late', message: `Due work is ${seconds(overdueMs)} s late.` });

  // People were told why an agent that an operator has stopped does not answer.
  const isExcused = (agent: string): boolean =>
    ['stopped', 'disabled'].includes(blockOn(loop.view(agent))?.kind ?? '');
  const silences = store
    .unanswered(now - DAY_MS, now - UNANSWERED_MS)
    .filter(({ agent }) => core.agents.has(agent) && !isExcused(agent));
  const unanswered = {
    count: silences.reduce((sum, silence) => sum + silence.count, 0),
    oldestAt: silences.length > 0 ? Math.min(...silences.map(({ oldestAt }) => oldestAt)) : null,
  };
  if (unanswered.count > 0) problems.push(unansweredFinding(unanswered.count));

  const stop = stopIn(store);
  if (stop)
    warnings.push({
      code: 'stopped',
      message: `All agents were stopped by ${stop.by}: ${stop.reason}`,
    });

  const setAside = store.find('set_aside', {}).filter((row) => isStillAside(core, row));
  for (const { actor, reason } of setAside.slice(0, 10)) {
    problems.push({
      code: 'set_aside',
      message: `Work of ${nameOf(core, actor)} is set aside: ${reason}.`,
    });
  }
  let missing: HealthFinding[] = [];
  for (const agent of [...core.agents.values()]) {
    if (missing.length < 10) missing = missing.concat(yield* missingTools(core, agent));
    yield;
  }
  problems.push(...missing.slice(0, 10));
  warnings.push(...(yield* flatMapped([...core.agents.values()], unreachableServers)).slice(0, 10));

  if (bus && !bus.connected) {
    problems.push({
      code: 'bus_unreachable',
      message: `Not connected to ${bus.description}. Sub-agent jobs wait until it is back.`,
    });
  } else if (bus && !bus.has_workers) {
    (bus.waiting_jobs > 0 ? problems : warnings).push(noWorker(bus.waiting_jobs));
  }

  const agents = yield* flatMapped([...core.agents.values()], ({ id }) => {
    const view = loop.view(id);
    const stuck = store
      .find('deliveries', { agent: id, closedAt: null })
      .filter(({ state }) => state === 'uncertain' || state === 'failed');
    if (stuck.length > 0) {
      const message = `Agent "${id}" has ${count(stuck.length, 'message')} that may not have arrived. Confirm, resend or discard them.`;
      warnings.push({ code: 'undelivered', message });
    }
    for (const feature of view.composition.features)
      warnings.push(...(feature.warnings?.(view) ?? []));
    // A call that died with its host is not the provider's silence.
    const isSo = ({ code }: HealthFinding): boolean =>
      heartbeatAt !== undefined || code !== 'provider_silent';
    warnings.push(...holdups(core, view).filter(isSo));
    const problem = view.peek('agent', id)?.context.problem ?? null;
    if (problem !== null)
      warnings.push({ code: 'agent_paused', message: `Agent "${id}" is paused: ${problem}` });
    const open = store.count('commitments', { agent: id, closedAt: null });
    return [{ id, paused: problem !== null, open, capacity: view.settings.openCommitments }];
  });
  for (const { id } of store.find('agents', { hosted: false })) {
    const open = store.count('commitments', { agent: id, closedAt: null });
    const message = `Agent "${id}" has ${count(open, 'open commitment')} but is not configured. They wait until it is.`;
    if (open > 0) warnings.push({ code: 'agent_missing', message });
  }

  return {
    ok: problems.length === 0,
    problems,
    warnings,
    heartbeat_age_seconds: heartbeatAt === undefined ? null : seconds(now - heartbeatAt),
    overdue_seconds: seconds(overdueMs),
    unanswered: unanswered.count,
    oldest_unanswered_seconds:
      unanswered.oldestAt === null ? null : seconds(now - unanswered.oldestAt),
    set_aside: setAside.length,
    bus,
    connectors: [],
    agents,
  };
}

export function withConnectors(health: Health, standings: Standing[], now: number): Health {
  const [problems, warnings] = [[...health.problems], [...health.warnings]];
  for (const { name, outage, admitsNobody } of standings) {
    if (outage) {
      (now - outage.since > RECONNECT_MS ? problems : warnings).push({
        code: 'connector_down',
        message: `Connector "${name}" is not connected, and keeps trying: ${outage.problem}`,
      });
    }
    if (admitsNobody) {
      warnings.push({
        code: 'connector_closed',
        message: `Nobody may talk through connector "${name}". Add people to its allow list.`,
      });
    }
  }

  const connectors = standings.map(({ name, outage }) => ({
    name,
    connected: outage === null,
  }));
  return { ...health, ok: problems.length === 0, problems, warnings, connectors };
}
