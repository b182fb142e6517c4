/** What the models cost, beside what checking them caught. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Role } from '../../../../actors/core/protocols/model.ts';
import type { Spend } from '../../../../actors/core/protocols/rows.ts';
import { type Answer, api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages, useQuery } from '../../data/query.ts';
import { Choice } from '../../ui/filters.tsx';
import { hourOf, money, number, roughly, words } from '../../ui/format.ts';
import { Estimated, Panel, Time } from '../../ui/parts.tsx';
import { prose } from '../../ui/prose.ts';
import { Empty, Listing, Loaded } from '../../ui/states.tsx';
import { Bars, type Series, sum } from './bars.tsx';

type Hour = Answer<'getActivity'>['hours'][number];

const SPANS = {
  day: { label: 'Last 24 hours', hours: 24, perBar: 1 },
  week: { label: 'Last 7 days', hours: 7 * 24, perBar: 6 },
  month: { label: 'Last 30 days', hours: 30 * 24, perBar: 24 },
};

const MEASURES = {
  calls: { label: 'Model calls', format: number, of: (spend: Spend) => spend.calls },
  tokens: {
    label: 'Tokens',
    format: roughly,
    of: (spend: Spend) => spend.inputTokens + spend.outputTokens,
  },
  cost: { label: 'Cost', format: money, of: (spend: Spend) => spend.cost },
};

const COLOURS: Record<Role, string> = {
  agent: 'series-1',
  writer: 'series-2',
  verifier: 'series-3',
  second_verifier: 'series-4',
  helper: 'series-5',
  classifier: 'series-6',
  reader: 'series-7',
  summariser: 'series-8',
};

/** The hours that each bar stands for. */
type Periods = Hour[][];

function periodsOf(hours: Hour[], size: number): Periods {
  return Array.from({ length: hours.length / size }, (_, n) =>
    hours.slice(n * size, (n + 1) * size),
  );
}

function labelsOf(periods: Periods): string[] {
  return periods.map(([first]) => (first ? hourOf(first.at) : ''));
}

function totals(periods: Periods, read: (hour: Hour) => number): number[] {
  return periods.map((hours) => sum(hours.map(read)));
}

function optionsOf(table: Record<string, { label: string }>): [string, string][] {
  return Object.entries(table).map(([name, { label }]) => [name, label]);
}

function SpendChart({
  periods,
  measure,
}: {
  periods: Periods;
  measure: keyof typeof MEASURES;
}): VNode {
  const { label, format, of } = MEASURES[measure];
  const series = (Object.keys(COLOURS) as Role[])
    .map((role) => ({
      name: words(role),
      colour: COLOURS[role],
      values: totals(periods, ({ spend }) => (spend[role] ? of(spend[role]) : 0)),
    }))
    .filter(({ values }) => sum(values) > 0);

  if (series.length > 0) {
    const spends = periods.flat().flatMap(({ spend }) => Object.values(spend));
    return (
      <>
        <Bars title={label} labels={labelsOf(periods)} series={series} format={format} />
        {measure !== 'calls' && (
          <Estimated tokens={sum(spends.map((one) => one.estimatedTokens))} />
        )}
      </>
    );
  }
  return (
    <Empty title="Nothing was spent in this time">
      {measure === 'cost' && "Cost is counted only where an agent's settings have prices."}
    </Empty>
  );
}

function VerdictChart({ periods }: { periods: Periods }): VNode {
  const series: Series[] = [
    { name: 'Caught', colour: 'caught', values: totals(periods, ({ failed }) => failed) },
    { name: 'Verified', colour: 'verified', values: totals(periods, ({ passed }) => passed) },
  ];
  return series.some(({ values }) => sum(values) > 0) ? (
    <Bars title="Attempts" labels={labelsOf(periods)} series={series} format={number} />
  ) : (
    <Empty title="Nothing was verified in this time" />
  );
}

function Caught({ agent }: { agent: string | undefined }): VNode {
  const pages = usePages(api.listFailedAttempts, { agent, limit: 5 });
  const empty = (
    <Empty title="None so far">When an attempt ends and fails verification, it shows here.</Empty>
  );
  return (
    <Panel title="Latest claims caught">
      <Listing pages={pages} empty={empty}>
        {(attempts) => (
          <ul class="items">
            {attempts.map(({ commitment: id, agent, title, attempt, at, findings, objections }) => (
              <li key={`${id} ${attempt}`}>
                <div class="row spread">
                  <a href={href('commitment', { agent, id })}>{title}</a>
                  <span class="muted small">
                    {agent} · attempt {attempt} · <Time at={at} />
                  </span>
                </div>
                <p class="muted clipped">
                  {prose(
                    objections[0]?.text ??
                      (findings.find(({ status }) => status === 'fail') ?? findings[0])?.evidence ??
                      '',
                  )}
                </p>
              </li>
            ))}
          </ul>
        )}
      </Listing>
    </Panel>
  );
}

export function Activity({ agent }: { agent: string | undefined }): VNode {
  const [span, setSpan] = useState<keyof typeof SPANS>('day');
  const [measure, setMeasure] = useState<keyof typeof MEASURES>('calls');
  const { hours, perBar } = SPANS[span];
  const query = useQuery(
    async () => periodsOf((await api.getActivity({ agent, hours })).hours, perBar),
    [agent, span],
  );

  const tools = (
    <>
      <Choice label="Measure" value={measure} options={optionsOf(MEASURES)} onChange={setMeasure} />
      <Choice label="Period" value={span} options={optionsOf(SPANS)} onChange={setSpan} />
    </>
  );
  return (
    <>
      <div class="columns even">
        <Panel title="Spend by role" tools={tools}>
          <Loaded query={query}>
            {(periods) => <SpendChart periods={periods} measure={measure} />}
          </Loaded>
        </Panel>
        <Panel
          title="Early “done” claims"
          tools={<span class="muted small">{SPANS[span].label}</span>}
        >
          <Loaded query={query}>{(periods) => <VerdictChart periods={periods} />}</Loaded>
        </Panel>
      </div>
      <Caught agent={agent} />
    </>
  );
}
