/** An evaluation in words. */

import { count, headline } from '../../../actors/kernel/text.ts';
import type { Evaluation } from '../../eval/evaluate.ts';
import type { Run } from '../../eval/run.ts';
import type { Estimate } from '../../eval/statistics.ts';
import type { Comparison, Summary } from '../../eval/summary.ts';
import { table } from '../output/text.ts';

type Format = (value: number) => string;

export function decimals(digits: number): Format {
  const { format } = new Intl.NumberFormat('en-US', {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: 'negative',
  });
  return format;
}

export const percent: Format = (share) => decimals(0)(share * 100);

export function cell({ value, interval }: Estimate, format: Format, unit: string): string {
  const range = interval ? ` (${interval.map(format).join(' to ')})` : '';
  return `${format(value)}${unit}${range}`;
}

function row(name: string, comparison: Comparison, format: Format): string[] {
  const { off, on, difference, withinNoise } = comparison;
  const [unit, step] = format === percent ? ['%', ' points'] : ['', ''];
  const change = `${difference.value > 0 ? '+' : ''}${cell(difference, format, step)}`;
  const remark = withinNoise ? 'within noise' : '';
  return [name, cell(off, format, unit), cell(on, format, unit), change, remark];
}

function conclusion(name: string, { difference: { value }, withinNoise }: Comparison): string {
  if (withinNoise) return `The difference in ${name} is within noise.`;
  const verb = value > 0 ? 'raised' : 'lowered';
  return `Commitments ${verb} ${name} by ${percent(Math.abs(value))} points, which is beyond noise.`;
}

function comparisonLines(summary: Summary): string[] {
  const { tasks, pairs, success, falsePasses, cost } = summary;
  return [
    `${count(pairs, 'pair')} of runs on ${count(tasks, 'task')}, with 95% intervals`,
    '',
    ...table([
      ['', 'Commitments off', 'Commitments on', 'Difference', ''],
      row('Success', success, percent),
      row('False passes', falsePasses, percent),
      row('False failures', summary.falseFailures, percent),
      row('Calls a run', summary.calls, decimals(1)),
      row('Tokens a run', summary.tokens, decimals(0)),
      ...(cost ? [row('Cost a run', cost, decimals(4))] : []),
      row('Seconds a run', summary.seconds, decimals(1)),
    ]),
    '',
    conclusion('success', success),
    conclusion('false passes', falsePasses),
    ...(success.withinNoise || falsePasses.withinNoise
      ? ['Within noise means that these runs cannot tell the arms apart. More tasks may.']
      : []),
  ];
}

export function reportLines(evaluation: Evaluation, summary: Summary | null): string[] {
  const { runs, planned, stopped } = evaluation;
  const ended = (how: Run['ending']): number => runs.filter(({ ending }) => ending === how).length;
  const [spoiled, late] = [ended('provider_error'), ended('timed_out')];
  const unpaired = runs.length - spoiled - 2 * (summary?.pairs ?? 0);

  const notes = [
    runs.some(({ spend }) => spend.estimatedTokens > 0) &&
      'Tokens and cost are estimated, as the model did not report all its usage.',
    late > 0 && `${count(late, 'run')} reached the time limit, and made no claim.`,
    spoiled > 0 && `Left out: ${count(spoiled, 'run')} in which the provider failed.`,
    unpaired > 0 && `Left out: ${count(unpaired, 'run')} with no scored partner in the other arm.`,
    stopped !== null && `Stopped after ${runs.length} of ${planned} runs. ${stopped.reason}`,
  ].filter((note) => note !== false);
  return [
    ...(summary ? comparisonLines(summary) : ['No task was scored in both arms.']),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}

export function describeRun(run: Run): string {
  if (run.ending === 'provider_error') return `not scored: ${headline(run.failure.message)}`;

  const { claimed, passed, checks, ending } = run;
  const how = run.ending === 'answered' ? 'said it was not done' : ending.replaceAll('_', ' ');
  if (passed) return claimed ? 'success' : `success, but a false failure (${how})`;

  const missed = checks.filter((check) => !check.passed).map(({ name }) => name);
  return `${claimed ? 'false pass' : `failure (${how})`}, missed: ${headline(missed.join('; '), 120)}`;
}
