/** The note chart's deeds. */

import { assertEvent } from 'xstate';
import { LIMITS } from '../limits.ts';
import { must } from '../records.ts';
import { launchReader } from '../turn/launch.ts';
import { deed, type Moment } from '../world.ts';
import { readerBrief } from './brief.ts';
import { type NoteStatus, readerOf } from './protocol.ts';
import type { Reading } from './reader.ts';
import { applyReading } from './reading.ts';

function problemIn({ event }: Moment<'note'>): string | null {
  if (event.type === 'fault') return `the host set a step aside (${event.reason})`;
  return event.type === 'subagent.ended' ? event.problem : null;
}

export const record = deed<'note', NoteStatus>((world, moment, status) => {
  const { id } = moment.context;
  const { origin } = must(world.get('notes', { id }), `Note ${id}`);
  world.patch('notes', { id }, { status, problem: problemIn(moment) });
  world.announce(origin, { type: 'note', note: id, status });
});

export const startReader = deed<'note'>((world, { context }) => {
  const { id, part } = context;
  launchReader(world, {
    id: readerOf(context),
    role: 'reader',
    parent: { kind: 'note', id },
    origin: id,
    brief: readerBrief(world, must(world.get('notes', { id }), `Note ${id}`), part),
    tries: LIMITS.subagentTries,
  });
});

/** Its transcript quotes this note and others, and nothing needs it afterwards. */
export const dismissReader = deed<'note'>((world, { context }) => {
  world.send('turn', readerOf(context), { type: 'stop' });
  world.remove('transcript', { thread: readerOf(context) });
});

export const takeReading = deed<'note'>((world, { context: { id, part }, event }) => {
  assertEvent(event, 'subagent.ended');
  if (!event.result || !('reading' in event.result)) throw new Error('The reader gave no reading');
  const note = must(world.get('notes', { id }), `Note ${id}`);
  applyReading(world, note, part, event.result.reading as Reading);
});
