import { describe, expect, test } from 'vitest';
import { createActor } from 'xstate';
import { machines } from '../../src/machines.ts';
import { DAY, HOUR } from '../support/rig.ts';
import { ledger, refused, statements } from './support.ts';

describe('recording', () => {
  test('a record is stored at once with its due echoed, and nothing is sent or asked', async () => {
    const host = await ledger({ agent: { people: { dana: { timeZone: 'Asia/Tokyo' } } } });
    const recorded = await host.add({ due: 'by Friday', by: 'dana', premises: ['The audit runs'] });

    await host.crash();
    expect(await host.get(recorded)).toMatchObject({
      status: 'pending',
      kind: 'promise',
      provenance: 'user_directed',
      leadDays: 3,
      premises: [{ text: 'The audit runs', state: 'holds' }],
      due: { date: '2030-01-04', time: null, at: '2030-01-04T23:59:59.999+09:00' },
      history: [{ version: 1, event: 'recorded', by: 'dana' }],
    });
    expect(host.model.counts()).toEqual({});
    expect(host.store.count('messages', {})).toBe(0);
  });

  test('a repeat of an open record gives that record', async () => {
    const host = await ledger();
    const first = await host.add({ due: '2030-02-01' });
    expect((await host.add({ due: '1 Feb 2030', owedBy: ' BOB' })).id).toBe(first.id);
    expect((await host.add({ due: '2030-02-02' })).id).not.toBe(first.id);
  });

  test.each([
    [{ statement: 'x'.repeat(501) }, 'too_large', /^statement: .*500/],
    [{ statement: ' \u200b ' }, 'invalid_input', /^statement: /],
    [{ due: '03/04/2030' }, 'invalid_input', /^due: .*ambiguous/],
    [{ due: 'Friday if it rains' }, 'invalid_input', /^due: /],
    [{ timeZone: 'Mars/Olympus' }, 'invalid_input', /^timeZone: .*Europe\/Berlin/],
    [{ provenance: 'source_observed' }, 'invalid_input', /^passage: /],
    [{ provenance: 'agent_committed' }, 'not_allowed', /agentCommitted/],
    [{ act: true }, 'invalid_input', /^act: /],
    [{ rrule: 'FREQ=WEEKLY' }, 'invalid_input', /^due: .*first/],
    [{ rrule: 'FREQ=WEEKLY', due: '2030-01-04' }, 'invalid_input', /^due: .*time of day/],
    [{ rrule: 'FREQ=OFTEN', due: '2030-01-04T09:00Z' }, 'invalid_input', /^rrule: /],
    [{ rrule: 'FREQ=HOURLY', due: '2020-01-04T09:00Z' }, 'unprocessable', /later first due/],
  ])('%j is refused with its cause, and leaves nothing behind', async (fields, code, message) => {
    const host = await ledger();
    await expect(host.add(fields)).rejects.toMatchObject(refused(code, message));
    expect(host.store.count('obligations', {}) + host.store.count('conversations', {})).toBe(0);
  });

  test("an audience that is not the named conversation's is refused", async () => {
    const host = await ledger();
    await host.add({ conversation: 'team', audience: ['ann', 'bob'] });
    await expect(host.add({ conversation: 'team', audience: ['ann'] })).rejects.toMatchObject(
      refused('unprocessable', /^audience: /),
    );
  });
});

