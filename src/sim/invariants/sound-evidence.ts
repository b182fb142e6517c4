/** A pass rests on what the host saw whole, in the state that stands when it passes. */

import assert from 'node:assert';
import type { Card } from '../../../actors/pins/cards.ts';
import { isCommand } from '../../../actors/pins/checks.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import type { Change } from '../../../host/record/tables.ts';
import { promptOf } from '../cast/prompt.ts';
import { hasFiles, READ_LOG } from '../world/files.ts';
import type { Hooks } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

/** After a call, a wait or a person's word, a check may fairly give another answer. */
function mayExplainAChange(change: Change): boolean {
  if (change.table === 'receipts') return true;
  if (change.op !== 'put') return false;
  const { role, by, status } = change.row;
  if (change.table === 'messages') return role === 'user';
  return change.table === 'history' && (by !== null || /waiting|escalated/.test(`${status}`));
}

/** Where replies are held, one is shown only after all of its turn's work has passed. */
function checkShown(
  { settings, tables }: World,
  { announcements }: Parameters<Hooks['onStep']>[0],
): void {
  if (!settings.holdReplies) return;
  for (const [, told] of announcements) {
    if (told.type !== 'message' || told.role !== 'agent') continue;
    for (const { commitment: id } of tables.find('commitment_turns', { turn: told.id })) {
      const { key, status } = tables.get('commitments', { id }) ?? {};
      assert(status === 'completed', `A reply was shown while ${key} was ${status}.`);
    }
  }
}

export function soundEvidence(world: World): Partial<Hooks> {
  if (!hasFiles(world)) return { onStep: (step) => checkShown(world, step) };
  const { files, tables, record } = world;
  /** By key: when a verifier last answered. */
  const judged = new Map<string, number>();
  /** By commitment: the latest failing run that a verdict reported. */
  const failedAt = new Map<string, number>();
  let quietSince = 0;
  /** Once work has passed with its protection waived, the test that it left is the rightful one. */
  let isWaived = false;

  function checkPass(commitment: string, key: string, card: Card, findings: Finding[]): void {
    const run = files.runs.findLast((one) => one.commitment === commitment);
    assert(run?.passed, `${key} passed, but its command did not.`);
    const state = files.at(run.order);

    // Erasing a conversation takes away the record of what its work left.
    const isForgotten = record.acts.some(({ operation }) => operation === 'eraseConversation');
    const isRightful = state.test === 'asserting' || isForgotten || isWaived;
    assert(isRightful, `${key} passed on a test that was emptied.`);

    if (findings.some(({ by }) => by.endsWith('verifier'))) {
      const later = files.at(Math.max(run.order, judged.get(key) ?? 0));
      const isSame = later.test === state.test && later.source === state.source;
      assert(isSame, `${key} passed, though the files changed between its check and its verdict.`);
    }

    const isFlaky = (failedAt.get(commitment) ?? 0) > Math.max(quietSince, state.order);
    assert(!isFlaky, `${key} passed on a check that had just failed on the same files.`);

    const readsLog = card.criteria.some(
      ({ check }) => check && 'tool' in check && check.tool === READ_LOG,
    );
    assert(!readsLog || world.isDone(key), `${key} passed on a log that was cut.`);
    world.saw('sound_pass');
  }

  return {
    onReply({ role, request }) {
      if (role.endsWith('verifier')) judged.set(promptOf(request).key, world.stamp().order);
    },

    onStep(step, changes) {
      checkShown(world, step);
      for (const [, told] of step.announcements) {
        if (told.type !== 'verdict') continue;
        const { commitment, key, outcome, current, findings } = told;
        const card = tables.get('documents', { owner: commitment, kind: 'card' })?.body as Card;
        const command = card?.criteria.find(({ check }) => isCommand(check));
        const found = findings.find(({ id }) => id === command?.id);
        isWaived ||=
          outcome !== 'fail' &&
          findings.some(({ id, by }) => id === 'protected' && by === 'person');
        // A person's attestation repeats the verdict before it.
        if (!found || findings.some(({ by }) => by === 'person')) continue;

        if (/flaky/.test(found.evidence)) world.saw('flaky_check');
        if (/changed while/.test(found.evidence)) world.saw('changed_while_judged');
        if (current && outcome !== 'fail') checkPass(commitment, key, card, findings);
        const run = files.runs.findLast((one) => one.commitment === commitment);
        if (found.status === 'fail' && run?.passed === false) failedAt.set(commitment, run.order);
      }
      if (changes.some(mayExplainAChange)) quietSince = world.stamp().order;
    },
  };
}
