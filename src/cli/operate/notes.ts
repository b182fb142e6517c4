/** Sending notes in, and showing what was read from them. */

import { createReadStream } from 'node:fs';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { decode } from '../../../host/kernel/decode.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { NoteDetail } from '../../../host/operations/features/ledger/views.ts';
import type { Screen } from '../output/screen.ts';
import { showFacts, tableOf } from '../output/tables.ts';
import type { Customs } from './custom.ts';
import { showObligations } from './obligations.ts';

/** UTF-16 takes up to twice the room of the same text in UTF-8. */
const FILE_BYTES = 2 * LIMITS.bodyBytes + 2;
const WAIT_SECONDS = 120;

async function readNote(file: string): Promise<string> {
  const refused = (problem: string) => new PinholdError('invalid_input', `${file}: ${problem}`);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > FILE_BYTES) break;
    }
  } catch (error) {
    throw refused(`cannot be read (${messageOf(error)}).`);
  }
  if (size > FILE_BYTES) throw refused('is over 2 MB. Send it in parts.');

  const { text, isGuess } = decode(Buffer.concat(chunks));
  if (isGuess) throw refused('is not UTF-8 or UTF-16 text. Save it as UTF-8.');
  return text;
}

function showNote(screen: Screen, note: NoteDetail): void {
  const { id, status, problem, questioned } = note;
  screen.line(['bold', note.title ?? 'Note'], `: ${status}`);
  showFacts(screen, [
    ['id', id],
    ['written', `${note.date.slice(0, 10)} (${note.timeZone})`],
    ['belongs to', `${note.agent}, in ${note.conversation}${note.trusted ? '' : '; untrusted'}`],
    ['problem', problem && `${problem}. Send it again to retry.`],
    [
      'next',
      status === 'reading' && `A running host reads it. See: pinhold obligations note show ${id}`,
    ],
    ['questions', questioned.join(', ')],
    ...note.remarks.map((remark) => ['remark', remark]),
  ]);
  if (status !== 'read' && note.obligations.length === 0) return;
  screen.line();
  showObligations(screen, note.obligations, 'It holds no obligations.');
}

export const notes: Customs = {
  sendNote: {
    read: async ({ file, ...input }) => ({ ...input, text: await readNote(String(file)) }),
    async act({ call, isRunning }, { wait = WAIT_SECONDS, ...input }) {
      const { agent, id, duplicate } = await call('sendNote', input);
      const note = await call('getNote', { agent, id, waitSeconds: isRunning ? wait : 0 });
      return { ...note, duplicate };
    },
    show(screen, note: NoteDetail & { duplicate: boolean }) {
      if (note.duplicate) screen.line(['dim', 'This note was sent before.']);
      showNote(screen, note);
    },
    hasFailed: ({ status }) => status === 'failed',
  },

  listNotes: {
    show: tableOf('No notes.', ({ id, agent, status, date, title }) => ({
      id,
      agent,
      status,
      written: date.slice(0, 10),
      title: headline(title ?? '', 60),
    })),
  },

  getNote: { show: showNote },
};