describe('deciding', () => {
  test('only one with a due can be acknowledged, and a new due keeps its identity', async () => {
    const host = await ledger();
    const one = await host.add();
    expect(one.status).toBe('pending_unscheduled');
    await expect(host.decide('acknowledgeObligation', one)).rejects.toMatchObject(
      refused('not_allowed', /You can: reschedule/),
    );

    await host.decide('rescheduleObligation', one, { due: 'Friday', by: 'ann', reason: 'agreed' });
    await host.decide('acknowledgeObligation', one, { by: 'bob', reason: 'on it' });
    await host.decide('rescheduleObligation', one, { due: 'Monday', by: 'bob', reason: 'ill' });
    const { id, history } = await host.decide('rescheduleObligation', one, { due: null });

    expect(id).toBe(one.id);
    expect(history.slice(1).map(({ status, by, reason }) => [status, by, reason])).toEqual([
      ['pending', 'ann', 'agreed'],
      ['acknowledged', 'bob', 'on it'],
      ['pending', 'bob', 'ill'],
      ['pending_unscheduled', 'operator', 'for the test'],
    ]);
  });

  test.each([
    [{ status: 'kept' }, 'reported'],
    [{ status: 'kept', basis: 'evidenced' }, 'evidenced'],
    [{ status: 'dropped', basis: 'wont_do' }, 'wont_do'],
    [{ status: 'failed' }, null],
    [{ status: 'cancelled' }, null],
  ])('closing as %j twice changes nothing, and it reopens unscheduled', async (closing, basis) => {
    const host = await ledger();
    const one = await host.add({ due: 'Friday' });
    const closed = await host.decide('closeObligation', one, { ...closing, version: 1 });
    expect(closed).toMatchObject({ status: closing.status, basis, version: 2, urgency: null });
    expect(await host.decide('closeObligation', one, { ...closing, version: 1 })).toEqual(closed);

    expect(await host.decide('reopenObligation', one)).toMatchObject({
      status: 'pending_unscheduled',
      due: null,
      basis: null,
      closedAt: null,
    });
  });

  test('another closed status, a stale version or an unfitting basis changes nothing', async () => {
    const host = await ledger();
    const one = await host.add({ due: 'Friday' });
    const close = (fields) => host.decide('closeObligation', one, fields);
    await host.decide('acknowledgeObligation', one);

    await expect(close({ status: 'kept', version: 1 })).rejects.toMatchObject(
      refused('stale_version', /version 2/),
    );
    await expect(close({ status: 'dropped' })).rejects.toMatchObject(
      refused('invalid_input', /^basis: .*wont_do/),
    );
    await expect(close({ status: 'kept', basis: 'duplicate' })).rejects.toMatchObject(
      refused('invalid_input', /^basis: /),
    );
    await close({ status: 'kept' });
    await expect(close({ status: 'failed' })).rejects.toMatchObject(refused('not_allowed', /kept/));
    expect(await host.get(one)).toMatchObject({ status: 'kept', version: 3 });
  });

  test('superseding closes one and records its successor together, or does neither', async () => {
    const host = await ledger({ agent: { obligations: { capacity: 1 } } });
    const old = await host.add({ due: 'Friday' });
    const replace = (fields) =>
      host.decide('supersedeObligation', old, { statement: 'Send a summary', ...fields });

    await expect(replace({ due: 'whenever' })).rejects.toMatchObject(refused('invalid_input'));
    await expect(replace({ version: 7 })).rejects.toMatchObject(refused('stale_version'));
    expect(await host.list()).toMatchObject([{ status: 'pending' }]);

    const successor = await replace({ due: 'Monday' });
    expect((await replace({ due: 'Monday' })).id).toBe(successor.id);
    expect(await host.list()).toMatchObject([
      { status: 'superseded', successor: successor.id },
      { status: 'pending', statement: 'Send a summary', owedBy: 'Bob', owedTo: 'Ann' },
    ]);
  });

  test("one agent's obligation is not found through another", async () => {
    const host = await ledger();
    const { id } = await host.add();
    await host.host.createAgent({ id: 'other' });
    for (const name of ['getObligation', 'listOccurrences'])
      await expect(host.run(name, { agent: 'other', id })).rejects.toMatchObject(
        refused('not_found'),
      );
    await expect(
      host.decide('closeObligation', { id }, { agent: 'other', status: 'kept' }),
    ).rejects.toMatchObject(refused('not_found'));
  });

  test('the chart steps under stock XState', () => {
    const input = {
      id: 'o',
      at: 0,
      due: null,
      schedule: null,
      act: false,
      ages: false,
      review: [],
    };
    const actor = createActor(machines.obligation, { input }).start();
    expect(actor.getSnapshot().matches({ open: { standing: 'pending_unscheduled' } })).toBe(true);
    actor.send({ type: 'closed', status: 'kept', basis: 'reported', by: 'ann', reason: 'seen' });
    expect(actor.getSnapshot().value).toEqual({ closed: 'kept' });
  });
});

