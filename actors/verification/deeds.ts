import { assertEvent } from 'xstate';
import { hasUnreadFor } from '../commitment/evidence.ts';
import { cardOf } from '../commitment/stored.ts';
import { LIMITS } from '../limits.ts';
import { verifierBrief } from '../prompts/verifier.ts';
import { readDocument, writeDocument } from '../records.ts';
import { launchReviewer } from '../turn/launch.ts';
import { judge } from '../verdicts.ts';
import { deed } from '../world.ts';
import type { VerificationContext } from './protocol.ts';

function verifierOf({ id, launches }: VerificationContext): string {
  return `${id}.${launches}`;
}

/** The criteria that need a model and that nobody has passed or failed. */
export function undecided({ forModel, findings }: VerificationContext): string[] {
  return forModel.filter(
    (id) => !findings.some((found) => found.id === id && found.status !== 'unknown'),
  );
}

const inspect = deed<'verification'>((world, { context }) => {
  world.request(context.id, { kind: 'inspect' });
});

const keepDiff = deed<'verification'>((world, { context, event }) => {
  assertEvent(event, 'inspected');
  if (event.diff !== '') writeDocument(world, context, 'diff', event.diff);
});

const launchVerifier = deed<'verification', 'verifier' | 'second_verifier'>(
  (world, { context }, role) => {
    const { id, commitment, findings, tries } = context;
    const criteria = undecided(context);
    const diff = readDocument(world, id, 'diff');
    launchReviewer(world, {
      id: verifierOf(context),
      role,
      parent: { kind: 'verification', id },
      commitment,
      brief: verifierBrief(world, commitment, { criteria, findings, diff }),
      criteria,
      tries: LIMITS.subagentTries - tries,
    });
  },
);

const stopVerifier = deed<'verification'>((world, { context }) => {
  world.send('turn', verifierOf(context), { type: 'stop' });
});

const reportVerdict = deed<'verification'>((world, { context }) => {
  const { id, commitment, stamp, summary, findings } = context;
  world.send('commitment', commitment, {
    type: 'verdict',
    verification: id,
    stamp,
    summary,
    unread: hasUnreadFor(world, commitment),
    ...judge(cardOf(world, commitment), findings),
  });
});

const reportNoVerdict = deed<'verification', 'unusable' | 'allowance'>(
  (world, { context }, because) => {
    const { id: verification, commitment, problem } = context;
    world.send('commitment', commitment, { type: 'no_verdict', verification, because, problem });
  },
);

export const deeds = {
  inspect,
  keepDiff,
  launchVerifier,
  stopVerifier,
  reportVerdict,
  reportNoVerdict,
};
