import type { VNode } from 'preact';
import type { ClusterHealth, Health as Report } from '../../../../host/runtime/health.ts';
import { api } from '../../data/api.ts';
import { connection } from '../../data/live.ts';
import { href } from '../../data/place.ts';
import { useQuery } from '../../data/query.ts';
import { useViewer } from '../../data/viewer.ts';
import { count, number } from '../../ui/format.ts';
import { Badge, Facts, Gauge, Notice, Panel } from '../../ui/parts.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { Said } from '../../ui/term.tsx';

const FULLEST_AGENTS = 6;

const HOST_STATES = {
  serving: <Badge tone="good">Serving</Badge>,
  leaving: <Badge tone="plain">Leaving</Badge>,
  lost: <Badge tone="bad">Lost</Badge>,
};

function Hosts({ cluster }: { cluster: ClusterHealth }): VNode {
  return (
    <Table
      label="Hosts"
      items={cluster.hosts}
      columns={[
        {
          name: 'Host',
          role: 'main',
          cell: ({ id, name }) => (id === cluster.host ? `${name} (this one)` : name),
        },
        { name: 'State', cell: ({ state }) => HOST_STATES[state] },
        { name: 'Shards', cell: ({ shards }) => `${shards.length} of ${cluster.shards}` },
        { name: 'Lag', cell: ({ lag_ms: lag }) => lag !== null && `${number(lag)} ms` },
      ]}
    />
  );
}

function Findings({ report }: { report: Report }): VNode {
  const { problems, warnings, bus, connectors, unanswered, overdue_seconds: late } = report;
  return (
    <>
      {[...problems, ...warnings].map((finding) => (
        <Notice key={finding.message} tone={problems.includes(finding) ? 'bad' : 'warn'}>
          <p>
            <Said text={finding.message} />
          </p>
        </Notice>
      ))}
      <Facts
        of={{
          Timers: late > 0 ? `${number(late)} s behind` : 'On time',
          Unanswered: unanswered > 0 ? count(unanswered, 'message') : 'None',
          Bus: bus?.description,
          'Jobs waiting': bus?.waiting_jobs,
          Connectors: connectors
            .map(({ name, connected }) => (connected ? name : `${name} (down)`))
            .join(', '),
        }}
      />
      {report.cluster && <Hosts cluster={report.cluster} />}
    </>
  );
}

export function Health(): VNode {
  const query = useQuery(api.getHealth, []);
  const isKnown = connection.value !== 'lost' && !query.error;
  const { agents } = useViewer();
  const report = query.data;
  const isHindered =
    report && 'warnings' in report
      ? report.warnings.length > 0
      : agents.some(({ holdup }) => holdup !== null);
  let verdict = <Badge tone="good">Healthy</Badge>;
  if (isHindered) verdict = <Badge tone="warn">Needs attention</Badge>;
  if (!report?.ok) verdict = <Badge tone="bad">Unhealthy</Badge>;
  if (!isKnown) verdict = <Badge tone="plain">Unknown</Badge>;

  return (
    <Panel title="Health" tools={query.data && verdict}>
      <Loaded query={query}>
        {(report) =>
          'problems' in report ? (
            <Findings report={report} />
          ) : (
            <>
              {agents.map(
                ({ id, holdup }) =>
                  holdup && (
                    <Notice key={id} tone="warn">
                      {holdup}
                    </Notice>
                  ),
              )}
              <p class="muted">
                Other details are about every agent, so this token does not get them.
              </p>
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}

export function Capacity({ agent }: { agent: string | undefined }): VNode {
  const agents = useViewer()
    .agents.filter(({ id }) => agent === undefined || id === agent)
    .sort((a, b) => b.open / b.capacity - a.open / a.capacity);

  return (
    <Panel title="Capacity" tools={<span class="muted small">Open commitments</span>}>
      {agents.slice(0, FULLEST_AGENTS).map(({ id, open, capacity }) => (
        <Gauge
          key={id}
          label={<a href={href('commitments', { agent: id, status: 'live' })}>{id}</a>}
          used={open}
          limit={capacity}
          format={number}
        />
      ))}
      {agents.length > FULLEST_AGENTS && <a href={href('agents')}>All {agents.length} agents</a>}
    </Panel>
  );
}
