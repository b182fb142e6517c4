/** Sending notes in, and erasing them. */

import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { count, headline } from '../../../actors/kernel/text.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { NoteDetail } from '../../../host/operations/features/ledger/views.ts';
import { encodingOf } from '../../config/encoding.ts';
import { checkFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import {
  acrossAgents,
  commonFlags,
  oneAgent,
  operate,
  showTable,
  withOwner,
} from '../operate/operate.ts';
import { printJson, Screen } from '../output/screen.ts';
import type { Handler } from '../shared/define.ts';
import { withRecords } from '../shared/records.ts';
import { placeFlags } from './decisions.ts';
import { showFacts, showObligations } from './views.ts';

/** UTF-16 takes up to twice the room of the same text in UTF-8. */
const FILE_BYTES = 2 * LIMITS.bodyBytes + 2;

const text = z.string().optional();

const addFlags = z.object({
  ...placeFlags,
  agent: text,
  by: text,
  title: text,
  date: text,
  timeZone: text,
  locale: text,
  wait: numeric(z.number().min(0).max(600)).default(120),
});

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

  const bytes = Buffer.concat(chunks);
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw refused('is not UTF-8 or UTF-16 text. Save it as UTF-8.');
  }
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

/** Exits with 1 if the note could not be read. */
const add: Handler = async (given, file = '') => {
  const { agent: named, untrusted, wait, ...fields } = checkFlags(addFlags, given);
  const words = await readNote(file);

  return withRecords(given, async (records, isRunning) => {
    const agent = await oneAgent(records, named);
    const { id, duplicate } = await records.sendNote({
      ...fields,
      agent,
      text: words,
      trusted: !untrusted,
    });
    const note = await records.getNote({ agent, id, waitSeconds: isRunning ? wait : 0 });

    if (given.json) {
      printJson({ ...note, duplicate });
    } else {
      const screen = new Screen(process.stdout);
      if (duplicate) screen.line(['dim', 'This note was sent before.']);
      showNote(screen, note);
    }
    return note.status === 'failed' ? 1 : 0;
  });
};

export const handlers = {
  add,

  list: operate({
    flags: commonFlags,
    act: (records, flags) =>
      acrossAgents(records, flags.agent, (agent, after) => records.listNotes({ agent, after })),
    show: (screen, { items }) =>
      showTable(
        screen,
        ['ID', 'AGENT', 'STATUS', 'WRITTEN', 'TITLE'],
        items.map(({ id, agent, status, date, title }) => [
          id,
          agent,
          status,
          date.slice(0, 10),
          headline(title ?? '', 60),
        ]),
        'No notes.',
      ),
  }),

  show: operate({
    flags: commonFlags,
    act: (records, flags, [id = '']) =>
      withOwner(records, flags.agent, (agent) => records.getNote({ agent, id })),
    show: showNote,
  }),

  erase: operate({
    flags: commonFlags,
    act: (records, { agent: named, by, reason }, [id = '']) =>
      withOwner(records, named, (agent) => records.eraseNote({ agent, id, by, reason })),
    show: (screen, { id, erased }) =>
      screen.line(
        `Erased ${id}, and ${count(erased.length, 'obligation')} that only it supported.`,
      ),
  }),
};
