import { describe, expect, test } from 'vitest';
import { ModelError } from '../../host/adapters/models/port.ts';
import { DAY, MINUTE } from '../support/rig.ts';
import { call, say, textOf } from '../support/script.ts';
import { found, idIn, ledger, refused, statements } from './support.ts';

const BODY = '- Bob will send **the figures**\n  to Ann by Friday.';
const FIGURES = { due: 'by Friday', passage: 'Bob will send the figures to Ann by Friday' };

const reading = (...replies) => ledger({ script: { reader: replies } });

describe('reading', () => {
  test("a reader with no other tool finds obligations, and the host keeps the note's own words", async () => {
    const host = await reading(found(FIGURES));
    const note = await host.note(`# Standup\n\n${BODY}`);

    expect(note).toMatchObject({ status: 'read', title: 'Standup', remarks: [] });
    expect(note.obligations).toMatchObject([
      {
        provenance: 'source_observed',
        note: note.id,
        passage: 'Bob will send **the figures** to Ann by Friday',
        due: { date: '2030-01-04' },
        withheld: false,
      },
    ]);
    expect(host.model.counts()).toEqual({ reader: 1 });
    expect(host.model.requests.reader[0].tools.map(({ name }) => name)).toEqual([
      'note_obligations',
    ]);
  });

  test('an invented passage is left off, an unreadable due is left out, and the note says so', async () => {
    const host = await reading(found({ due: 'after the audit', passage: 'Bob swore to it' }));
    const { obligations, remarks } = await host.note(BODY);
    expect(obligations).toMatchObject([{ status: 'pending_unscheduled', passage: null }]);
    expect(remarks).toEqual([
      expect.stringMatching(/after the audit/),
      expect.stringMatching(/no passage/),
    ]);
  });

  test("what an untrusted note gives is withheld, and even the agent's own part of it ages", async () => {
    const host = await reading(found({ owedBy: 'default' }));
    const { obligations } = await host.note(BODY, { trusted: false });
    expect(obligations).toMatchObject([
      { review: ['untrusted_provenance'], expiresAt: expect.any(String) },
    ]);
  });

  test('a long note is read in parts, and a crash repeats none that was stored', async () => {
    const paragraphs = Array.from({ length: 30 }, (_, n) =>
      `Item ${n}. ${'Words. '.repeat(140)}`.trim(),
    );
    let calls = 0;
    const host = await reading((request) => {
      if (++calls === 2) return new Promise(() => {});
      return found(
        ...textOf(request)
          .split('</note>')[0]
          .match(/Item \d+/g),
      );
    });
    const { id } = await host.note(paragraphs.join('\n\n'));
    await host.crash();
    await host.advance(MINUTE);

    const note = await host.run('getNote', { id });
    expect(note.text).toBe(paragraphs.join('\n\n'));
    expect(statements(note.obligations)).toEqual(paragraphs.map((_, n) => `Item ${n}`));
    expect(calls).toBe(4);
  });

  test('a reader that gives nothing usable fails after three calls, and sending it again retries', async () => {
    const host = await reading(say('Hm.'), found({ owedBy: ' ' }), say('Hm.'), found(FIGURES));
    const failed = await host.note(BODY);
    expect(failed).toMatchObject({
      status: 'failed',
      problem: expect.any(String),
      obligations: [],
    });
    expect(await host.note(BODY)).toMatchObject({ id: failed.id, status: 'read', problem: null });
  });

  test('an outage delays a reading and loses nothing', async () => {
    const host = await reading(new ModelError('outage', 'Down'), found(FIGURES));
    const { id, status } = await host.note(BODY);
    await host.advance(MINUTE);
    expect([status, (await host.run('getNote', { id })).status]).toEqual(['reading', 'read']);
  });

  test('at capacity it evicts the least urgent that came from a note, and never a direct one', async () => {
    const host = await ledger({
      agent: { obligations: { capacity: 4 } },
      script: {
        reader: [
          found({ statement: 'far', due: '2030-09-01' }, 'undated', {
            statement: 'near',
            due: 'Friday',
          }),
          found('a', 'b'),
          found('c', 'd', 'e', 'f'),
        ],
      },
    });
    await host.add({ statement: 'direct' });
    await host.note('One');
    await host.note('Two');
    expect(await host.list({ status: 'expired' })).toMatchObject([
      { statement: 'far', basis: 'capacity' },
      { statement: 'undated', basis: 'capacity' },
    ]);

    expect((await host.note('Three')).remarks).toEqual([
      expect.stringMatching(/"f" was not recorded/),
    ]);
    expect(statements(await host.list({ open: true }))).toEqual(['direct', 'c', 'd', 'e']);
  });
});

