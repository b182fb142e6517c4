/** The pieces that every page is made of. */

import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import { dateTime, fromNow, inSentence, roughly, words } from './format.ts';
import { labelOf } from './labels.ts';
import { prose } from './prose.ts';
import { Explain } from './term.tsx';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'plain';

const TONES: Record<Exclude<Tone, 'plain'>, string[]> = {
  good: ['completed', 'pass', 'succeeded', 'serving', 'kept', 'satisfied', 'enabled'],
  busy: ['drafting', 'open', 'in_progress', 'verifying', 'started', 'running', 'acknowledged'],
  warn: [
    'waiting',
    'paused',
    'stopped',
    'held',
    'uncertain',
    'unknown',
    'blocked',
    'due_soon',
    'missed',
    'deferred',
    'unmapped',
  ],
  bad: ['escalated', 'failed', 'fail', 'refused', 'failure', 'timeout', 'overdue'],
};

export function toneOf(code: string): Tone {
  const tones = Object.keys(TONES) as (keyof typeof TONES)[];
  return tones.find((tone) => TONES[tone].includes(code)) ?? 'plain';
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Status({ of }: { of: string }): VNode {
  return (
    <span>
      <Badge tone={toneOf(of)}>{words(of)}</Badge>
      <Explain text={words(of)} />
    </span>
  );
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {fromNow(at)}
    </time>
  );
}

interface PageProps {
  title: string;
  /** The list that this page is one of. */
  parent?: [label: string, href: string];
  /** Under the title. */
  summary?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, parent, summary, tools, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Pinhold`;
  }, [title]);

  return (
    <>
      <header class="page-head">
        <div>
          {parent && <a href={parent[1]}>← {parent[0]}</a>}
          <div class="titled">
            <h1>{title}</h1>
            {!parent && <Explain text={title} />}
          </div>
          {summary && <div class="row muted">{summary}</div>}
        </div>
        {tools && <div class="row">{tools}</div>}
      </header>
      {children}
    </>
  );
}

interface PanelProps {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, tools, children }: PanelProps): VNode {
  const id = useId();
  return (
    <section class="panel" aria-labelledby={id}>
      <header>
        <div class="titled">
          <h2 id={id}>{title}</h2>
          <Explain text={title} />
        </div>
        {tools && <div class="row">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

/** Leaves out those with no value. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>
              {name}
              <Explain text={name} />
            </dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

interface GaugeProps {
  label: ComponentChildren;
  used: number;
  limit: number | undefined;
  format(value: number): string;
}

export function Gauge({ label, used, limit, format }: GaugeProps): VNode {
  const share = limit ? Math.min(1, used / limit) : 0;
  const tone = share >= 1 ? 'bad' : share >= 0.8 ? 'warn' : 'busy';
  return (
    <div class="gauge">
      <span>{label}</span>
      <span class="muted">{limit ? `${format(used)} of ${format(limit)}` : format(used)}</span>
      {limit !== undefined && (
        <div class={`track ${tone}`}>
          <div style={{ width: `${share * 100}%` }} />
        </div>
      )}
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      {children}
    </div>
  );
}

export interface Entry {
  version: number;
  at: string;
  status: string;
  by: string | null;
  reason: string | null;
  event: string;
  call?: { tool?: string; happened?: boolean };
}

/** The host's own entries give a code where there is no more to say. */
function codeIn({ by, reason }: Entry): string | undefined {
  return (by ?? 'host') === 'host' && reason && labelOf(reason) ? reason : undefined;
}

function causeOf(entry: Entry): string {
  const { status, event, by, reason } = entry;
  const code = codeIn(entry);
  if (code && status === 'waiting') return `For ${inSentence(code)}`;
  const isHosts = by === null || /^(the )?host$/.test(by);
  const why = code ? inSentence(code) : reason && (isHosts ? prose(reason) : reason);
  const what = by && `${words(event)} by ${isHosts ? 'the host' : by}`;
  return [what, why].filter(Boolean).join(': ');
}

function headingOf(status: string, call: Entry['call']): string {
  if (!call) return words(status);
  const { tool = 'A tool call', happened } = call;
  if (happened === undefined) return tool;
  return `${tool} ${happened ? 'took effect' : 'did not take effect'}`;
}

/** Newest first. */
export function History({ entries }: { entries: Entry[] }): VNode {
  return (
    <Panel title="History">
      <ol class="history">
        {entries
          .toReversed()
          .map((entry) => ({ ...entry, cause: causeOf(entry) }))
          .map(({ version, at, status, event, cause, call }, index) => (
            <li key={`${version} ${call && index}`} class={call ? 'plain' : toneOf(status)}>
              <div class="row spread">
                <strong>
                  {headingOf(status, call)}
                  <Explain text={`${words(status)} ${words(event)}`} />
                </strong>
                <span class="muted">
                  <Time at={at} />
                </span>
              </div>
              {cause && <p class="muted text">{cause}</p>}
            </li>
          ))}
      </ol>
    </Panel>
  );
}

export function Estimated({ tokens }: { tokens: number }): VNode | null {
  if (tokens === 0) return null;
  return (
    <p class="muted">
      {roughly(tokens)} tokens, and their cost, are estimated: the model did not report them.
    </p>
  );
}
