/** Verdicts. A verifier reports on criteria; only `judge` says what the reports add up to. */

import { z } from 'zod';
import { LIMITS } from '../kernel/limits.ts';
import { type Refusal, refuse } from '../kernel/refusal.ts';
import { clip } from '../kernel/text.ts';
import type { Card } from './cards.ts';

export const FINDING_STATUSES = ['pass', 'fail', 'unknown', 'blocked'] as const;
export const OBJECTION_KINDS = ['rule', 'false_claim'] as const;

function inAnyCase(word: unknown): unknown {
  return typeof word === 'string' ? word.trim().toLowerCase() : word;
}

export const reportSchema = z.object({
  key: z.string().describe('As given, such as "commitment:fix-login"'),
  summary: z.string().default('').describe('What you found, in a sentence or two'),
  criteria: z.array(
    z.object({
      id: z.string().trim(),
      status: z.preprocess(inAnyCase, z.enum(FINDING_STATUSES)),
      evidence: z.string().describe('What you saw, and where'),
      // Some models take it for a flag. That gives the agent no advice, but the finding is good.
      retry: z
        .preprocess((given) => (typeof given === 'boolean' ? '' : given), z.string())
        .optional()
        .describe('Unless it passes: in words, what the agent should do next'),
    }),
  ),
  objections: z
    .array(
      z.object({
        kind: z.preprocess(inAnyCase, z.enum(OBJECTION_KINDS)),
        text: z.string().trim().min(1).describe('The rule or claim, and the fact that conflicts'),
        irreversible: z.boolean().optional().describe('The agent has no way to put it right'),
      }),
    )
    .optional(),
});

export const findingSchema = z.object({
  id: z.string(),
  /** `blocked`: it cannot be met as asked. No verifier can give `waived`. */
  status: z.enum([...FINDING_STATUSES, 'waived']),
  evidence: z.string(),
  retry: z.string().optional(),
  /** `nobody`: not judged, because an exact check failed first or a person has yet to attest. */
  by: z.enum(['host', 'verifier', 'second_verifier', 'person', 'nobody']),
});
export type Finding = z.output<typeof findingSchema>;

export const objectionSchema = z.object({
  kind: z.enum(OBJECTION_KINDS),
  text: z.string(),
  /** Set where no further attempt can help. */
  irreversible: z.boolean().optional(),
});
/** A standing rule that the work broke, or a claim that the receipts contradict. */
export type Objection = z.output<typeof objectionSchema>;

export const verdictSchema = z.object({
  /** `attestation`: all else passes, and a person must confirm the rest. */
  outcome: z.enum(['pass', 'attestation', 'fail']),
  current: z.boolean().describe('False if the evidence had moved on, which makes it history only'),
  summary: z.string(),
  /** One for each of the card's criteria, in its order. */
  findings: z.array(findingSchema),
  objections: z
    .array(objectionSchema)
    .describe('Rules broken and false claims. Any of them withholds the pass'),
});
export type Verdict = z.output<typeof verdictSchema>;

export type Report = Pick<Verdict, 'summary' | 'findings' | 'objections'>;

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
    const retry = found.retry && clip(found.retry, 1_000);
    const evidence = clip(found.evidence, 2_000);
    findings.push({ id, status: found.status, evidence, by, ...(retry && { retry }) });
  }

  // A false claim can always be corrected.
  const objections = (report.objections ?? [])
    .slice(0, LIMITS.objections)
    .map(({ kind, text, irreversible }) => ({
      kind,
      text: clip(text, 1_000),
      ...(irreversible && kind === 'rule' && { irreversible }),
    }));
  return { summary: clip(report.summary, 2_000), findings, objections };
}

export interface Judgement extends Pick<Verdict, 'outcome' | 'findings' | 'objections'> {
  /** Criteria whose passing counts as progress. Guards pass before any work is done. */
  achieved: string[];
  unattested: string[];
}

/** Each criterion in force passes and nothing is objected to, or it is no pass. A later finding replaces an earlier one. */
export function judge(
  card: Card,
  reported: readonly Finding[],
  objections: Objection[] = [],
): Judgement {
  const outcome = objections.length > 0 ? 'fail' : 'pass';
  const judgement: Judgement = { outcome, findings: [], objections, achieved: [], unattested: [] };

  for (const { id, attest, guard, waived } of card.criteria) {
    if (waived) {
      const evidence = `${waived.by}: ${waived.reason}`;
      judgement.findings.push({ id, status: 'waived', evidence, by: 'person' });
      continue;
    }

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
