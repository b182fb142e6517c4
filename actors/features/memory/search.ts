/** `search_history`: finds earlier messages among those that everyone here may see. */

import { z } from 'zod';
import { isDialogue } from '../../core/prompts/record.ts';
import { react, type SourceRef } from '../../core/protocols/feature.ts';
import { hostTool } from '../../core/protocols/host-tool.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import type { MessageHead } from '../../core/protocols/search.ts';
import type { TurnContext } from '../../core/protocols/turn.ts';
import { visibleFrom } from '../../core/tables/audience.ts';
import { readDocument } from '../../kernel/documents.ts';
import type { Json } from '../../kernel/json.ts';
import { refuse } from '../../kernel/refusal.ts';
import { fieldsOf, type Range } from '../../kernel/tables.ts';
import { wellFormed } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { folded, wordsOf } from '../../kernel/words.ts';
import { describeInstant } from '../../time/due.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';

// A search runs inside a step, so these bound how long it keeps other agents waiting.
const QUERY_CHARACTERS = 1_000;
const WORDS = 16;
const CONVERSATIONS = 500;
const MATCHES_PER_WORD = 200;

const RESULTS = 8;
/** A match that scores less than this share of the best is noise. */
const LEAST_SHARE = 1 / 3;
const EXCERPT_CHARACTERS = 800;
/** The start of a word, which its other forms usually share. */
const STEM_CHARACTERS = 5;

type Place = Pick<MessageHead, 'conversation' | 'ordinal'>;

function sourceOf({ conversation, ordinal }: Place): SourceRef {
  return { kind: 'message', id: String(ordinal), lender: conversation };
}

/** Cuts the message off from every conversation that found it. */
export function withdrawMessage(tx: AgentTransaction, message: Place): void {
  react(tx, 'source.withdrawn', { source: sourceOf(message) });
}

export function withdrawWithheld(tx: AgentTransaction, conversation: string, span: Range): void {
  const withheld = { conversation, state: 'withheld' } as const;
  for (const { ordinal } of fieldsOf(tx, 'messages', withheld, ['ordinal'], span))
    withdrawMessage(tx, { conversation, ordinal });
}

/**
 * An older program could send all its customers under one name, and their messages stayed apart.
 * An upgrade must not change that. A platform names each person itself.
 */
function usualReach(tx: AgentTransaction, here: string): 'audience' | 'conversation' {
  const isOnPlatform = Boolean(tx.get('conversations', { id: here })?.connector);
  return isOnPlatform || !readDocument(tx, tx.agent, 'predates_search')
    ? 'audience'
    : 'conversation';
}

function placesFor(tx: AgentTransaction, here: string): string[] {
  const reach = tx.settings.memory.search ?? usualReach(tx, here);
  return reach === 'audience' ? visibleFrom(tx, here, CONVERSATIONS) : [here];
}

/** Only what passes this test counts towards a ranking, so hidden words cannot be guessed from one. */
function searchableIn(
  tx: AgentTransaction,
  turn: TurnContext,
  places: readonly string[],
): (message: MessageHead) => boolean {
  const clearedAt = new Map(places.map((id) => [id, readDocument(tx, id, 'clears')?.at(-1) ?? 0]));
  // Revoking a message that is still unread takes nothing back from its own conversation.
  const unread = new Set(tx.find('inbox', { conversation: turn.origin }).map((one) => one.ordinal));

  return (message) =>
    isDialogue(message) &&
    message.ordinal > (clearedAt.get(message.conversation) ?? Infinity) &&
    message.turn !== turn.id &&
    !unread.has(message.ordinal);
}

/** A word counts for more the fewer messages hold it. Of equal matches, the newer comes first. */
function ranked(matchesByWord: readonly MessageHead[][]): MessageHead[] {
  const scores = new Map<number, { message: MessageHead; score: number }>();
  for (const matches of matchesByWord) {
    const weight = Math.log(1 + MATCHES_PER_WORD / matches.length);
    for (const message of matches) {
      const score = (scores.get(message.ordinal)?.score ?? 0) + weight;
      scores.set(message.ordinal, { message, score });
    }
  }

  const all = [...scores.values()].sort(
    (a, b) => b.score - a.score || b.message.ordinal - a.message.ordinal,
  );
  const least = (all[0]?.score ?? 0) * LEAST_SHARE;
  return all.filter(({ score }) => score >= least).map(({ message }) => message);
}

/** The part of a long text that holds the most of the words. */
function excerpt(text: string, words: readonly string[]): string {
  const stems = words.map((word) => word.slice(0, STEM_CHARACTERS));
  const step = EXCERPT_CHARACTERS / 2;
  let best = { from: 0, found: 0 };
  for (let from = 0; from + step < text.length; from += step) {
    const part = folded(text.slice(from, from + EXCERPT_CHARACTERS));
    const found = stems.filter((stem) => part.includes(stem)).length;
    if (found > best.found) best = { from, found };
  }

  // A little more, since the words may stand at the very end of that part.
  const [from, to] = [best.from, best.from + EXCERPT_CHARACTERS + step / 2];
  return wellFormed(`${from > 0 ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`);
}

function search(tx: AgentTransaction, turn: TurnContext, words: string[]): Record<string, Json> {
  const { origin } = turn;
  const places = placesFor(tx, origin);
  const isSearchable = searchableIn(tx, turn, places);
  const matches = ranked(
    tx.search.messagesWith(words, places, MATCHES_PER_WORD).map((all) => all.filter(isSearchable)),
  );
  const { timeZone } = zoneAndLocaleOf(tx.settings, turn.sender);

  const quote = (message: MessageRow): string => {
    react(tx, 'source.read', { origin, turn: turn.id, source: sourceOf(message) });
    return excerpt(message.text, words);
  };
  const rows = matches
    .slice(0, RESULTS)
    .flatMap(({ conversation, ordinal }) => tx.get('messages', { conversation, ordinal }) ?? []);

  // The answer to a question seldom repeats its words, so it comes with the question.
  const results = rows
    .filter(({ ordinal }) => !rows.some(({ reply }) => reply === ordinal))
    .map((message) => {
      const { conversation, at, role, sender, extra } = message;
      const reply = message.reply && tx.get('messages', { conversation, ordinal: message.reply });
      return {
        when: extra?.isEarlier
          ? 'before the host kept this conversation'
          : describeInstant(at, timeZone),
        where: conversation === origin ? 'here' : 'another conversation',
        from: sender ?? (role === 'agent' ? 'you' : 'the host'),
        text: quote(message),
        ...(reply && isSearchable(reply) && { reply: quote(reply) }),
      };
    });

  if (results.length === 0)
    return { results, hint: 'Try other words that the message would hold.' };
  return { results, ...(matches.length > RESULTS && { hint: 'There are more. Add rarer words.' }) };
}

export const searchTool = hostTool({
  name: 'search_history',
  description: 'Find past messages by keyword.',
  givesWay: true,
  input: z.object({ query: z.string() }),
  run(tx, turn, { query }) {
    // Short words are the commonest, and so the first to go.
    const words = wordsOf(query.slice(0, QUERY_CHARACTERS)).sort((a, b) => b.length - a.length);
    if (words.length === 0)
      return refuse('invalid_input', 'query: has no word to look for. Give letters or digits.');
    return search(tx, turn, words.slice(0, WORDS));
  },
});
