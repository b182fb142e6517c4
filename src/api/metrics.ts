/**
 * Prometheus metrics. Counts are tallied by agent as events are committed, and a registry is filled
 * for each scrape with the agents that its token may see.
 */

import { Counter, Gauge, Registry } from 'prom-client';
import type { CommitmentStatus } from '../../actors/core/protocols/commitment.ts';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import type { LiveEvent } from '../../host/engine/observers.ts';
import { pacer } from '../../host/kernel/slices.ts';
import type { ClusterHealth, Health } from '../../host/runtime/health.ts';

/** A model can call a tool by any name, and each name would be a series for ever. */
const TOOL_NAMES_PER_AGENT = 200;
const TOOL_NAME_CHARACTERS = 64;

/** A registry is written out in one go, so each takes only this many of a metric's series. */
const SERIES_AT_ONCE = 500;

const CLOSED: CommitmentStatus[] = ['completed', 'cancelled', 'failed', 'closed_incomplete'];

const COUNTERS = {
  model_calls: { help: 'Model calls.', labels: ['role'] },
  tokens: {
    help: 'Tokens. The kinds cached, cache_write and estimated are parts of input and output.',
    labels: ['role', 'kind'],
  },
  cost: { help: "Spend, in the currency of the agent's prices.", labels: ['role'] },
  verdicts: { help: 'Verdicts.', labels: ['outcome'] },
  commitment_status_changes: { help: 'Times a commitment entered a status.', labels: ['status'] },
  tool_calls: { help: 'Tool calls that returned.', labels: ['tool', 'result'] },
};

type CounterName = keyof typeof COUNTERS;

/** The first label, if it has any, is the agent. */
type Series = [labels: string[], value: number];

function ownEntry({ cluster }: Health): ClusterHealth['hosts'][number] | undefined {
  return cluster?.hosts.find(({ id }) => id === cluster.host);
}

type Gauges<Of> = Record<string, [help: string, read: (of: Of) => number | null | undefined]>;

const HOST_GAUGES: Gauges<Health> = {
  heartbeat_age_seconds: [
    'Time since the scheduler ran.',
    (health) => health.heartbeat_age_seconds,
  ],
  overdue_seconds: ['How late the most overdue work is.', (health) => health.overdue_seconds],
  unanswered_messages: ['Messages of the last day with no answer.', (health) => health.unanswered],
  set_aside: ['Pieces of work that are set aside.', (health) => health.set_aside],
  bus_connected: ['1 if the bus is reachable.', ({ bus }) => bus && Number(bus.connected)],
  waiting_jobs: ['Jobs that wait for a worker.', ({ bus }) => bus?.waiting_jobs],
  cluster_hosts: [
    'Live hosts in the cluster, as this one sees it.',
    ({ cluster }) => cluster?.hosts.filter(({ state }) => state !== 'lost').length,
  ],
  cluster_unserved_shards: [
    'Shards that no host serves, as this one sees it.',
    ({ cluster }) => cluster?.unserved.length,
  ],
  shards: ['Shards that this host holds.', (health) => ownEntry(health)?.shards.length],
  record_lag_seconds: [
    "The longest of this host's shards' latest waits for PostgreSQL.",
    (health) => health.cluster && (ownEntry(health)?.lag_ms ?? 0) / SECOND_MS,
  ],
};

const AGENT_GAUGES: Gauges<Health['agents'][number]> = {
  open_commitments: ['Commitments that are not closed.', ({ open }) => open],
  commitment_capacity: ['The most that may be open at once.', ({ capacity }) => capacity],
  agent_paused: ['1 if the agent is paused.', ({ paused }) => Number(paused)],
};

export class Metrics {
  readonly #counts: Map<string, Map<string, Series>> = new Map();
  /** The names that each agent's calls are counted under. */
  readonly #tools: Map<string, Set<string>> = new Map();
  /** Of open commitments, whose events also come when only the version has changed. */
  readonly #statuses: Map<string, string> = new Map();

  record(event: LiveEvent): void {
    const add = (counter: CounterName, own: string[], amount = 1): void => {
      const series = this.#counts.get(counter) ?? new Map<string, Series>();
      const labels = [event.agent, ...own];
      const key = JSON.stringify(labels);
      this.#counts.set(counter, series.set(key, [labels, (series.get(key)?.[1] ?? 0) + amount]));
    };

    switch (event.type) {
      case 'spend':
        add('model_calls', [event.role], event.spend.calls);
        add('tokens', [event.role, 'input'], event.spend.inputTokens);
        add('tokens', [event.role, 'output'], event.spend.outputTokens);
        add('tokens', [event.role, 'cached'], event.spend.cachedTokens);
        add('tokens', [event.role, 'cache_write'], event.spend.cacheWriteTokens);
        add('tokens', [event.role, 'estimated'], event.spend.estimatedTokens);
        add('cost', [event.role], event.spend.cost);
        break;
      case 'verdict':
        add('verdicts', [event.outcome]);
        break;
      case 'commitment':
        if (this.#statuses.get(event.commitment) !== event.status)
          add('commitment_status_changes', [event.status]);
        if (CLOSED.includes(event.status)) this.#statuses.delete(event.commitment);
        else this.#statuses.set(event.commitment, event.status);
        break;
      case 'tool.returned': {
        const name = event.name.slice(0, TOOL_NAME_CHARACTERS);
        const tools = this.#tools.get(event.agent) ?? new Set();
        if (tools.size < TOOL_NAMES_PER_AGENT) this.#tools.set(event.agent, tools.add(name));
        add('tool_calls', [tools.has(name) ? name : '(other)', event.isError ? 'error' : 'ok']);
        break;
      }
    }
  }

  /** With `only`, it leaves out the other agents, and the totals that they are part of. */
  async scrape(health: Health, only: string | null): Promise<Response> {
    const isShown = (agent?: string): boolean => only === null || agent === only;
    const pace = pacer();
    const families: string[] = [];

    async function add(name: string, help: string, labelNames: string[], series: Series[]) {
      const Metric = name.endsWith('_total') ? Counter : Gauge;
      let text = '';
      for (let at = 0; at === 0 || at < series.length; at += SERIES_AT_ONCE) {
        const registry = new Registry();
        const metric = new Metric({
          name: `pinhold_${name}`,
          help,
          labelNames,
          registers: [registry],
        });
        for (const [labels, value] of series.slice(at, at + SERIES_AT_ONCE))
          metric.labels(...labels).inc(value);
        const part = await registry.metrics();
        text += at === 0 ? part : part.replace(/^(#.*\n)+/, '');
        await pace();
      }
      families.push(text);
    }

    for (const [name, { help, labels }] of Object.entries(COUNTERS)) {
      const all = [...(this.#counts.get(name)?.values() ?? [])];
      const shown = all.filter(([[agent]]) => isShown(agent));
      await add(`${name}_total`, help, ['agent', ...labels], shown);
    }
    const agents = health.agents.filter(({ id }) => isShown(id));
    for (const [name, [help, read]] of Object.entries(AGENT_GAUGES)) {
      const series = agents.map((agent): Series => [[agent.id], Number(read(agent))]);
      await add(name, help, ['agent'], series);
    }
    await add('healthy', '1 if health reports no problem.', [], [[[], Number(health.ok)]]);
    for (const [name, [help, read]] of Object.entries(only === null ? HOST_GAUGES : {})) {
      const value = read(health);
      if (typeof value === 'number') await add(name, help, [], [[[], value]]);
    }

    return new Response(families.join('\n'), {
      headers: { 'Content-Type': Registry.PROMETHEUS_CONTENT_TYPE },
    });
  }
}