describe('lists', () => {
  async function mixed() {
    const host = await ledger();
    await host.add({ statement: 'undated', owedBy: 'Mary Ann' });
    await host.add({ statement: 'scheduled', due: '2030-01-10', kind: 'meeting', owedTo: 'Cy' });
    await host.add({ statement: 'long lead', due: '2030-01-20', leadDays: 30 });
    await host.add({ statement: 'soon', due: '2030-01-03' });
    await host.add({ statement: 'late', due: '2029-12-30' });
    await host.decide('closeObligation', await host.add({ statement: 'done' }), { status: 'kept' });
    return host;
  }

  test('the due list runs from overdue to unscheduled, page after page', async () => {
    const host = await mixed();
    const first = await host.run('listDue', { limit: 2 });
    await host.decide('closeObligation', first.items[0], { status: 'kept' });
    const rest = await host.run('listDue', { after: first.next });

    expect([...first.items, ...rest.items].map((item) => [item.statement, item.urgency])).toEqual([
      ['late', 'overdue'],
      ['soon', 'due_soon'],
      ['long lead', 'due_soon'],
      ['scheduled', 'scheduled'],
      ['undated', 'unscheduled'],
    ]);
  });

  test('lists filter by status, party and due', async () => {
    const host = await mixed();
    const having = async (filter) => statements(await host.list(filter));

    expect(await having({ status: 'kept' })).toEqual(['done']);
    expect(await having({ open: true })).not.toContain('done');
    expect(await having({ party: ' maryANN' })).toEqual(['undated']);
    expect(await having({ owedBy: 'ann' })).toEqual([]);
    expect(await having({ owedBy: 'cy' })).toEqual(['scheduled']);
    expect(await having({ dueAfter: '2030-01-03', dueBefore: '10 Jan 2030' })).toEqual([
      'scheduled',
      'soon',
    ]);
  });

  test('a date is overdue only once its day has ended in its zone', async () => {
    const host = await ledger();
    const one = await host.add({ due: '2030-01-01', timeZone: 'America/Los_Angeles' });
    await host.restartAfter(23 * HOUR - 1);
    expect((await host.get(one)).urgency).toBe('due_soon');
    await host.restartAfter(1);
    expect((await host.get(one)).urgency).toBe('overdue');
  });
});

describe('expiry', () => {
  test.each([
    ['14 days after its due', { due: '2030-01-11T09:00Z' }, 24, 'due_passed'],
    ['14 days after recording, if already late', { due: '2029-06-01' }, 14, 'due_passed'],
    ['90 days after recording, if undated', {}, 90, 'undated_aged'],
    ['within a year, however far its due', { due: '2035-01-01' }, 365, 'neglect'],
  ])('one that others owe expires %s', async (_, fields, days, basis) => {
    const host = await ledger();
    const one = await host.add(fields);
    await host.restartAfter(days * DAY - 1);
    expect((await host.get(one)).closedAt).toBeNull();
    await host.advance(1);
    const expired = await host.get(one);
    expect(expired).toMatchObject({ status: 'expired', basis, closedAt: one.expiresAt });
    expect(expired.history.at(-1)).toMatchObject({ by: 'host', reason: basis });
  });

  test('a new due moves the expiry', async () => {
    const host = await ledger();
    const one = await host.add({ due: '2030-01-02' });
    await host.decide('rescheduleObligation', one, { due: '2030-03-01' });
    await host.restartAfter(40 * DAY);
    expect((await host.get(one)).status).toBe('pending');
  });

  test("the agent's own obligations, and duties, never age out", async () => {
    const host = await ledger();
    await host.add({ owedBy: undefined, due: 'Friday' });
    await host.add({ owedBy: 'Default' });
    await host.add({ rrule: 'FREQ=YEARLY;COUNT=2', due: '2030-01-04T09:00Z' });
    await host.restartAfter(1_000 * DAY);
    expect(await host.list({ open: true })).toHaveLength(3);
  });

  test('at capacity a direct write or a reopening is refused', async () => {
    const host = await ledger({ agent: { obligations: { capacity: 1 } } });
    const closed = await host.add({ statement: 'one' });
    await host.decide('closeObligation', closed, { status: 'kept' });
    await host.add({ statement: 'two' });

    await expect(host.add()).rejects.toMatchObject(refused('capacity_exhausted'));
    await expect(host.decide('reopenObligation', closed)).rejects.toMatchObject(
      refused('capacity_exhausted'),
    );
  });
});
