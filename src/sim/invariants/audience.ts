/**
 * No prompt, pin, message, tool call or event holds anything that its audience may not see. That
 * includes what it could see until it was unshared, revoked or erased. No summary or search brings
 * back what was cleared.
 */

import assert from 'node:assert';
import type { Entry } from '../../../actors/core/protocols/rows.ts';
import { HEARD_OF } from '../cast/characters.ts';
import { fenced, marksIn, promptOf, ROOMS, roomsIn, UNCUT, unechoed } from '../cast/prompt.ts';
import { type Act, Groups } from '../world/record.ts';
import type { Hooks } from '../world/watcher.ts';
import type { World } from '../world/world.ts';
import { Visibility } from './visibility.ts';

/** A commitment as a review shows it, and as a character passes it on. */
const REVIEWED = /(?<="id":")c_\d+(?=","key")/g;
const HEARSAY = new RegExp(`(?<=${HEARD_OF} )c_\\d+${UNCUT}`, 'g');

export function audience(world: World): Partial<Hooks> {
  const { tables, record } = world;
  const visibility = new Visibility(world);
  /** By conversation, the marks that the host has stored there. */
  const stored = new Groups<string>();
  /** What each act takes back, from the moment that it is acknowledged. */
  const takesBack = new WeakMap<Act, { marks: readonly string[]; work: string[] }>();
  const gone = new Set<string>();
  /** By conversation, what people have said there, and of all that what has since been cleared. */
  const said = new Groups<string>();
  const cleared = new Set<string>();

  function targetsOf({ operation, input }: Act): { marks: readonly string[]; work: string[] } {
    const [id, name] = [String(input.id), String(input.conversation)];
    const rows: unknown[] = [];
    if (operation === 'eraseConversation') {
      const work = world.commitments.filter(({ conversation }) => conversation === name);
      return { marks: [...stored.of(name)], work: work.map(({ id }) => id) };
    }
    if (operation === 'eraseNote') rows.push(tables.find('note_parts', { note: id }));
    if (input.kind === 'message') rows.push(tables.get('messages', { id, role: 'user' })?.text);
    if (input.kind === 'receipt') rows.push(tables.get('receipts', { id })?.args);
    return { marks: marksIn(JSON.stringify(rows)), work: input.kind === 'commitment' ? [id] : [] };
  }

  function checkNotGone(here: string, text: string, where: string): void {
    const mark = gone.size > 0 && marksIn(unechoed(text)).find((mark) => gone.has(mark));
    assert(!mark, `${where} in ${here} holds ${mark}, which was revoked or erased.`);
    const work =
      text.match(REVIEWED)?.find((id) => !visibility.maySeeWork(here, id)) ??
      text.match(HEARSAY)?.find((id) => !visibility.mayHearOf(here, id));
    assert(!work, `${where} in ${here} tells of ${work}, which may not be shown there.`);
  }

  function checkAllowed(here: string, text: string, where: string): void {
    const secret = roomsIn(unechoed(text)).find((source) => !visibility.maySeeSome(here, source));
    assert(!secret, `${where} in ${here} holds words from ${secret}, which not all there may see.`);
  }

  /** Even where the same people could see it, another conversation's work shows only on asking. */
  function checkOwn(here: string, text: string, where: string): void {
    const other = roomsIn(text).find((source) => source !== here);
    assert(!other, `${where} in ${here} holds words from ${other}.`);
  }

  function checkNotCleared(marks: string[], where: string): void {
    const mark = marks.find((mark) => cleared.has(mark));
    assert(!mark, `${where} holds ${mark}, which was cleared.`);
  }

  function checkFound(here: string, entry: Entry): void {
    if (entry.role !== 'tool' || entry.name !== 'search_history') return;
    const marks = marksIn(JSON.stringify(entry.result));
    checkNotCleared(marks, `A search in ${here}`);
    const others = marks.filter((mark) => !mark.startsWith(here));
    if (marks.length > 0) world.saw(others.length > 0 ? 'found_elsewhere' : 'found_here');
    // A share opens one commitment, and none of its conversation's messages.
    const secret = roomsIn(others.join(' ')).find((source) => !visibility.maySee(here, source));
    assert(!secret, `A search in ${here} found words from ${secret}, which not all there may see.`);
  }

  function checkSummary(here: string, text: string): void {
    const summary = fenced(text, 'summary');
    if (summary === undefined) return;
    world.saw('summary_shown');
    const own = marksIn(unechoed(summary)).filter((mark) => mark.startsWith(here));
    checkNotCleared(own, `A summary in ${here}`);
  }

  return {
    onAct(act) {
      if (/^(erase|revoke)/.test(act.operation)) takesBack.set(act, targetsOf(act));
    },

    onAcknowledged(act) {
      const { marks = [], work = [] } = takesBack.get(act) ?? {};
      for (const mark of marks) gone.add(mark);
      for (const id of work) visibility.hidden.add(id);
      if (marks.length + work.length > 0) world.saw(act.operation);
    },

    onCall({ role, request }) {
      const { room, text, lookedUp, open } = promptOf(request);
      if (!room) return;
      checkOwn(room, text, `The ${role}'s prompt`);
      checkAllowed(room, `${text}\n${lookedUp}`, `What the ${role} looked up`);
      checkSummary(room, text);
      checkNotGone(room, `${text}\n${lookedUp}`, `The ${role}'s prompt`);
      if (lookedUp !== '') world.saw(`review_in_${room}`);
      if (roomsIn(lookedUp).some((source) => !visibility.maySee(room, source))) world.saw('shared');
      if (open.length > 0) world.saw(`register_in_${room}`);
    },

    onWrite: ({ conversation, tool, args }) =>
      checkOwn(conversation, JSON.stringify(args), `A call of ${tool}`),

    onSend({ conversation, text }) {
      checkAllowed(conversation, text, 'A sent message');
      checkNotGone(conversation, text, 'A sent message');
    },

    // The journal's announcements are the events that subscribers get, and each message is one.
    onStep({ announcements }, changes) {
      for (const [origin, told] of announcements) {
        const [here, json] = [world.nameOf(origin), JSON.stringify(told)];
        if (told.type === 'message' && told.role === 'user') {
          const { id } = told;
          const act = record.acts.findLast(({ input }) => input.id === id && 'text' in input);
          const answer = tables.get('messages', { id: `command:${id}` })?.text;
          if (act) visibility.hear(act.input, answer);
          for (const mark of marksIn(told.text)) said.add(here, mark);
          if (answer?.startsWith('Cleared')) for (const mark of said.of(here)) cleared.add(mark);
        } else if (told.type === 'message') {
          checkNotGone(here, told.text, 'A message');
          if (told.id.startsWith('withheld:')) world.saw('cut_off');
        }
        // A reader's events belong to its note.
        const home = tables.get('notes', { id: origin })?.origin;
        checkAllowed(home ? world.nameOf(home) : here, json, `A "${told.type}" event`);
        for (const mark of marksIn(json)) if (mark.startsWith(here)) stored.add(here, mark);
      }

      for (const change of changes) {
        if (change.op !== 'put') continue;
        const { table, row } = change;
        if (table === 'transcript')
          checkFound(world.nameOf(String(row.origin)), row.entry as Entry);
        if (table === 'obligations')
          for (const mark of marksIn(String(row.statement)))
            stored.add(world.nameOf(String(row.origin)), mark);
        if (table !== 'pins') continue;
        const here = world.nameOf(String(row.conversation));
        if (here in ROOMS) checkOwn(here, `${row.key} ${row.body}`, 'A pin');
      }
    },
  };
}
