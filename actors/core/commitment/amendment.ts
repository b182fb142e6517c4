/** The host actions by which a card gets a new version, or its work is called off. */

import { assertEvent } from 'xstate';
import { readDocument } from '../../kernel/documents.ts';
import { must } from '../../kernel/tables.ts';
import { headline } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { describeChange, fixedCriteria, redrafted } from '../../pins/amendments.ts';
import { assembleCard } from '../../pins/cards.ts';
import {
  addToRequest,
  cardOf,
  recordFirstCard,
  replaceCard,
  requestOf,
} from '../../pins/stored.ts';
import { hearingOf, setHearing, wordsInHearing } from '../prompts/later-words.ts';
import type { CommitmentContext } from '../protocols/commitment.ts';
import type { Notice } from '../protocols/notices.ts';
import { tellModel } from '../tables/inbox.ts';
import { notify, technically } from '../tables/notices.ts';
import { nameCommitment } from './notices.ts';

function tell(
  tx: AgentTransaction,
  context: CommitmentContext,
  occasion: string,
  notice: Notice,
): void {
  const { id, conversation, origin } = context;
  if (conversation === origin)
    notify(tx, origin, { id: `${id}:${occasion}`, notice, commitment: id });
  else tellModel(tx, conversation, technically(tx, notice));
}

/** Gives the words that the writer has read. They can never be put to another. */
function closeHearing(tx: AgentTransaction, context: CommitmentContext): string[] {
  const words = wordsInHearing(tx, context).map(({ text }) => text);
  const { asked } = hearingOf(tx, context.id);
  if (words.length > 0) setHearing(tx, context, { read: asked, asked });
  return words;
}

export const openHearing = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, 'amendment.asked');
  setHearing(tx, context, { ...hearingOf(tx, context.id), asked: event.through });
});

/** Later words that the first card was made from are part of the request. */
export const keepCard = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, 'subagent.ended');
  if (!event.result || !('card' in event.result)) throw new Error('The writer delivered no card');
  const { id } = context;
  const card = assembleCard(event.result.card, requestOf(tx, id));
  recordFirstCard(tx, context, card);

  const later = closeHearing(tx, context);
  if (later.length === 0) return;
  addToRequest(tx, context, later, hearingOf(tx, id).read);
  const change = describeChange({ ...card, criteria: [] }, card);
  const work = nameCommitment(tx, context);
  tell(tx, context, 'amended:1', { kind: 'first_criteria_amended', work, change });
});

/** Turns the writer's answer into the requester's own decision, so that the history names them. */
export const passOnReading = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, 'subagent.ended');
  const { id, sender: by, cameWithCard } = context;
  const result = must(event.result, "The writer's result");
  if ('withdrawn' in result) {
    const reason = `they said "${headline(result.withdrawn, 300)}"`;
    tx.send('commitment', id, { type: 'withdrawn', by, reason });
    return;
  }
  if (!('card' in result)) throw new Error('The writer delivered no card');

  const words = closeHearing(tx, context);
  const fixed = fixedCriteria(tx, id, cameWithCard);
  const card = redrafted(cardOf(tx, id), result.card, fixed);
  const reason = describeChange(cardOf(tx, id), card);
  if (reason !== '') {
    tx.send('commitment', id, { type: 'amended', card, words, by, reason });
    return;
  }

  tell(tx, context, `unchanged:${context.writers}`, {
    kind: 'not_amended',
    work: nameCommitment(tx, context),
    hasFixedCriteria: fixed.length > 0,
  });
  tx.send('commitment', id, { type: 'card.kept' });
});

export const keepVersion = hostAction<'commitment'>((tx, { context, event }) => {
  assertEvent(event, ['amended', 'overruled']);
  const { id, cardVersion } = context;
  const work = nameCommitment(tx, context);
  const { card, by, reason } = event;
  const change = describeChange(cardOf(tx, id), card);

  const occasion = `amended:${cardVersion + 1}`;
  if (event.type === 'amended') {
    replaceCard(tx, context, card, { by, change, words: event.words, reason: null });
    tell(tx, context, occasion, { kind: 'amended', work, change });
  } else {
    replaceCard(tx, context, card, { by, change, words: [], reason, criterion: event.criterion });
    tell(tx, context, occasion, { kind: 'amended_by_operator', work, change, by, reason });
  }
});

export const reportNoAmendment = hostAction<'commitment'>((tx, { context, event }) => {
  const reason = event.type === 'subagent.ended' ? `${event.problem}` : 'the work was stopped';
  const work = nameCommitment(tx, context);
  tell(tx, context, `unchanged:${context.writers}`, { kind: 'amendment_failed', work, reason });
});

export const announceCard = hostAction<'commitment'>((tx, { context: { id, key, origin } }) => {
  const version = (readDocument(tx, id, 'amendments')?.length ?? 0) + 1;
  const card = cardOf(tx, id);
  tx.announce(origin, { type: 'card', commitment: id, key, card, ...(version > 1 && { version }) });
});
