/** Helpers: conversations that an agent starts for a task, on its own authority and allowance. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import { fence, hostNote } from '../../kernel/fence.ts';
import { LIMITS, SECOND_MS } from '../../kernel/limits.ts';
import { type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { headline } from '../../kernel/text.ts';
import { type ActionArgs, type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { freeKey } from '../../pins/keys.ts';
import { dropOrdinaryPins } from '../../pins/register.ts';
import { recentHistory } from '../prompts/history.ts';
import { helperBrief } from '../prompts/notes.ts';
import { eachOnce, firstThatFit, namesOf } from '../protocols/attachments.ts';
import { threadOf, turnOf } from '../protocols/conversation.ts';
import { helperNamesOf } from '../protocols/named-helpers.ts';
import type { CommitmentRow, Said, SubagentOutcome } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { commitmentsOf } from '../protocols/turn-progress.ts';
import { referenceTo } from '../tables/attachments.ts';
import { recordFollowUp } from '../tables/follow-ups.ts';
import { leaveResult, tellModel } from '../tables/inbox.ts';
import { liveHelpers, recordEnd, recordLaunch } from '../tables/subagents.ts';
import { append, CHARACTERS_PER_TOKEN } from '../tables/transcript.ts';
import { messageAccount } from './open-turn.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    task: Document<string, typeof OWNER>;
  }
}

/** No prompt can pass on an image, so those of this turn's messages and of the history go with it. */
function briefFor(tx: AgentTransaction, turn: TurnContext, task: string, history: Said[]): Said {
  const text = helperBrief(task, history);
  const asked = tx
    .find('transcript', { thread: turn.thread }, { after: turn.opening - 1 })
    .flatMap(({ entry }) => (entry.role === 'user' ? entry : []));
  const files = [...history, ...asked].flatMap(({ attached = [] }) => attached.map(referenceTo));
  const attached = firstThatFit(eachOnce(files.toReversed())).toReversed();
  if (attached.length === 0) return { role: 'user', text };
  return { role: 'user', text: `${text}\n${hostNote(`Attached: ${namesOf(attached)}`)}`, attached };
}

export function startHelper(
  tx: AgentTransaction,
  turn: TurnContext,
  { prompt, inherit, helper: name }: { prompt: string; inherit: boolean; helper?: string },
): { helper: string } | Refusal {
  const { conversation: parent, origin, sender, message } = turn;
  const { helpers, turn: limits } = tx.settings;
  const depth = (tx.peek('conversation', parent)?.context.helperTask?.depth ?? 0) + 1;
  if (depth > helpers.depth) {
    return refuse(
      'helper_limit',
      `Helpers nest at most ${helpers.depth} deep. Do this part yourself.`,
    );
  }
  if (liveHelpers(tx, parent).length >= helpers.fanOut) {
    return refuse(
      'helper_limit',
      `${helpers.fanOut} helpers are already running. End your turn and wait for one.`,
    );
  }

  const id = tx.newId('h');
  const serves = commitmentsOf(turn);
  const budget = (turn.limits.historyTokens * CHARACTERS_PER_TOKEN) / 2;
  const history = inherit ? recentHistory(tx, turn.thread, turn.opening, budget) : [];
  writeDocument(tx, OWNER, { id, origin }, 'task', prompt);
  append(tx, { thread: threadOf({ id, resets: 0 }), origin }, briefFor(tx, turn, prompt, history));
  recordLaunch(tx, {
    id,
    conversation: parent,
    role: 'helper',
    label: headline(name ? `${name}: ${prompt}` : prompt),
    commitments: serves,
  });

  const accounts = turn.accounts.length > 0 ? turn.accounts : [messageAccount(tx, turn.id)];
  const deadlineMs = limits.seconds * SECOND_MS;
  const names = [...helperNamesOf(tx, parent), ...(name ? [name] : [])];
  tx.send('conversation', parent, { type: 'helper.started' });
  tx.spawn('conversation', parent, {
    id,
    helperTask: {
      parent,
      origin,
      sender,
      message,
      depth,
      serves,
      accounts,
      deadlineMs,
      ...(names.length > 0 && { names }),
    },
  });
  return { helper: id };
}

function describeEnd({ event }: ActionArgs<'conversation'>, outcome: SubagentOutcome): string {
  if (outcome === 'timeout') return 'ran out of time without replying.';
  if (event.type === 'turn.ended' && event.reply !== null)
    return `replied:\n${fence('reply', event.reply)}`;
  const problem = event.type === 'turn.ended' && event.problem;
  return `failed: ${problem || `it did not call reply after ${LIMITS.reminders} reminders`}.`;
}

/** What the helper could not finish becomes its parent's, under a key that is free there. */
function handOver(tx: AgentTransaction, open: CommitmentRow[], parent: string): void {
  const taken = new Set(
    tx.find('commitments', { conversation: parent, closedAt: null }).map(({ key }) => key),
  );
  for (const { id, key: wanted } of open) {
    const key = freeKey(wanted, (key) => taken.has(key));
    taken.add(key);
    tellModel(tx, parent, `Your helper could not finish ${key}. It is yours now.`);
    tx.send('commitment', id, { type: 'adopted', conversation: parent, key });
  }
}

export const endHelper = hostAction<'conversation', SubagentOutcome>((tx, args, outcome) => {
  const { id, helperTask } = args.context;
  const { parent, origin, message } = must(helperTask, "The helper's task");
  recordEnd(tx, id, outcome);

  tx.send('turn', turnOf(args.context), { type: 'stop' });
  for (const helper of liveHelpers(tx, id)) tx.send('conversation', helper, { type: 'dismissed' });
  dropOrdinaryPins(tx, id);

  const open = tx.find('commitments', { conversation: id, closedAt: null });
  if (outcome === 'cancelled') {
    const who = { by: 'host', reason: 'its helper was dismissed' };
    for (const work of open) tx.send('commitment', work.id, { type: 'cancelled', ...who });
  } else {
    // What it hands over is still owed for the message.
    for (const { id: commitment } of open) {
      const attempt = tx.get('commitment_turns', { commitment, role: 'helper' });
      if (attempt) recordFollowUp(tx, origin, message, attempt.turn);
    }
    handOver(tx, open, parent);
    const task = headline(readDocument(tx, id, 'task') ?? '', 120);
    leaveResult(tx, parent, `Helper ${id} (${task}) ${describeEnd(args, outcome)}`, message);
  }
  tx.send('conversation', parent, { type: 'helper.ended', hasResult: outcome !== 'cancelled' });
});
