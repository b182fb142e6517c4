/** The agent can ask for the requester's later words to be read. It cannot add a word to them. */

import { z } from 'zod';
import { isRefusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { commitmentKey } from '../../pins/keys.ts';
import { hearingOf, wordsInHearing, wordsSince } from '../prompts/later-words.ts';
import { FINAL, hostTool } from '../protocols/host-tool.ts';
import { takenBy } from '../tables/messages.ts';
import { findOpen } from './commitments.ts';

export const amendTool = hostTool({
  name: 'amend_commitment',
  description: 'Call it at once when the requester changes or calls off open work.',
  input: z.object({ key: z.string() }),
  run(tx, turn, { key: given }) {
    const commitment = findOpen(tx, turn, given);
    if (isRefusal(commitment)) return commitment;
    const { id, key, sender } = commitment;

    const latest = wordsSince(tx, commitment, hearingOf(tx, id).asked).at(-1);
    if (!latest) {
      return refuse(
        'not_allowed',
        `Only new words from its requester can change ${key}, and there are none that a writer has not had. Carry on, or ask them with wait_on.`,
      );
    }
    // A new version sets stopped work going, which words from before the stop must not do.
    const isOwned = turn.owns.includes(id);
    if (!isOwned && !takenBy(tx, turn.id).some((message) => message.sender === sender)) {
      return refuse('forbidden', `This turn neither attempts ${key} nor answers its requester.`);
    }
    const event = {
      type: 'amendment.asked',
      through: latest.ordinal,
      by: sender,
      reason: 'wrote again',
    } as const;
    if (!tx.peek('commitment', id)?.can(event))
      return refuse('not_allowed', `${key} is only an offer. It lapses unless they say yes.`);

    tx.send('commitment', id, event);
    const meanwhile = isOwned
      ? 'Meanwhile do as they now ask; if they called it off, do no more and end your turn.'
      : 'Answer them and end your turn: the host brings you back if work is left.';
    return {
      key,
      status: 'amending',
      next: `A writer is reading their words, and the host will tell them what changes. Do not wait for the new criteria. ${meanwhile}`,
    };
  },
});

/** Without what a model loses in copying: case, spacing and the style of quotation marks. */
function plain(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Quotation_Mark}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** A whole message, or whole words of one. */
function isQuoteOf(message: string, given: string): boolean {
  const [text, quote] = [plain(message), plain(given)];
  if (!/[\p{L}\p{N}]/u.test(quote)) return quote !== '' && quote === text;
  const literal = quote.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`(?<!\\p{Cased})${literal}(?!\\p{Cased})`, 'u').test(text);
}

export const withdrawnTool = hostTool({
  name: 'commitment_withdrawn',
  description: 'End the commitment, because its requester has called the whole job off.',
  input: z.object({
    key: z.string(),
    quote: z.string().max(2_048).describe('The words that call it off, exactly as in later_words'),
  }),
  run(tx, turn, { key, quote }) {
    const { context } = must(tx.peek('commitment', turn.parent.id), 'The commitment');
    if (commitmentKey(key) !== context.key)
      return refuse('bad_card', `key: must be "${context.key}".`);

    if (wordsInHearing(tx, context).some(({ text }) => isQuoteOf(text, quote)))
      return { [FINAL]: { withdrawn: quote } };
    return refuse(
      'bad_card',
      "quote: is not in the requester's later words. Copy it exactly, or call commitment_card if they did not call the job off.",
    );
  },
});
