import { readDocument } from '../../kernel/documents.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Reads } from '../../kernel/tables.ts';
import { hostAction } from '../../kernel/transaction.ts';
import { cardOf, standingObjections } from '../../pins/stored.ts';
import { type Finding, judge } from '../../pins/verdicts.ts';
import { hasUnreadFor } from '../commitment/evidence.ts';
import { briefEntry } from '../prompts/attached-evidence.ts';
import { markUnseen } from '../prompts/unseen.ts';
import { OBJECTIONS_MET, undecided, verifierBrief } from '../prompts/verifier.ts';
import type { VerificationContext } from '../protocols/verification.ts';
import { launchSubagent, workOf } from '../subagents/launch.ts';

function verifierOf({ id, launches }: VerificationContext): string {
  return `${id}.${launches}`;
}

export const inspect = hostAction<'verification'>((tx, { context }) => {
  tx.request(context.id, { kind: 'inspect' });
});

export const confirm = hostAction<'verification'>((tx, { context }) => {
  tx.request(context.id, { kind: 'confirm' });
});

export const launchVerifier = hostAction<'verification', 'verifier' | 'second_verifier'>(
  (tx, { context }, role) => {
    const { id, commitment, findings, tries } = context;
    const work = tx.peek('commitment', commitment)?.context;
    if (!work) return;

    const criteria = undecided(context);
    const diff = readDocument(tx, id, 'diff');
    const { brief, unseen } = verifierBrief(tx, commitment, { role, criteria, findings, diff });
    markUnseen(tx, { id: verifierOf(context), origin: work.origin }, unseen);
    launchSubagent(tx, {
      id: verifierOf(context),
      role,
      parent: { kind: 'verification', id },
      work: workOf(work),
      brief: briefEntry(tx, role, workOf(work), brief),
      criteria,
      tries: LIMITS.subagentTries - tries,
    });
  },
);

export const stopVerifier = hostAction<'verification'>((tx, { context }) => {
  tx.send('turn', verifierOf(context), { type: 'stop' });
});

/** What can be said of the criteria that no model was asked about, because a check did not pass. */
function skipped(reads: Reads, { commitment, forModel, findings }: VerificationContext): Finding[] {
  const unjudged = forModel.filter((id) => !findings.some((found) => found.id === id));
  const verdicts = unjudged.length > 0 ? reads.find('verdicts', { commitment, current: true }) : [];

  return unjudged.map((id) => {
    const known = verdicts.flatMap(({ attempt, findings: earlier }) =>
      earlier
        .filter((found) => found.id === id && found.by !== 'nobody')
        .map(({ status, evidence }) => ` At attempt ${attempt} it was "${status}": ${evidence}`),
    );
    const evidence = `Not judged, because an exact check did not pass.${known.at(-1) ?? ''}`;
    return { id, status: 'unknown', evidence, by: 'nobody' };
  });
}

/** No pass outlasts the state that it was given in. */
function voided(findings: Finding[], moved: string): Finding[] {
  const evidence = `The workspace changed while it was being judged: ${moved}`;
  const retry =
    'If those files change by themselves, tell the requester: an operator can list them as volatile.';
  return findings.map((found) =>
    found.status === 'pass'
      ? { id: found.id, status: 'unknown', evidence, retry, by: 'host' }
      : found,
  );
}

export const reportVerdict = hostAction<'verification'>((tx, { context }) => {
  const { id, commitment, evidenceVersion, summary, moved } = context;
  const isUpheld =
    context.objections.length === 0 &&
    context.findings.some(({ id, status }) => id === OBJECTIONS_MET.id && status !== 'pass');
  const objections = isUpheld ? standingObjections(tx, commitment) : context.objections;
  const findings = moved ? voided(context.findings, moved) : context.findings;
  const asked = tx.peek('commitment', commitment)?.context.verificationsThisAttempt ?? 0;
  tx.send('commitment', commitment, {
    type: 'verdict',
    verification: id,
    evidenceVersion,
    summary: cardOf(tx, commitment).notJudged ?? summary,
    unread: hasUnreadFor(tx, commitment),
    ...(context.hasWorkspace && findings.length > 0 && { restsOnFiles: true }),
    // The attempt's last verdict counts, so that somebody learns what keeps changing.
    ...(moved && asked < LIMITS.verificationsPerAttempt && { outdated: true }),
    ...judge(cardOf(tx, commitment), [...findings, ...skipped(tx, context)], objections),
  });
});

export const reportNoVerdict = hostAction<'verification', 'unusable' | 'allowance'>(
  (tx, { context }, because) => {
    const { id: verification, commitment, problem } = context;
    tx.send('commitment', commitment, { type: 'no_verdict', verification, because, problem });
  },
);
