import { expect, test } from 'vitest';
import { storeOnDisk } from '../privacy/support.ts';
import { MINUTE } from '../support/rig.ts';
import { call, gate, say, textOf } from '../support/script.ts';
import { found, idIn, ledger, shownTo } from './support.ts';

const NOTE =
  '# Zanzibar merger\n\nQuillon will wire the Zanzibar deposit to Ann, if Zanzibar signs.';
const DEPOSIT = {
  statement: 'Wire the Zanzibar deposit',
  owedBy: 'Quillon',
  due: 'today',
  passage: 'Quillon will wire the Zanzibar deposit to Ann',
  premises: ['Zanzibar signs'],
};

/** A ledger on disk, and a way to search every byte of its files. */
async function onDisk(options) {
  const { store, files } = storeOnDisk();
  const host = await ledger({ ...options, ports: { store } });
  return Object.assign(host, { holds: (pattern = /zanzibar|quillon/i) => pattern.test(files()) });
}

test("an erased note's text is nowhere in the database, wherever the host had put it", async () => {
  const host = await onDisk({
    agent: { obligations: { tools: true } },
    script: {
      reader: [
        found({ ...DEPOSIT, owedTo: '' }),
        found(DEPOSIT, { statement: 'Book Zanzibar', due: 'Zanzibar day' }),
      ],
      agent: [call('list_obligations'), say('Open: Wire the Zanzibar deposit.'), say('Hello.')],
    },
  });
  const note = await host.note(NOTE);
  const [deposit, booking] = note.obligations;
  await host.say('What is owed?');
  await host.decide('closeObligation', booking, {
    status: 'kept',
    by: 'ann',
    reason: 'Zanzibar is booked',
  });
  expect(host.holds()).toBe(true);

  expect(await host.run('eraseNote', { id: note.id, by: 'dana' })).toEqual({
    id: note.id,
    erased: [deposit.id, booking.id],
  });
  expect(host.holds()).toBe(false);
  expect((await host.run('eraseNote', { id: note.id })).erased).toEqual([]);

  await host.crash();
  await host.say('And now?');
  expect(shownTo(host)).toBeUndefined();
  expect((await host.messages())[1].text).toBe('Open: [erased].');
  expect(await host.get(deposit)).toMatchObject({ status: 'cancelled', erased: true, actions: [] });
  expect((await host.get(booking)).history.map(({ status, by }) => [status, by])).toEqual([
    ['pending_unscheduled', 'operator'],
    ['kept', 'ann'],
    ['kept', 'dana'],
  ]);
  expect((await host.run('listNotes')).items).toEqual([]);
});

test('no copy is left behind in pages that were split and merged', async () => {
  const mark = (n) => `mark${n}x`;
  const host = await onDisk({
    script: {
      reader(request) {
        const [owedBy] = /mark\d+x/.exec(textOf(request));
        return found(
          ...Array.from({ length: 12 }, (_, n) => ({
            owedBy,
            statement: `${owedBy} ${'job '.repeat(n * 7)}`,
          })),
        );
      },
    },
  });
  const notes = [];
  for (let n = 0; n < 30; n++)
    notes.push(await host.note(`${mark((n * 7) % 30)} `.repeat(1 + n * 30)));

  for (const { id, text } of notes.filter((_, n) => n % 3 !== 0)) {
    await host.run('eraseNote', { id });
    expect(host.holds(new RegExp(text.split(' ')[0]))).toBe(false);
  }
  expect(host.holds(/mark0x/)).toBe(true);
});

test("what another note also supports stays, in that note's words", async () => {
  const again = (request) =>
    found({
      statement: 'Pay up front',
      passage: 'Bob pays up front',
      same_as: idIn(request),
    });
  const host = await onDisk({ script: { reader: [found(DEPOSIT), again] } });
  const first = await host.note(NOTE);
  const second = await host.note('Bob pays up front.', { trusted: false });

  expect((await host.run('eraseNote', { id: first.id })).erased).toEqual([]);
  expect(host.holds()).toBe(false);
  expect(await host.list()).toMatchObject([
    {
      status: 'pending',
      statement: 'Pay up front',
      note: second.id,
      review: ['untrusted_provenance'],
    },
  ]);
});

test('erasing it while it is being read stops the reader, whose late answer is ignored', async () => {
  const late = gate(found(DEPOSIT));
  const host = await onDisk({ script: { reader: late } });
  await host.run('eraseNote', { id: (await host.note(NOTE)).id });
  late.open();
  await host.advance(MINUTE);
  expect([host.holds(), await host.list()]).toEqual([false, []]);
});

test('a reader of another note, briefed with what is erased, starts again without it', async () => {
  const host = await onDisk({
    script: { reader: [found(DEPOSIT), gate(found()), found('Other')] },
  });
  const first = await host.note(NOTE);
  const second = await host.note('Something else.');
  await host.run('eraseNote', { id: first.id });

  expect(host.holds()).toBe(false);
  expect((await host.run('getNote', { id: second.id })).obligations).toMatchObject([
    { statement: 'Other' },
  ]);
});

test("erasing a conversation takes its notes and obligations, and leaves other conversations'", async () => {
  const host = await onDisk({ script: { reader: found(DEPOSIT), agent: gate(say('Done.')) } });
  await host.note(NOTE, { conversation: 'deal' });
  await host.add({
    statement: 'ExternalSession Zanzibar',
    conversation: 'deal',
    rrule: 'FREQ=DAILY',
    due: '2030-01-01T08:00Z',
    act: true,
  });
  await host.add();

  await host.run('eraseConversation', { conversation: 'deal', reason: 'asked to' });

  expect(host.holds()).toBe(false);
  expect((await host.list()).map(({ erased, status }) => [erased, status])).toEqual([
    [true, 'cancelled'],
    [true, 'cancelled'],
    [false, 'pending_unscheduled'],
  ]);
});
