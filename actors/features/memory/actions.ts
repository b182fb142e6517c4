/** The compaction chart's host actions. */

import { assertEvent } from 'xstate';
import { launchReader } from '../../core/subagents/launch.ts';
import { endOf, truncate } from '../../core/tables/transcript.ts';
import { readDocument } from '../../kernel/documents.ts';
import { clip } from '../../kernel/text.ts';
import { hostAction } from '../../kernel/transaction.ts';
import { updateMemory } from './compact.ts';
import { summariserOf } from './protocol.ts';
import { passageOf, summariserBrief } from './summariser.ts';

/** One more than it needs, for a model that first answers in prose. */
const TRIES = 2;

export const startSummariser = hostAction<'compaction'>((tx, { context }) => {
  const { id, origin, thread, from, through, size, accounts, serves } = context;
  const earlier = readDocument(tx, thread, 'memory')?.summaries.at(-1)?.text;
  launchReader(tx, {
    id: summariserOf(context),
    role: 'summariser',
    parent: { kind: 'compaction', id },
    origin,
    brief: summariserBrief(earlier, passageOf(tx, thread, from, through).text, size),
    tries: TRIES,
    accounts,
    serves,
  });
});

/** Its transcript is a copy of the history, and nothing needs it afterwards. */
export const dismissSummariser = hostAction<'compaction'>((tx, { context }) => {
  tx.send('turn', summariserOf(context), { type: 'stop' });
  truncate(tx, summariserOf(context), 0);
});

export const keepSummary = hostAction<'compaction'>((tx, { context, event }) => {
  assertEvent(event, 'subagent.ended');
  if (!event.result || !('text' in event.result)) throw new Error('The summariser gave no text');
  const { thread, through, size } = context;
  const summary = { id: tx.nextOrdinal(), through, text: clip(event.result.text, size) };

  // A call that is out may be beginning a stretch with the one before.
  const shown = readDocument(tx, thread, 'stretch')?.summary?.id;
  updateMemory(tx, context, ({ summaries }) => ({
    summaries: [
      ...summaries.filter((one) => one.id === shown || one === summaries.at(-1)),
      summary,
    ],
    failures: 0,
  }));
});

export const countFailure = hostAction<'compaction'>((tx, { context }) => {
  const failedAt = endOf(tx, context.thread);
  updateMemory(tx, context, ({ failures }) => ({ failures: failures + 1, failedAt }));
});
