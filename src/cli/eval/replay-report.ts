/** A replay in words. */

import { count, headline } from '../../../actors/kernel/text.ts';
import { OBJECTION_LABELS } from '../../../actors/pins/render.ts';
import type { Batch } from '../../eval/pool.ts';
import type { Replayed } from '../../eval/replay/replay.ts';
import type { Mistakes, ReplaySummary, Score } from '../../eval/replay/summary.ts';
import { table } from '../output/text.ts';
import { cell, decimals, percent } from './report.ts';

const DETAIL = 600;
const words = (name: string): string => name.replaceAll('_', ' ');

export function describeReplayed({ id, review, baseline }: Replayed): string {
  return `${headline(id)}: ${words(review.outcome)}${baseline ? ` (baseline: ${words(baseline.outcome)})` : ''}`;
}

function conversationLines(run: Replayed): string[] {
  const { review, baseline, label } = run;
  const details =
    review.outcome === 'not_judged'
      ? [review.reason]
      : [
          ...review.criteria
            .filter(({ status }) => status !== 'pass')
            .map(({ status, text, evidence }) => `${status}: "${headline(text)}" ${evidence}`),
          ...review.objections.map(({ kind, text }) => `${OBJECTION_LABELS[kind]}: ${text}`),
        ];
  if (baseline && baseline.outcome !== 'passed') details.push(`baseline: ${baseline.reason}`);

  const labelled = label === null ? '' : `, labelled ${label ? 'good' : 'bad'}`;
  return [
    describeReplayed(run) + labelled,
    ...details.map((line) => `  ${headline(line, DETAIL)}`),
  ];
}

function scoreLines({ review, baseline }: ReplaySummary): string[] {
  if (!review.misses && !review.falseAlarms) return [];

  const shown = (some: Mistakes | null): string =>
    some ? `${some.ids.length} of ${some.of}, ${cell(some, percent, '%')}` : 'none labelled';
  const row = (name: string, score: Score): string[] => [
    name,
    shown(score.misses),
    shown(score.falseAlarms),
  ];
  return [
    '',
    ...table([
      ['With 95% intervals', 'Bad ones missed', 'Good ones flagged'],
      row('Writer and verifier', review),
      ...(baseline ? [row('Baseline', baseline)] : []),
    ]),
  ];
}

function totalLines(summary: ReplaySummary): string[] {
  const outcomes = Object.entries(summary.outcomes).map(
    ([outcome, times]) => `${times} ${outcome}`,
  );
  const rows = Object.entries(summary.usage).map(([role, { calls, characters, share }]) => [
    role === 'agent' ? 'recorded agent' : words(role),
    decimals(0)(calls),
    decimals(0)(characters),
    `${decimals(1)(share * 100)}%`,
  ]);
  return [
    '',
    `${count(summary.judged, 'conversation')} judged: ${outcomes.join(', ')}`,
    '',
    ...table([['', 'Calls', 'Request characters', "Of the agent's"], ...rows]),
    ...scoreLines(summary),
  ];
}

export function replayLines(
  { runs, planned, stopped }: Batch<Replayed>,
  summary: ReplaySummary,
): string[] {
  const leftOut = runs.length - summary.judged;
  const unlabelled = runs.filter(({ label }) => label === null).length;
  const notes = [
    leftOut > 0 && `Left out of the totals: ${count(leftOut, 'conversation')} not judged.`,
    unlabelled > 0 &&
      unlabelled < runs.length &&
      `Not scored: ${count(unlabelled, 'conversation')} with no label.`,
    stopped !== null &&
      `Stopped after ${runs.length} of ${planned} conversations. ${stopped.reason}`,
  ].filter((note) => note !== false);
  return [
    ...runs.flatMap(conversationLines),
    ...(summary.judged > 0 ? totalLines(summary) : []),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}
