/** The note chart's host actions. */

import { launchReader } from '../../../core/subagents/launch.ts';
import { truncate } from '../../../core/tables/transcript.ts';
import { LIMITS } from '../../../kernel/limits.ts';
import { must } from '../../../kernel/tables.ts';
import { type ActionArgs, hostAction } from '../../../kernel/transaction.ts';
import { readerBrief } from './brief.ts';
import { type NoteStatus, readerOf } from './protocol.ts';
import { setProgress } from './stored.ts';

function problemIn({ event }: ActionArgs<'note'>): string | null {
  if (event.type === 'fault') return `the host set a step aside (${event.reason})`;
  return event.type === 'subagent.ended' ? event.problem : null;
}

export const record = hostAction<'note', NoteStatus>((tx, args, status) => {
  const { id } = args.context;
  const { origin } = must(tx.get('notes', { id }), `Note ${id}`);
  setProgress(tx, id, { status, problem: problemIn(args) });
  tx.announce(origin, { type: 'note', note: id, status });
});

export const startReader = hostAction<'note'>((tx, { context }) => {
  const { id, part } = context;
  launchReader(tx, {
    id: readerOf(context),
    role: 'reader',
    parent: { kind: 'note', id },
    origin: id,
    brief: readerBrief(tx, must(tx.get('notes', { id }), `Note ${id}`), part),
    tries: LIMITS.subagentTries,
  });
});

/** Its transcript quotes this note and others, and nothing needs it afterwards. */
export const dismissReader = hostAction<'note'>((tx, { context }) => {
  tx.send('turn', readerOf(context), { type: 'stop' });
  truncate(tx, readerOf(context), 0);
});
