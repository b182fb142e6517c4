/** Follows erased obligations into the conversations whose models had read them. */

import type { Entry } from '../../../core/protocols/rows.ts';
import { redactHeldReplies } from '../../../core/tables/held-replies.ts';
import { redactMessages } from '../../../core/tables/messages.ts';
import { redactTranscripts } from '../../../core/tables/transcript.ts';
import {
  readDocument,
  removeDocument,
  UNFINISHED,
  writeDocument,
} from '../../../kernel/documents.ts';
import type { Json } from '../../../kernel/json.ts';
import { differs } from '../../../kernel/json.ts';
import type { Sliced } from '../../../kernel/slices.ts';
import { ERASED } from '../../../kernel/text.ts';
import {
  type AgentTransaction,
  type Announcement,
  rewriteJournal,
} from '../../../kernel/transaction.ts';

/** Shorter words than these would be found in text that has nothing to do with them. */
const LEAST_CHARACTERS = 8;

export interface Traces {
  obligations: Set<string>;
  words: Set<string>;
  conversations: Set<string>;
}

export function noTraces(): Traces {
  return { obligations: new Set(), words: new Set(), conversations: new Set() };
}

const OWNER = Symbol();

declare module '../../../kernel/documents.ts' {
  interface Documents {
    /** Kept by an agent: the traces that are yet to be followed. */
    redaction: Document<{ agent: string } & Record<keyof Traces, string[]>, typeof OWNER>;
  }
}

function redactorFor({ obligations, words }: Record<keyof Traces, string[]>) {
  const erased = new Set(obligations);
  const longestFirst = words
    .map((quote) => quote.replace(/[.!]+$/, ''))
    .filter(({ length }) => length >= LEAST_CHARACTERS)
    .sort((a, b) => b.length - a.length);
  const text = (said: string): string =>
    longestFirst.reduce((rest, quote) => rest.replaceAll(quote, ERASED), said);

  const isAbout = (said: string): boolean => obligations.some((id) => said.includes(id));

  const json = (value: Json): Json => {
    if (typeof value === 'string') return text(value);
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(json);
    if (typeof value.id === 'string' && 'statement' in value && erased.has(value.id))
      return { id: value.id, statement: ERASED };
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, json(field)]));
  };

  return {
    text,
    // What people wrote themselves is theirs, and stays.
    entry(entry: Entry): Entry {
      if (entry.role === 'user') return entry;
      if (entry.role === 'tool') return { ...entry, result: json(entry.result) };
      if (entry.role === 'note') {
        const told = Object.entries(entry.note).map(([topic, said]) => [
          topic,
          isAbout(said) ? ERASED : text(said),
        ]);
        return { role: 'note', note: Object.fromEntries(told) };
      }

      const { providerData, ...rest } = entry;
      const toolCalls = entry.toolCalls.map((call) => ({ ...call, args: json(call.args) }));
      // A provider signs its own data, so that is kept whole or not at all.
      const isClean = providerData !== undefined && !differs(json(providerData), providerData);
      return { ...(isClean ? entry : rest), text: text(entry.text), toolCalls };
    },
    announcement(event: Announcement): Announcement {
      if (event.type === 'tool.called') return { ...event, args: json(event.args) };
      if (event.type === 'message' && event.role !== 'user')
        return { ...event, text: text(event.text) };
      if (event.type === 'tool.reported') return { ...event, title: text(event.title) };
      if (event.type !== 'tool.returned') return event;

      // A preview may stop in the middle of the words.
      return { ...event, preview: isAbout(event.preview) ? ERASED : text(event.preview) };
    },
  };
}

/** Adds to what `followTraces` has to do. */
export function leaveTraces(tx: AgentTransaction, traces: Traces): void {
  if (traces.conversations.size === 0) return;
  const { agent } = tx;
  const earlier = readDocument(tx, agent, 'redaction');
  const all = (what: keyof Traces): string[] => [
    ...new Set([...(earlier?.[what] ?? []), ...traces[what]]),
  ];
  writeDocument(tx, OWNER, { id: agent, origin: UNFINISHED }, 'redaction', {
    agent,
    obligations: all('obligations'),
    words: all('words'),
    conversations: all('conversations'),
  });
}

/** Takes the erased words out of transcripts, replies and past events. */
export function* followTraces(tx: AgentTransaction): Sliced {
  for (;;) {
    const left = readDocument(tx, tx.agent, 'redaction');
    if (!left) return;

    const conversations = new Set(left.conversations);
    const redact = redactorFor(left);
    for (const conversation of conversations) {
      yield* redactTranscripts(tx, conversation, redact.entry);
      redactHeldReplies(tx, conversation, redact.text);
      yield* redactMessages(tx, { conversation }, ({ role, text }) =>
        role === 'user' ? text : redact.text(text),
      );
    }
    yield* rewriteJournal(tx, (origin, event) =>
      conversations.has(origin) ? redact.announcement(event) : event,
    );
    // Another erasure may have added to them.
    if (!differs(readDocument(tx, tx.agent, 'redaction'), left))
      removeDocument(tx, OWNER, tx.agent, 'redaction');
  }
}
