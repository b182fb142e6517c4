/** How a task ended, for programs and for people. */

import type { Spend } from '../../../actors/core/protocols/rows.ts';

import { NO_SPEND } from '../../../actors/core/tables/accounts.ts';
import { count, headline } from '../../../actors/kernel/text.ts';
import type { Finding, Objection } from '../../../actors/pins/verdicts.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import { describeSpend, MARKS, showVerdict, standingVerdict } from '../output/parts.ts';
import type { Screen } from '../output/screen.ts';
import { heldRequests } from './acp.ts';

export interface Ending {
  status: 'verified' | 'needs_person' | 'not_verified' | 'interrupted';
  reason: string | null;
}

export interface Result extends Ending {
  verified: boolean;
  commitment: Pick<CommitmentDetail, 'id' | 'key' | 'status' | 'waitingFor' | 'version'> | null;
  /** The agent's last answer. */
  answer: string | null;
  criteria: { id: string; text: string; status: Finding['status']; evidence: string | null }[];
  objections: Objection[];
  /** Set where there was no model: what the exact checks leave open. */
  notJudged?: string;
  /** Set where an ACP agent waits to be allowed something: the kind to give to `--allow`. */
  permission?: string;
  attempts: number;
  spend: Spend;
}

export function resultOf({ status, reason }: Ending, detail: CommitmentDetail | undefined): Result {
  const { findings = [], objections = [] } = (detail && standingVerdict(detail)) ?? {};
  const criteria = (detail?.card?.criteria ?? []).map(({ id, text, waived }) => {
    if (waived)
      return { id, text, status: 'waived' as const, evidence: `${waived.by}: ${waived.reason}` };
    const finding = findings.find((candidate) => candidate.id === id);
    return { id, text, status: finding?.status ?? 'unknown', evidence: finding?.evidence ?? null };
  });
  return {
    status,
    verified: status === 'verified',
    reason,
    commitment: detail
      ? {
          id: detail.id,
          key: detail.key,
          status: detail.status,
          waitingFor: detail.waitingFor,
          version: detail.version,
        }
      : null,
    answer: detail?.answer ?? null,
    criteria,
    objections,
    notJudged: detail?.card?.notJudged,
    permission: detail && heldRequests(detail)[0]?.kind,
    attempts: detail?.allowance.used.attempts ?? 0,
    spend: detail?.spend.total ?? NO_SPEND,
  };
}

/** Each criterion with what was last found of it. */
export function showEvidence(screen: Screen, { criteria, objections }: Result): void {
  if (criteria.length > 0) screen.line(['bold', 'Criteria']);
  for (const { text, status, evidence } of criteria) {
    screen.line('  ', evidence === null ? '○' : MARKS[status], ` ${headline(text, 300)}`);
    const [first = '', ...rest] = (evidence ?? 'Not judged.').trim().split('\n');
    const label = status === 'waived' || status === 'blocked' ? `${status}: ` : '';
    const gist = rest.length > 0 ? `${headline(first, 160)} … ${rest.at(-1)}` : first;
    screen.line(['dim', `      ${label}${headline(gist, 300)}`]);
  }
  showVerdict(screen, { findings: [], objections });
}

export function showResult(screen: Screen, result: Result): void {
  const { verified, reason, commitment, attempts, spend } = result;
  if (verified)
    screen.line(['green', '✓ Verified'], `: ${commitment?.key} is done, and its pin is cleared.`);
  else screen.line(['red', '✗ Not verified'], `: ${reason}`);

  const waived = result.criteria.filter(({ status }) => status === 'waived').map(({ id }) => id);
  if (waived.length > 0) screen.line(['yellow', `  Waived and not checked: ${waived.join(', ')}`]);
  screen.line(['dim', `  ${count(attempts, 'attempt')} · ${describeSpend(spend)}`]);
  if (verified && result.notJudged) screen.line(['yellow', `  ${result.notJudged}`]);
  if (result.status === 'interrupted') screen.line('  Run the same command to resume it.');
}
