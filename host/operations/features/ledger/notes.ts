/** Notes: sending them in to be read, and erasing them. */

import { createHash } from 'node:crypto';
import { z } from 'zod';
import * as erasure from '../../../../actors/features/ledger/erase.ts';
import { plainText } from '../../../../actors/features/ledger/note/heading.ts';
import { acceptNote, datingOf } from '../../../../actors/features/ledger/note/intake.ts';
import { NOTE_STATUSES, type NoteRow } from '../../../../actors/features/ledger/note/protocol.ts';
import { dueSchema, lineSchema } from '../../../../actors/features/ledger/obligation/terms.ts';
import { LIMITS, SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { isRefusal, refuse } from '../../../../actors/kernel/refusal.ts';
import { textSchema, wellFormed } from '../../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../../actors/kernel/transaction.ts';
import { localeSchema, timeZoneSchema } from '../../../../actors/time/zone.ts';
import { PinholdError } from '../../../kernel/errors.ts';
import {
  attribution,
  change,
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
  until,
} from '../../define/operation.ts';
import { homeOf, placeFields } from './place.ts';
import { type NoteDetail, type NoteItem, noteDetail, noteItem } from './views.ts';

const noNote = (id: string) =>
  refuse('not_found', `id: there is no note "${id}". List the notes to find it.`);

function noteRow(view: AgentReader, id: string): NoteRow {
  const row = view.get('notes', { id, agent: view.agent });
  if (row) return row;
  throw new PinholdError('not_found', noNote(id).error.message);
}

export const sendNote = operation({
  summary:
    'Have the obligations read out of a note. Done once it is durable; the same note again changes nothing.',
  input: z.strictObject({
    agent: z.string(),
    text: textSchema(LIMITS.bodyBytes)
      .refine((text) => !text.includes('\0'), {
        error: 'holds zero bytes, so it is not plain text or was decoded wrongly',
      })
      .describe('Plain text or Markdown'),
    title: lineSchema(200).optional(),
    date: dueSchema.optional().describe('When it was written, in place of what it declares'),
    timeZone: timeZoneSchema.optional(),
    locale: localeSchema.optional().describe('Settles whether 03/04 is in March or April'),
    trusted: z
      .boolean()
      .default(true)
      .describe('If false, what it gives is withheld until confirmed'),
    ...placeFields,
    by: attribution.by,
  }),
  async run(core, input): Promise<NoteItem & { duplicate: boolean }> {
    const { agent, by: sender, trusted, date, timeZone, locale } = input;
    const text = wellFormed(plainText(input.text));
    const digest = createHash('sha256')
      .update(JSON.stringify([text, date, timeZone, locale]))
      .digest('hex');

    const { id, duplicate } = await change(core, agent, 'note', (step) => {
      const dating = datingOf(step, { ...input, text });
      if (isRefusal(dating)) return dating;
      const home = homeOf(step, input);
      if (isRefusal(home)) return home;
      return acceptNote(step, text, { ...dating, origin: home.origin, sender, digest, trusted });
    });
    const view = core.loop.view(agent);
    return { ...noteItem(view, noteRow(view, id)), duplicate };
  },
});

export const listNotes = operation({
  summary: "An agent's notes, oldest first.",
  input: z.strictObject({
    agent: z.string(),
    status: z.enum(NOTE_STATUSES).optional(),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, status, ...page }): Page<NoteItem> {
    const view = core.loop.view(agent);
    return pageByOrdinal(
      (range) => view.find('notes', { agent, ...(status && { status }) }, range),
      page,
      (row) => noteItem(view, row),
    );
  },
});

export const getNote = operation({
  summary: 'One note with its text and what was read from it.',
  input: z.strictObject({
    agent: z.string(),
    id: z.string(),
    waitSeconds: z.number().min(0).max(600).default(0).describe('How long to wait for its reading'),
  }),
  async run(core, { agent, id, waitSeconds }): Promise<NoteDetail> {
    const isOver = (): boolean => core.store.get('notes', { id, agent })?.status !== 'reading';
    if (waitSeconds > 0) await until(core, agent, waitSeconds * SECOND_MS, isOver);
    const view = core.loop.view(agent);
    return noteDetail(view, noteRow(view, id));
  },
});

export const eraseNote = operation({
  summary: 'Erase a note, and the obligations that only it supports, from the database for good.',
  input: z.strictObject({
    agent: z.string(),
    id: z.string(),
    ...attribution,
    reason: attribution.reason.default('its note was erased'),
  }),
  async run(core, { agent, id, ...who }): Promise<{ id: string; erased: string[] }> {
    const erased = await change(core, agent, 'erase_note', (step) => {
      const note = step.get('notes', { id, agent });
      // A repeat scrubs again, in case the host stopped between the commit and the scrub.
      if (!note) return step.peek('note', id) ? [] : noNote(id);
      return erasure.eraseNote(step, note, who);
    });
    core.store.scrub();
    return { id, erased };
  },
});
