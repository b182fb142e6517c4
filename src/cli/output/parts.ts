/** The pieces that live progress and an operator's views have in common. */

import type { Spend } from '../../../actors/core/protocols/rows.ts';
import { count, headline } from '../../../actors/kernel/text.ts';
import type { Card } from '../../../actors/pins/cards.ts';
import { OBJECTION_LABELS } from '../../../actors/pins/render.ts';
import type { Finding, Objection } from '../../../actors/pins/verdicts.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import { showTail } from './excerpts.ts';
import type { Screen, Span } from './screen.ts';

export const MARKS: Record<Finding['status'], Span> = {
  pass: ['green', '✓'],
  fail: ['red', '✗'],
  unknown: ['yellow', '?'],
  waived: ['yellow', '–'],
  blocked: ['yellow', '⊘'],
};

/** The last that was made on the card as it now is. */
export function standingVerdict({
  verdicts,
  cardVersion,
}: CommitmentDetail): CommitmentDetail['verdicts'][number] | undefined {
  return verdicts.findLast((verdict) => verdict.current && verdict.cardVersion === cardVersion);
}

export function indented(text: string, spaces: number): string {
  return text.trim().replace(/^(?=.)/gm, ' '.repeat(spaces));
}

export function describeSpend(spend: Spend): string {
  const { calls, inputTokens, outputTokens, estimatedTokens, cost } = spend;
  const caveat = estimatedTokens > 0 ? ' (estimated)' : '';
  const tokens = inputTokens + outputTokens;
  return [
    count(calls, 'model call'),
    tokens > 0 && `${tokens.toLocaleString('en-US')} tokens${caveat}`,
    cost > 0 && `cost ${cost.toFixed(cost < 1 ? 4 : 2)}${caveat}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function showCriteria(screen: Screen, { criteria }: Card): void {
  for (const { id, text, check, attest, guard, waived } of criteria) {
    let judge = attest ? `the ${attest} confirms` : 'verifier';
    if (check || guard === 'protected') judge = 'exact check';
    if (waived) judge = `waived by ${waived.by}: ${headline(waived.reason)}`;
    screen.line(waived ? '  – ' : '  ○ ', ['bold', id], `: ${headline(text, 400)} `, [
      'dim',
      `(${judge})`,
    ]);
  }
}

/** The host's evidence is one line of its own, and then what the check printed. */
function splitEvidence(evidence: string): [said: string, output: string] {
  const [said = '', ...output] = evidence.split('\n');
  return [said, output.join('\n')];
}

export function showVerdict(
  screen: Screen,
  { findings, objections = [] }: { findings: Finding[]; objections?: Objection[] },
): void {
  for (const { id, status, evidence, retry, by } of findings) {
    const [said, output] = by === 'host' ? splitEvidence(evidence) : [evidence, ''];
    if (by === 'nobody') {
      screen.line(['dim', `  – ${id}: ${evidence}`]);
    } else if (status === 'waived') {
      screen.line('  ', MARKS.waived, ' ', ['bold', id], `: waived by ${headline(evidence, 300)}`);
    } else if (status === 'pass') {
      screen.line('  ', MARKS.pass, ' ', ['bold', id], ': ', ['dim', headline(said, 300)]);
      showTail(screen, output, 3);
    } else {
      screen.line('  ', MARKS[status], ' ', ['bold', id], `: ${headline(said, 800)}`);
      showTail(screen, output, 12);
      if (retry) screen.line(['dim', `      Next: ${headline(retry, 300)}`]);
    }
  }
  for (const { kind, text } of objections)
    screen.line(
      '  ',
      MARKS.fail,
      ' ',
      ['bold', OBJECTION_LABELS[kind]],
      `: ${indented(text, 6).trimStart()}`,
    );
}
