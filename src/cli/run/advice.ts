/** How to go on from a run that has ended on something that needs a person. */

import { MEASURES } from '../../../actors/core/protocols/rows.ts';
import { type Wait, waitFor } from '../../../actors/core/protocols/waits.ts';
import type { Criterion } from '../../../actors/pins/cards.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { RawFlags } from '../../config/flags.ts';
import { quoted } from '../output/text.ts';
import { heldRequests } from './acp.ts';
import { OPERATOR } from './task.ts';

/** What a run asks about when it has a terminal. */
const ASKED_AT_A_TERMINAL = ['answer', 'approval', 'recorded_result', 'attestation'];
const AGAIN = 'Run the same command to try again.';

/** Ways out, as the words after `pinhold commitments`. */
type Fixes = (commitment: CommitmentDetail, approvers: string[]) => string[];

function callsThatAre(status: string, { receipts }: CommitmentDetail): string[] {
  return receipts.filter((receipt) => receipt.status === status).map(({ id }) => id);
}

/** Doubles whatever is spent. */
const raise: Fixes = ({ id, allowance: { limit, used } }) => {
  const spent = MEASURES.filter((measure) => used[measure] >= (limit[measure] ?? Infinity));
  const totals = spent.map(
    (measure) => `--${measure} ${Number((2 * used[measure]).toPrecision(12))}`,
  );
  return spent.length > 0 ? [`raise ${id} ${totals.join(' ')}`] : [];
};

const FIXES: Record<Wait['endedBy'], Fixes> = {
  answer: ({ id }) => [`answer ${id} "YOUR ANSWER"`],
  outside: () => [],
  approval: (commitment, approvers) => {
    const by = approvers.includes(OPERATOR) ? '' : ` --by ${quoted(approvers[0] ?? '')}`;
    return callsThatAre('held', commitment).flatMap((id) => [
      `approve ${id}${by}`,
      `deny ${id}${by}`,
    ]);
  },
  recorded_result: (commitment) =>
    callsThatAre('uncertain', commitment).flatMap((id) => [
      `record-result ${id} --happened`,
      `record-result ${id} --not-happened`,
    ]),
  raise,
  new_deadline: ({ id }) => [`raise ${id} --deadline 1h`],
  attestation: (commitment) =>
    toConfirm(commitment).some(({ attest }) => attest === 'operator')
      ? [`attest ${commitment.id}`, `attest ${commitment.id} --reject`]
      : [],
};

export function toConfirm({ card, verdicts }: CommitmentDetail): Criterion[] {
  const findings = verdicts.findLast(({ current }) => current)?.findings ?? [];
  const isOpen = (id: string): boolean =>
    findings.some((one) => one.id === id && one.by === 'nobody');
  return card?.criteria.filter(({ id, attest, waived }) => attest && !waived && isOpen(id)) ?? [];
}

function fixesFor(commitment: CommitmentDetail, approvers: string[]): string[] {
  const { status, waitingFor, agent } = commitment;
  if (status === 'paused')
    return [`agent set ${quoted(agent)} commitments=on --pending-work resume`];
  if (status === 'escalated') return raise(commitment, approvers);
  return FIXES[waitFor(waitingFor)?.endedBy ?? 'outside'](commitment, approvers);
}

/** Its commands can be pasted as they are, in the same folder. */
export function adviceOn(
  commitment: CommitmentDetail,
  approvers: string[],
  flags: RawFlags,
): string[] {
  const { data, config, price } = flags;
  const place = Object.entries({ data, config, price })
    .map(([name, value]) => (value === undefined ? '' : ` --${name} ${quoted(String(value))}`))
    .join('');
  const fixes = fixesFor(commitment, approvers).map(
    (words) => `  pinhold commitments ${words}${place}`,
  );

  const { id, waitingFor, allowance } = commitment;
  if (fixes.length === 0) {
    const how = waitingFor === 'attestation' ? 'Run it again at a terminal to confirm it.' : AGAIN;
    return [`${how} For its record:`, `  pinhold commitments show ${id}${place}`];
  }

  let direct = '';
  if (ASKED_AT_A_TERMINAL.includes(waitFor(waitingFor)?.endedBy ?? ''))
    direct = ' at a terminal, or';
  const kind = heldRequests(commitment)[0]?.kind;
  if (kind) direct = ` at a terminal, or with --allow ${kind}, or`;
  if (waitingFor === 'deadline') direct = ' with a new --timeout, or';
  if (allowance.used.cost >= (allowance.limit.cost ?? Infinity))
    direct = ' with a higher --max-cost, or';
  return [`Run it again${direct} after${fixes.length > 1 ? ' one of' : ''}:`, ...fixes];
}