describe('dating', () => {
  test.each([
    '---\ndate: 2029-12-03\ntimezone: "Asia/Tokyo"\n---',
    '# Minutes\n\n**Date:** Monday, December 3rd, 2029  \n**Time zone**: asia/tokyo',
    'From: Bob\nDate: Sun, 2 Dec 2029 22:00:00 +0000\nTZ: Asia/Tokyo',
    '# Standup 2029/12/03\n- TIME_ZONE: Asia/Tokyo',
    '# Standup, 3 Dec 2029\n| Timezone | Asia/Tokyo |',
    'Date: 3 December 2029, 10:00–11:30\nTZ: Asia/Tokyo',
    'Date: Mon, 3 Dec 2029 10:00:00 +0900 (JST)\nTZ: Asia/Tokyo',
    'Date: 03-Dec-2029\nTZ: Asia/Tokyo',
    'Date: 2029-12-03 00:00:00\nTZ: Asia/Tokyo',
    'Sent: Monday, December 3, 2029 10:15 AM\nTZ: Asia/Tokyo',
    'Monday, 3 December 2029\nTimezone: Asia/Tokyo',
    '# Minutes\n\n3 December 2029\n\nTimezone: Asia/Tokyo',
  ])('dues resolve against what %j declares', async (heading) => {
    const host = await reading(found(FIGURES));
    const { obligations } = await host.note(`${heading}\n\n${BODY}`);
    expect(obligations[0].due.at).toBe('2029-12-07T23:59:59.999+09:00');
  });

  test.each([
    ['Date: Mon, 3 Dec 2029 17:30:00 -0800 (PST)', '2029-12-04T15:00:00-08:00'],
    ['date: 2029-12-03T02:00:00+05:30', '2029-12-04T15:00:00+05:30'],
    ['Date: 3 December 2029 America/Los_Angeles', '2029-12-04T15:00:00-08:00'],
    ['date: 2029-12-03T23:30:00Z', '2029-12-05T15:00:00+01:00'],
    ['Date: Sat, 30 Mar 2030 10:00:00 +0100', '2030-03-31T15:00:00+02:00'],
  ])('with no zone of its own, %j puts "tomorrow at 3" at %s', async (heading, at) => {
    const script = { reader: found({ due: 'tomorrow at 3' }) };
    const host = await ledger({ script, agent: { timeZone: 'Europe/Berlin' } });
    expect((await host.note(`${heading}\n\n${BODY}`)).obligations[0].due.at).toBe(at);
  });

  test.each([
    'Ship by 2029-12-03, said Bob.',
    '# Minutes\nAll met.\n## Launch\nDate: 2029-12-03',
    '# Minutes\nDeadline: 2029-12-03',
  ])('%j declares no date, so its arrival counts', async (text) => {
    const host = await reading(found(FIGURES));
    expect((await host.note(text)).obligations[0].due.date).toBe('2030-01-04');
  });

  test.each([
    ['Date: 03/12/2029', /^date: .*ambiguous/, { locale: 'en-GB' }],
    ['Date: Monday', /^date: .*year/, { date: '2029-12-03' }],
    [
      'Date: 2029-12-03\nTimezone: CST',
      /^timeZone: .*Europe\/Berlin/,
      { timeZone: 'America/Chicago' },
    ],
  ])('%j is refused until the sender settles it', async (heading, message, settled) => {
    const host = await reading(found(FIGURES));
    await expect(host.note(heading)).rejects.toMatchObject(refused('invalid_input', message));
    expect(host.store.count('notes', {})).toBe(0);
    expect((await host.note(heading, settled)).obligations[0].due.date).toBe('2029-12-07');
  });
});

