/** Verdicts. A verifier reports on criteria; only `judge` says what the reports add up to. */

import { z } from 'zod';
import { type Refusal, refuse } from '../kernel/refusal.ts';
import { clip } from '../kernel/text.ts';
import type { Card } from './cards.ts';

export const reportSchema = z.object({
  key: z.string(),
  summary: z.string().default('').describe('What you found, in a sentence or two'),
  criteria: z.array(
    z.object({
      id: z.string().trim(),
      status: z.preprocess(
        (status) => (typeof status === 'string' ? status.trim().toLowerCase() : status),
        z.enum(['pass', 'fail', 'unknown']),
      ),
      evidence: z.string().describe('What you saw, and where'),
      retry: z
        .union([z.string(), z.boolean()])
        .nullish()
        .describe('Unless it passes: what the agent should do next'),
    }),
  ),
});

export interface Finding {
  id: string;
  status: 'pass' | 'fail' | 'unknown';
  evidence: string;
  retry?: string;
  /** `nobody`: not judged, because an exact check failed first or a person has yet to attest. */
  by: 'host' | 'verifier' | 'second_verifier' | 'person' | 'nobody';
}

export interface Report {
  summary: string;
  findings: Finding[];
}

/** Keeps one finding for each criterion that was asked about, or says why the report is unusable. */
export function acceptReport(
  report: z.output<typeof reportSchema>,
  asked: readonly string[],
  by: 'verifier' | 'second_verifier',
): Report | Refusal {
  const findings: Finding[] = [];
  for (const id of asked) {
    const [found, repeat] = report.criteria.filter((criterion) => criterion.id === id);
    if (!found || repeat) {
      const problem = `Criterion "${id}" is ${found ? 'there twice' : 'missing'}.`;
      return refuse('bad_verdict', `${problem} Report once on each of: ${asked.join(', ')}.`);
    }
    const retry = typeof found.retry === 'string' && found.retry !== '' && clip(found.retry, 1_000);
    const evidence = clip(found.evidence, 2_000);
    findings.push({ id, status: found.status, evidence, by, ...(retry && { retry }) });
  }
  return { summary: clip(report.summary, 2_000), findings };
}

export interface Judgement {
  /** `attestation`: all else passes, and a person must confirm the rest. */
  outcome: 'pass' | 'attestation' | 'fail';
  /** One for each of the card's criteria, in its order. */
  findings: Finding[];
  /** Criteria whose passing counts as progress. Guards pass before any work is done. */
  achieved: string[];
  unattested: string[];
}

/** Each of the card's criteria passes, or it is no pass. A later finding replaces an earlier one. */
export function judge(card: Card, reported: readonly Finding[]): Judgement {
  const judgement: Judgement = { outcome: 'pass', findings: [], achieved: [], unattested: [] };

  for (const { id, attest, guard } of card.criteria) {
    const finding = reported.findLast((candidate) => candidate.id === id) ?? {
      id,
      status: 'unknown',
      evidence: attest ? `The ${attest} has not confirmed it.` : 'Not judged.',
      by: 'nobody',
    };
    judgement.findings.push(finding);

    if (finding.status === 'pass') {
      if (!guard) judgement.achieved.push(id);
    } else if (attest && finding.by === 'nobody') {
      judgement.unattested.push(id);
    } else {
      judgement.outcome = 'fail';
    }
  }

  if (judgement.outcome === 'pass' && judgement.unattested.length > 0) {
    judgement.outcome = 'attestation';
  }
  return judgement;
}
