import { assertEvent } from 'xstate';
import { readDocument, writeDocument } from '../../kernel/documents.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { hostAction } from '../../kernel/transaction.ts';
import { cardOf } from '../../pins/stored.ts';
import { judge } from '../../pins/verdicts.ts';
import { hasUnreadFor } from '../commitment/evidence.ts';
import { verifierBrief } from '../prompts/verifier.ts';
import type { VerificationContext } from '../protocols/verification.ts';
import { launchReviewer } from '../subagents/launch.ts';

function verifierOf({ id, launches }: VerificationContext): string {
  return `${id}.${launches}`;
}

/** The criteria that need a model and that nobody has passed or failed. */
export function undecided({ forModel, findings }: VerificationContext): string[] {
  return forModel.filter(
    (id) => !findings.some((found) => found.id === id && found.status !== 'unknown'),
  );
}

const inspect = hostAction<'verification'>((tx, { context }) => {
  tx.request(context.id, { kind: 'inspect' });
});

const keepDiff = hostAction<'verification'>((tx, { context, event }) => {
  assertEvent(event, 'inspected');
  if (event.diff !== '') writeDocument(tx, context, 'diff', event.diff);
});

const launchVerifier = hostAction<'verification', 'verifier' | 'second_verifier'>(
  (tx, { context }, role) => {
    const { id, commitment, findings, tries } = context;
    const criteria = undecided(context);
    const diff = readDocument(tx, id, 'diff');
    launchReviewer(tx, {
      id: verifierOf(context),
      role,
      parent: { kind: 'verification', id },
      commitment,
      brief: verifierBrief(tx, commitment, { criteria, findings, diff }),
      criteria,
      tries: LIMITS.subagentTries - tries,
    });
  },
);

const stopVerifier = hostAction<'verification'>((tx, { context }) => {
  tx.send('turn', verifierOf(context), { type: 'stop' });
});

const reportVerdict = hostAction<'verification'>((tx, { context }) => {
  const { id, commitment, evidenceVersion, summary, findings } = context;
  tx.send('commitment', commitment, {
    type: 'verdict',
    verification: id,
    evidenceVersion,
    summary,
    unread: hasUnreadFor(tx, commitment),
    ...judge(cardOf(tx, commitment), findings),
  });
});

const reportNoVerdict = hostAction<'verification', 'unusable' | 'allowance'>(
  (tx, { context }, because) => {
    const { id: verification, commitment, problem } = context;
    tx.send('commitment', commitment, { type: 'no_verdict', verification, because, problem });
  },
);

export const actions = {
  inspect,
  keepDiff,
  launchVerifier,
  stopVerifier,
  reportVerdict,
  reportNoVerdict,
};
