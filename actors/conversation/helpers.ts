/** Helpers: conversations that an agent starts for an errand, on its own authority and allowance. */

import { leaveResult, tellModel } from '../inbox.ts';
import { LIMITS, SECOND_MS } from '../limits.ts';
import { freeKey } from '../pins.ts';
import { fence } from '../prompts/fence.ts';
import { helperBrief } from '../prompts/notes.ts';
import { must, readDocument, type SubagentOutcome, writeDocument } from '../records.ts';
import { type Refusal, refuse } from '../refusal.ts';
import { liveHelpers, recordLaunch, recordOutcome } from '../subagents.ts';
import { headline } from '../text.ts';
import { append, CHARACTERS_PER_TOKEN, fitHistory } from '../transcript.ts';
import { commitmentsOf } from '../turn/progress.ts';
import type { TurnContext } from '../turn/protocol.ts';
import { deed, type Moment, type World } from '../world.ts';
import { episodeAccount } from './open-turn.ts';
import { threadOf, turnOf } from './protocol.ts';

export function startHelper(
  world: World,
  turn: TurnContext,
  { prompt, inherit }: { prompt: string; inherit: boolean },
): { helper: string } | Refusal {
  const { conversation: parent, origin, sender, message } = turn;
  const { helpers, turn: limits } = world.settings;
  const depth = (world.peek('conversation', parent)?.context.errand?.depth ?? 0) + 1;
  if (depth > helpers.depth) {
    return refuse(
      'helper_limit',
      `Helpers nest at most ${helpers.depth} deep. Do this part yourself.`,
    );
  }
  if (liveHelpers(world, parent).length >= helpers.fanOut) {
    return refuse(
      'helper_limit',
      `${helpers.fanOut} helpers are already running. End your turn and wait for one.`,
    );
  }

  const id = world.newId('h');
  const serves = commitmentsOf(turn);
  const budget = (turn.limits.historyTokens * CHARACTERS_PER_TOKEN) / 2;
  const history = inherit ? fitHistory(world, turn.thread, turn.opening, budget) : [];
  writeDocument(world, { id, origin }, 'task', prompt);
  append(
    world,
    { thread: threadOf({ id, resets: 0 }), origin },
    { role: 'user', text: helperBrief(prompt, history) },
  );
  recordLaunch(world, {
    id,
    conversation: parent,
    role: 'helper',
    label: headline(prompt),
    commitments: serves,
  });

  const accounts = turn.accounts.length > 0 ? turn.accounts : [episodeAccount(world, turn.id)];
  const deadlineMs = limits.seconds * SECOND_MS;
  world.send('conversation', parent, { type: 'helper.started' });
  world.spawn('conversation', parent, {
    id,
    errand: { parent, origin, sender, message, depth, serves, accounts, deadlineMs },
  });
  return { helper: id };
}

function describeEnd({ event }: Moment<'conversation'>, outcome: SubagentOutcome): string {
  if (outcome === 'timeout') return 'ran out of time without replying.';
  if (event.type === 'turn.ended' && event.reply !== null)
    return `replied:\n${fence('reply', event.reply)}`;
  const problem = event.type === 'turn.ended' && event.problem;
  return `failed: ${problem || `it did not call reply after ${LIMITS.reminders} reminders`}.`;
}

/** What the helper could not finish becomes its parent's, under a key that is free there. */
function handOver(world: World, helper: string, parent: string): void {
  const taken = new Set(
    world.find('commitments', { conversation: parent, closedAt: null }).map(({ key }) => key),
  );
  for (const { id, key: wanted } of world.find('commitments', {
    conversation: helper,
    closedAt: null,
  })) {
    const key = freeKey(wanted, (key) => taken.has(key));
    taken.add(key);
    tellModel(world, parent, `Your helper could not finish ${key}. It is yours now.`);
    world.send('commitment', id, { type: 'adopted', conversation: parent, key });
  }
}

export const endErrand = deed<'conversation', SubagentOutcome>((world, moment, outcome) => {
  const { id, errand } = moment.context;
  const { parent } = must(errand, 'The errand');
  recordOutcome(world, id, outcome);

  world.send('turn', turnOf(moment.context), { type: 'stop' });
  for (const helper of liveHelpers(world, id))
    world.send('conversation', helper, { type: 'dismissed' });
  world.remove('pins', { conversation: id, kind: 'ordinary' });

  if (outcome === 'cancelled') {
    for (const commitment of world.find('commitments', { conversation: id, closedAt: null })) {
      world.send('commitment', commitment.id, {
        type: 'cancelled',
        by: 'host',
        reason: 'its helper was dismissed',
      });
    }
  } else {
    handOver(world, id, parent);
    const task = headline(readDocument(world, id, 'task') ?? '', 120);
    leaveResult(world, parent, `Helper ${id} (${task}) ${describeEnd(moment, outcome)}`);
  }
  world.send('conversation', parent, { type: 'helper.ended', hasResult: outcome !== 'cancelled' });
});
