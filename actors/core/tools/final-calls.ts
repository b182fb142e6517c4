/** The calls that end a turn. A refusal sends the model back with the reason. */

import { z } from 'zod';
import { readDocument } from '../../kernel/documents.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { textSchema } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { asksForAnything, fixedCriteria, redrafted } from '../../pins/amendments.ts';
import { assembleCard, type Card, type DraftCard, writtenCardSchema } from '../../pins/cards.ts';
import { commitmentKey } from '../../pins/keys.ts';
import { requestOf } from '../../pins/stored.ts';
import { acceptReport, reportSchema } from '../../pins/verdicts.ts';
import { checkProblem } from '../protocols/check-problem.ts';
import { FINAL, hostTool } from '../protocols/host-tool.ts';
import { liveHelpers } from '../tables/subagents.ts';
import { append } from '../tables/transcript.ts';
import { reportOnceSeen } from './evidence.ts';

function cardFrom(reader: AgentReader, id: string, draft: DraftCard): Card {
  const present = readDocument(reader, id, 'card');
  if (!present) return assembleCard(draft, requestOf(reader, id));
  const { cameWithCard } = must(reader.peek('commitment', id), 'The commitment').context;
  return redrafted(present, draft, fixedCriteria(reader, id, cameWithCard));
}

export const cardTool = hostTool({
  name: 'commitment_card',
  description: 'Submit the criteria for this commitment.',
  input: writtenCardSchema,
  run(tx, turn, { key, summary, criteria }) {
    const owed = must(turn.owed, 'What the writer owes');
    if (commitmentKey(key) !== owed.key) return refuse('bad_card', `key: must be "${owed.key}".`);

    if (!asksForAnything(cardFrom(tx, turn.parent.id, { summary, criteria }))) {
      return refuse('bad_card', 'criteria: needs at least one criterion.');
    }
    for (const { id, check } of criteria) {
      const problem = check && checkProblem(tx, check);
      if (problem) return refuse('bad_card', `In the check of "${id}", ${problem}`);
    }
    return { [FINAL]: { card: { summary, criteria } } };
  },
});

export const verdictTool = hostTool({
  name: 'commitment_verdict',
  description: 'Submit your finding on each criterion that you were asked to judge.',
  input: reportSchema,
  run(tx, turn, submitted) {
    const owed = must(turn.owed, 'What the verifier owes');
    if (commitmentKey(submitted.key) !== owed.key)
      return refuse('bad_verdict', `key: must be "${owed.key}".`);

    const by = turn.role === 'second_verifier' ? turn.role : 'verifier';
    const report = acceptReport(submitted, owed.criteria, by);
    return isRefusal(report) ? report : reportOnceSeen(tx, turn, report);
  },
});

export const silenceTool = hostTool({
  name: 'stay_silent',
  description: 'End your turn without a reply, because what was said calls for none from you.',
  input: z.object({}),
  run(tx, turn) {
    const { id: callId, name } = must(turn.pending[0], 'The tool call in hand');
    append(tx, turn, { role: 'tool', callId, name, result: { silent: true }, isError: false });
    return { [FINAL]: { silence: true } };
  },
});

export const replyTool = hostTool({
  name: 'reply',
  description: 'Give your result to the agent that started you. It sees nothing else of your work.',
  input: z.object({ text: textSchema(LIMITS.messageBytes) }),
  run(tx, { conversation }, { text }) {
    const actionable = tx
      .find('commitments', { conversation, closedAt: null })
      .filter(
        ({ status }) => status !== 'waiting' && status !== 'escalated' && status !== 'paused',
      );
    if (actionable.length > 0) {
      return refuse(
        'commitments_open',
        `${actionable.map(({ key }) => key).join(', ')} must be verified first. Finish the work and end your ` +
          'turn with plain text; you will be asked for your reply afterwards.',
      );
    }
    if (liveHelpers(tx, conversation).length > 0) {
      return refuse(
        'not_allowed',
        'Your own helpers are still running. End your turn; you will be woken.',
      );
    }
    return { [FINAL]: { text } };
  },
});
