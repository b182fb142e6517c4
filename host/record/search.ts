/**
 * The full-text index of messages. It is derived: no step's record names it, and triggers keep it
 * true to the table, so a store that is rebuilt from records has it too.
 *
 * Every commit that writes to FTS5 adds a segment, which would cost more than the message does. So
 * messages are indexed in batches, and a search first indexes those that are left.
 */

import type { Database, Statement } from 'better-sqlite3';
import type { MessageHead, Search } from '../../actors/core/protocols/search.ts';
import type { Sliced } from '../../actors/kernel/slices.ts';
import { wordsOf } from '../../actors/kernel/words.ts';

/** Together these bound the text that one batch has to index. */
const BATCH = 128;
const LONG_MESSAGE_BYTES = 4_096;

// A message also has its conversation and that one's owner as words, which no text can hold. So a
// search reads only their part of the index. Each costs a seek, so many conversations go by owner.
const CONVERSATION_WORD = `'§' || hex(conversations.id)`;
const OWNER_WORD = `'¶' || hex(conversations.agent || ' ' || conversations.owner)`;
const FEW_CONVERSATIONS = 4;

const MARK = '(SELECT through FROM message_words_mark)';
const NEWEST = '(SELECT coalesce(max(rowid), 0) FROM messages)';

/** A conversation's row is written at once, for its UNIQUE name, so it is there before its messages. */
const index = (which: string): string => `
  INSERT INTO message_words (rowid, words)
    SELECT messages.rowid, concat_ws(' ', ${CONVERSATION_WORD}, ${OWNER_WORD}, words_of(text))
    FROM messages CROSS JOIN conversations ON conversations.id = conversation
    WHERE messages.rowid ${which} AND text <> '';`;

const CATCH_UP = `${index(`> ${MARK}`)}
  UPDATE message_words_mark SET through = ${NEWEST} WHERE through <> ${NEWEST};`;

/** A history that came with a message may leave hundreds of them, which later batches share. */
const NEXT_BATCH = `${index(`BETWEEN ${MARK} + 1 AND ${MARK} + ${2 * BATCH}`)}
  UPDATE message_words_mark SET through = min(${NEWEST}, through + ${2 * BATCH});`;

const FORGET = 'DELETE FROM message_words WHERE rowid = old.rowid;';

/** Temporary, since no other program that opens the file has `words_of`. */
const TRIGGERS = `
  CREATE TEMP TRIGGER message_added AFTER INSERT ON main.messages
  WHEN (new.rowid % ${BATCH} = 0 OR octet_length(new.text) > ${LONG_MESSAGE_BYTES})
    AND new.extra ->> 'isEarlier' IS NULL
  BEGIN ${NEXT_BATCH} END;

  CREATE TEMP TRIGGER message_changed AFTER UPDATE OF text ON main.messages
  WHEN old.text <> new.text AND old.rowid <= ${MARK}
  BEGIN ${FORGET} ${index('= new.rowid')} END;

  CREATE TEMP TRIGGER message_removed AFTER DELETE ON main.messages WHEN old.rowid <= ${MARK}
  BEGIN ${FORGET} END;

  -- The next message takes the rowid after the last one that is left, and must lie beyond the mark.
  CREATE TEMP TRIGGER last_message_removed AFTER DELETE ON main.messages WHEN ${MARK} > ${NEWEST}
  BEGIN UPDATE message_words_mark SET through = ${NEWEST}; END;`;

const PAGES_PER_MERGE = 32;

/** The words of a deleted message are never found, but stay in the file until this has run. */
export function* purgeIndex(database: Database): Sliced {
  const changes = database.prepare<[], number>('SELECT total_changes()').pluck();
  function merged(pages: number): boolean {
    const before = changes.get() ?? 0;
    database.exec(`INSERT INTO message_words (message_words, rank) VALUES ('merge', ${pages})`);
    return (changes.get() ?? 0) - before > 1;
  }

  // A negative size begins a merge of everything. The first may only finish one from before the deletion.
  for (let round = 0; round < 2; round++)
    for (let pages = -PAGES_PER_MERGE; merged(pages); pages = PAGES_PER_MERGE) yield;
}

function defineWords(database: Database): void {
  database.function('words_of', (text: string) => wordsOf(text).join(' '));
}

/** For a migration. The index keeps no text and no positions. */
export function createSearchIndex(database: Database): void {
  defineWords(database);
  database.exec(`
    CREATE VIRTUAL TABLE message_words USING fts5(
      words, content = '', contentless_delete = 1, detail = none, tokenize = 'porter ascii');
    CREATE TABLE message_words_mark (through INTEGER NOT NULL) STRICT;
    INSERT INTO message_words_mark VALUES (0);
    ${CATCH_UP}`);
}

/** For a database whose messages were inserted without the triggers. */
export function* indexAll(database: Database): Sliced {
  defineWords(database);
  const newest = database.prepare<[], number>(`SELECT ${NEWEST}`).pluck().get() ?? 0;
  const insert = database.prepare(index('BETWEEN ? AND ?'));
  const next = database
    .prepare<[number], number | null>('SELECT min(rowid) FROM messages WHERE rowid >= ?')
    .pluck();
  for (let from = next.get(0); from; from = next.get(from + BATCH)) {
    insert.run(from, from + BATCH - 1);
    yield;
  }
  database.prepare('UPDATE message_words_mark SET through = ?').run(newest);
}

const quoted = (word: string): string => `"${word.replaceAll('"', '""')}"`;

type Match = Omit<MessageHead, 'extra'> & { isEarlier: number | null };

function asHead({ isEarlier, ...head }: Match): MessageHead {
  return { ...head, extra: isEarlier ? { isEarlier: true } : null };
}

/** Use it inside a transaction. */
export function searchOn(database: Database): Search {
  defineWords(database);
  database.exec(TRIGGERS);
  const column = (sql: string): Statement<unknown[], string> =>
    database.prepare<unknown[], string>(sql).pluck();

  return {
    conversationsWith: (agent, members, limit) =>
      column(
        `SELECT id FROM conversations WHERE agent = ?
         AND (${members.map(() => 'instr(audience, ?)').join(' OR ') || 0}) ORDER BY +id DESC LIMIT ?`,
      ).all(agent, ...members.map((member) => JSON.stringify(member)), limit),

    messagesWith(words, conversations, limit) {
      database.exec(CATCH_UP);
      const ids = JSON.stringify(conversations);
      const places = column(
        `SELECT DISTINCT ${conversations.length > FEW_CONVERSATIONS ? OWNER_WORD : CONVERSATION_WORD}
         FROM conversations WHERE id IN (SELECT value FROM json_each(?))`,
      ).all(ids);
      const within = places.map(quoted).join(' OR ');

      const matches = database.prepare<unknown[], Match>(
        `SELECT conversation, ordinal, role, id, state, turn, commitment,
           turn IS NULL AND extra ->> 'isEarlier' AS isEarlier
         FROM message_words CROSS JOIN messages ON messages.rowid = message_words.rowid
         WHERE message_words MATCH ? AND +conversation IN (SELECT value FROM json_each(?))
         ORDER BY message_words.rowid DESC LIMIT ? + 0`,
      );
      return words.map((word) =>
        matches.all(`${quoted(word)} AND (${within})`, ids, limit).map(asHead),
      );
    },
  };
}
