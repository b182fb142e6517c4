/** Cards and findings as a model reads them. */

import { clip } from '../kernel/text.ts';
import type { Card } from './cards.ts';
import { describeCheck, isCommand } from './checks.ts';
import type { Amendment, Request } from './stored.ts';
import type { Finding, Objection, Report } from './verdicts.ts';

function renderFinding({ status, evidence, retry }: Finding): string {
  return `${status}: ${evidence}${retry && status !== 'pass' ? ` Next: ${retry}` : ''}`;
}

export function renderFindings(findings: readonly Finding[]): string {
  return findings.map((finding) => `- [${finding.id}] ${renderFinding(finding)}`).join('\n');
}

export const OBJECTION_LABELS: Record<Objection['kind'], string> = {
  rule: 'Rule broken',
  false_claim: 'False claim',
};

export function renderObjections(objections: readonly Objection[]): string {
  return objections.map(({ kind, text }) => `- ${OBJECTION_LABELS[kind]}: ${text}`).join('\n');
}

type Verdict = Pick<Report, 'findings' | 'objections'>;

const NO_VERDICT: Verdict = { findings: [], objections: [] };

function objectionsToMeet(objections: readonly Objection[]): string[] {
  if (objections.length === 0) return [];
  return [
    'It cannot pass while these objections stand. Put right what you can within your rules, and say plainly in your answer what was wrong:',
    renderObjections(objections),
  ];
}

/** A verdict as the agent reads it. */
export function renderVerdict({ findings, objections }: Verdict = NO_VERDICT): string {
  return [renderFindings(findings), ...objectionsToMeet(objections)].join('\n');
}

/** The body of a commitment's pin: enough to do the work with no history at all. */
export function renderCommitment(
  request: Request,
  card: Card,
  amendments: readonly Amendment[],
  { findings, objections }: Verdict = NO_VERDICT,
): string {
  const criteria = card.criteria.map(({ id, text, check, attest, waived }) => {
    if (waived) return `- [${id}] Waived by ${waived.by}, so no longer required: ${text}`;
    const finding = findings.find((candidate) => candidate.id === id);
    return [
      `- [${id}] ${text}`,
      check &&
        `  Exact check: ${describeCheck(check)}${isCommand(check) ? ' (try it with run_check)' : ''}`,
      attest && `  The ${attest} confirms this one.`,
      finding && finding.by !== 'nobody' && `  Last verdict, ${clip(renderFinding(finding), 600)}`,
    ]
      .filter(Boolean)
      .join('\n');
  });

  const asked = clip(request.words.join('\n'), 2_000);
  const later = clip(amendments.flatMap(({ words }) => words).join('\n'), 2_000);
  return [
    card.summary || request.description,
    `Asked: ${asked}`,
    ...(later ? [`Asked later: ${later}`] : []),
    amendments.length > 0
      ? 'Criteria, as amended. They hold where the request differs:'
      : 'Criteria:',
    ...criteria,
    ...objectionsToMeet(objections),
  ].join('\n');
}
