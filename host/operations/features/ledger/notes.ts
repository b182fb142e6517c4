/** Notes: sending them in to be read, and erasing them. */

import { createHash } from 'node:crypto';
import { z } from 'zod';
import { audit } from '../../../../actors/core/tables/audit.ts';
import * as erasure from '../../../../actors/features/ledger/erase.ts';
import { plainText } from '../../../../actors/features/ledger/note/heading.ts';
import { acceptNote, datingOf } from '../../../../actors/features/ledger/note/intake.ts';
import { NOTE_STATUSES, type NoteRow } from '../../../../actors/features/ledger/note/protocol.ts';
import { dueSchema, lineSchema } from '../../../../actors/features/ledger/obligation/terms.ts';
import { LIMITS, SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { isRefusal, refuse } from '../../../../actors/kernel/refusal.ts';
import { count, textSchema, wellFormed } from '../../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../../actors/kernel/transaction.ts';
import { localeSchema, timeZoneSchema } from '../../../../actors/time/zone.ts';
import { inSlices } from '../../../kernel/slices.ts';
import { attribution, change, until } from '../../define/change.ts';
import { BY_AND_REASON } from '../../define/command.ts';
import { ofFeature, operation, orNotFound } from '../../define/operation.ts';
import { ordinalPageFields, pageOf, pageSchema } from '../../define/pages.ts';
import { erasing } from '../erasure.ts';
import { PLACE_FLAGS, ZONE_FLAG } from './flags.ts';
import { homeOf, placeFields } from './place.ts';
import { noteDetail, noteDetailSchema, noteItem, noteSchema } from './views.ts';

const noNote = (id: string) =>
  refuse('not_found', `id: there is no note "${id}". List the notes to find it.`);

function noteRow(view: AgentReader, id: string): NoteRow {
  return orNotFound(view.get('notes', { id, agent: view.agent }), noNote(id).error.message);
}

const ID = { '<id>': "the note's id" };
const waitSchema = z.number().min(0).max(600);

export const noteOperations = ofFeature('ledger', {
  listNotes: operation({
    summary: "An agent's notes, oldest first.",
    route: 'GET /api/agents/{agent}/notes',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      status: z.enum(NOTE_STATUSES).optional(),
      ...ordinalPageFields,
    }),
    output: pageSchema(noteSchema),
    commands: {
      'obligations note list': { help: 'every note (the default)' },
    },
    run(core, { agent, status, limit, after }) {
      const view = core.loop.view(agent);
      const rows = view.find(
        'notes',
        { agent, ...(status && { status }) },
        { after, limit: limit + 1 },
      );
      return pageOf(rows, limit, 'ordinal', (row) => noteItem(view, row));
    },
  }),

  sendNote: operation({
    summary:
      'Have the obligations read out of a note. Done once it is durable; the same note again changes nothing.',
    route: 'POST /api/agents/{agent}/notes',
    status: 202,
    rights: 'agent',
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
    output: noteSchema.extend({ duplicate: z.boolean() }),
    commands: {
      'obligations note add': {
        help: 'send a note, and show what is read from it',
        takes: {
          '<file>': 'text or Markdown; - is standard input',
          ...PLACE_FLAGS,
          '--title <text>': 'in place of its own',
          '--date <date>': 'when it was written, in place of what it declares',
          ...ZONE_FLAG,
          '--locale <tag>': 'such as en-GB: settles whether 03/04 is in March or April',
          '--wait <seconds>': {
            help: 'how long to wait for the reading (default: 120)',
            schema: waitSchema,
          },
          '--by <name>': 'who sends it (default: operator)',
        },
      },
    },
    async run(core, input) {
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
  }),

  getNote: operation({
    summary: 'One note with its text and what was read from it.',
    route: 'GET /api/agents/{agent}/notes/{id}',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      id: z.string(),
      waitSeconds: waitSchema.default(0).describe('How long to wait for its reading'),
    }),
    output: noteDetailSchema,
    commands: {
      'obligations note show': { help: 'a note with what was read from it', takes: ID },
    },
    async run(core, { agent, id, waitSeconds }, { signal }) {
      const isOver = (): boolean => core.store.get('notes', { id, agent })?.status !== 'reading';
      if (waitSeconds > 0) await until(core, agent, waitSeconds * SECOND_MS, isOver, signal);
      const view = core.loop.view(agent);
      return inSlices(core.clock, noteDetail(view, noteRow(view, id)));
    },
  }),

  eraseNote: operation({
    summary: 'Erase a note, and the obligations that only it supports, from the database for good.',
    route: 'POST /api/agents/{agent}/notes/{id}/erase',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      id: z.string(),
      ...attribution,
      reason: attribution.reason.default('its note was erased'),
    }),
    output: z.object({ id: z.string(), erased: z.array(z.string()) }),
    commands: {
      'obligations note erase': {
        help: 'erase it, and what only it supports, for good',
        takes: { ...ID, ...BY_AND_REASON },
        says: ({ id, erased }) =>
          `Erased ${id}, and ${count(erased.length, 'obligation')} that only it supported.`,
      },
    },
    async run(core, { agent, id, ...who }) {
      const erased = await erasing(core, agent, 'erase_note', function* (step) {
        const note = step.get('notes', { id, agent });
        // A repeat scrubs again, in case a reader kept the first scrub from finishing.
        if (!note) return step.peek('note', id) ? [] : noNote(id);
        audit(step, { action: 'note.erased', subject: id, origin: note.origin, ...who });
        return yield* erasure.eraseNote(step, note, who);
      });
      return { id, erased };
    },
  }),
});
