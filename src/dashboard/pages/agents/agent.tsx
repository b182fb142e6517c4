import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { useQuery } from '../../data/query.ts';
import { Actions } from '../../ui/actions.tsx';
import { json, number } from '../../ui/format.ts';
import { Badge, Facts, Gauge, Notice, Page, Panel, Status } from '../../ui/parts.tsx';
import { Loaded } from '../../ui/states.tsx';
import { type Agent, clearPending, switchAgent, switchCommitments, unpause } from './actions.ts';
import { RunnerPanel } from './runner.tsx';
import { edit, editAny, GROUPS, textOf } from './settings.ts';

function Group({ agent, title }: { agent: Agent; title: string }): VNode {
  const group = GROUPS[title] ?? [];
  const facts = group.map((setting) => {
    const text = textOf(agent, setting);
    if (setting.type === 'tick') return [setting.label, text ? 'Yes' : 'No'];
    if (setting.type === 'number') return [setting.label, text ? number(Number(text)) : 'No limit'];
    return [
      setting.label,
      setting.options?.find(([value]) => value === text)?.[1] ?? (text || 'None'),
    ];
  });
  return (
    <Panel title={title} tools={<Actions of={[edit(agent, title, group)]} />}>
      <Facts of={Object.fromEntries(facts)} />
    </Panel>
  );
}

function Detail({ agent }: { agent: Agent }): VNode {
  const { id, state, like, open, capacity, tools, settings, overrides, holdup, runner } = agent;
  const isOn = settings.commitments;
  return (
    <Page
      title={id}
      parent={['Agents', href('agents')]}
      summary={
        <>
          <Status of={state} />
          {like && `Has the models and tools of ${like}`}
        </>
      }
      tools={
        <>
          <a class="button" href={href('chat', { agent: id })}>
            Chat
          </a>
          <a class="button" href={href('audit', { agent: id, action: 'agent' })}>
            Decisions
          </a>
          <a class="button" href={href('actor', { agent: id, id })}>
            Statechart
          </a>
          <Actions of={[state === 'paused' && unpause(agent), switchAgent(agent)]} />
        </>
      }
    >
      {holdup && <Notice tone="warn">{holdup}</Notice>}
      <div class="columns">
        <div class="stack">
          {runner && <RunnerPanel runner={runner} />}
          {Object.keys(GROUPS).map((title) => (
            <Group key={title} agent={agent} title={title} />
          ))}
        </div>
        <div class="stack">
          <Panel
            title="Commitments"
            tools={<Badge tone={isOn ? 'good' : 'warn'}>{isOn ? 'On' : 'Off'}</Badge>}
          >
            <Gauge
              label={
                <a href={href('commitments', { agent: id, status: 'live' })}>
                  {isOn ? 'Open' : 'Paused'}
                </a>
              }
              used={open}
              limit={capacity}
              format={number}
            />
            <div class="row">
              <Actions of={[switchCommitments(agent), clearPending(agent)]} />
            </div>
          </Panel>
          <Panel title="Tools">
            <div class="row">
              {tools.map((tool) => (
                <code key={tool} class="badge plain">
                  {tool}
                </code>
              ))}
              {tools.length === 0 && <span class="muted">None besides the host's own.</span>}
            </div>
          </Panel>
          <Panel title="All settings">
            {Object.entries({ 'In force': settings, 'Changed at run time': overrides }).map(
              ([name, value]) => (
                <details key={name}>
                  <summary>{name}</summary>
                  <pre>{json(value)}</pre>
                </details>
              ),
            )}
            <div class="row">
              <Actions of={[editAny(agent)]} />
            </div>
          </Panel>
        </div>
      </div>
    </Page>
  );
}

export function AgentPage({ id }: { id: string }): VNode {
  const query = useQuery(() => api.getAgent({ agent: id }), [id]);
  return <Loaded query={query}>{(agent) => <Detail agent={agent} />}</Loaded>;
}
