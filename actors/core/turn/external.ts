/** The host actions of a turn that is taken outside the host. */

import { assertEvent } from 'xstate';
import { HOUR_MS } from '../../kernel/limits.ts';
import { count } from '../../kernel/text.ts';
import { hostAction } from '../../kernel/transaction.ts';
import { react } from '../protocols/feature.ts';
import { append } from '../tables/transcript.ts';

/** Nobody can nudge an agent that does not call, so all that it could be working on goes to a person. */
export const escalateSilence = hostAction<'turn'>((tx, { context }) => {
  const hours = Math.round(((context.silenceMs ?? 0) / HOUR_MS) * 100) / 100;
  const reason = `the agent has not called in for ${count(hours, 'hour')}`;
  const agenda = tx.peek('conversation', context.conversation)?.context.agenda ?? [];
  for (const { commitment } of agenda)
    tx.send('commitment', commitment, { type: 'stopped', by: 'the host', reason });
});

export const handOff = hostAction<'turn'>((tx, { context: turn }) => {
  react(tx, 'model.calling', { turn });
  react(tx, 'turn.handed_off', { turn });
});

export const recordCall = hostAction<'turn'>((tx, { context, event }) => {
  assertEvent(event, 'outside.called');
  append(tx, context, { role: 'assistant', text: '', toolCalls: [event.call] });
});