describe('a later note', () => {
  test('the same note again, however it was saved, is not read again', async () => {
    const host = await reading(found(FIGURES));
    const { id } = await host.note(BODY);
    const text = `\uFEFF${BODY.replace(' ', '\u00A0').replaceAll('\n', ' \r\n')}\r\n`;
    expect(await host.run('sendNote', { text, audience: ['*'] })).toMatchObject({
      id,
      duplicate: true,
    });
    expect(host.model.counts()).toEqual({ reader: 1 });
  });

  test.each([
    ['in the same words', () => found({ statement: 'send the  figures.', owedBy: 'BOB' })],
    ['from the same passage', () => found({ ...FIGURES, statement: 'Get Ann the numbers' })],
    ["by the reader's word", (request) => found({ statement: 'Numbers', same_as: idIn(request) })],
  ])('what it repeats %s is not recorded twice', async (_, again) => {
    const host = await reading(found(FIGURES), again);
    const first = await host.note(BODY);
    expect((await host.note(`${BODY}\nAlso, lunch.`)).obligations).toEqual(first.obligations);
    expect(await host.list()).toHaveLength(1);
  });

  test('what was dropped stays away for 30 days', async () => {
    const host = await reading(found({}));
    const [one] = (await host.note('One')).obligations;
    await host.decide('closeObligation', one, { status: 'dropped', basis: 'not_an_obligation' });

    await host.restartAfter(30 * DAY - 1);
    await host.note('Two');
    expect(await host.list({ open: true })).toEqual([]);
    await host.restartAfter(1);
    await host.note('Three');
    expect(await host.list({ open: true })).toHaveLength(1);
  });

  test('the same promise for a new date is new, once the last was kept', async () => {
    const host = await reading(found(FIGURES));
    const [one] = (await host.note(BODY)).obligations;
    await host.decide('closeObligation', one, { status: 'kept' });
    await host.note(`${BODY} Edited.`);
    await host.note(`Date: 2030-01-08\n${BODY}`);
    expect((await host.list()).map(({ status, due }) => [status, due.date])).toEqual([
      ['kept', '2030-01-04'],
      ['pending', '2030-01-11'],
    ]);
  });

  test.each([
    [
      'kept',
      (request) =>
        call('note_obligations', {
          obligations: [],
          updates: [{ id: idIn(request), suggests: 'kept', passage: 'news of bob' }],
        }),
    ],
    ['changed', () => found({ due: '2030-02-01', passage: 'news of bob' })],
  ])(
    'suggesting that one was %s raises the question, and changes nothing else',
    async (suggests, reply) => {
      const host = await reading(reply);
      const one = await host.add({ due: 'Friday' });
      const note = await host.note('News of Bob.');

      expect(note.questioned).toEqual([one.id]);
      expect(await host.get(one)).toMatchObject({
        status: 'pending',
        due: one.due,
        review: ['later_standing'],
        mentions: [{ note: note.id, suggests, passage: 'News of Bob' }],
      });
      await host.run('eraseNote', { id: note.id });
      expect(await host.get(one)).toMatchObject({ status: 'pending', review: [], erased: false });
    },
  );

  test('a trusted reading is not shown what is withheld, and still does not repeat it', async () => {
    const host = await reading(found({}));
    const { id } = await host.add({ trusted: false });
    expect((await host.note(BODY)).obligations).toMatchObject([{ id, withheld: true }]);
    expect(textOf(host.model.requests.reader[0])).not.toContain(id);
  });

  test("a reader neither sees nor touches another conversation's obligations", async () => {
    let id: string;
    const host = await reading(() =>
      call('note_obligations', { obligations: [], updates: [{ id, suggests: 'kept' }] }),
    );
    ({ id } = await host.add({ audience: ['bob'] }));
    await host.note('Bob and Ann are done.');
    expect(textOf(host.model.requests.reader[0])).not.toContain(id);
    expect((await host.get({ id })).review).toEqual([]);
  });
});
