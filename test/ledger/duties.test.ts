import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../support/rig.ts';
import { card, say, textOf, verdict } from '../support/script.ts';
import { ledger, refused } from './support.ts';

const WEEK = 7 * DAY;
const WEEKLY = {
  statement: 'Write the weekly report',
  owedBy: undefined,
  rrule: 'rrule:freq=weekly;byday=fr',
  due: '2030-01-04T09:00:00+01:00',
  timeZone: 'Europe/Berlin',
};
const ACT = { ...WEEKLY, act: true, conversation: 'main', audience: ['ann'] };
/** From the rig's start to the first occurrence. */
const TO_FIRST = 3 * DAY - HOUR;

const outcomes = async (host, duty) => (await host.occurrences(duty)).map(({ outcome }) => outcome);
const statuses = async (host) => (await host.commitments()).map(({ status }) => status);
const STUCK = { verifier: verdict('fail') };

describe('a duty', () => {
  test('an occurrence is named in any offset, a repeat changes nothing, and the next comes back', async () => {
    const host = await ledger();
    const duty = await host.add(WEEKLY);
    const satisfy = (occurrence) => host.decide('satisfyOccurrence', duty, { occurrence });

    const first = await satisfy('2030-01-04T03:00:00-05:00');
    expect(first.next).toBe('2030-01-11T09:00:00+01:00');
    expect(await satisfy('2030-01-04T08:00Z')).toEqual(first);

    const waived = await host.decide('waiveOccurrence', duty, {
      occurrence: first.next,
      by: 'ann',
    });
    expect(waived.next).toBe('2030-01-18T09:00:00+01:00');
    expect(await host.occurrences(duty)).toMatchObject([
      { occurrence: WEEKLY.due, outcome: 'satisfied', by: 'operator' },
      { occurrence: first.next, outcome: 'waived', by: 'ann' },
    ]);
  });

  test("a first due whose offset is not the speaker's needs its zone named", async () => {
    const fields = { ...WEEKLY, due: '2030-01-04T00:30+01:00', timeZone: undefined };
    await expect((await ledger()).add(fields)).rejects.toMatchObject(
      refused('invalid_input', /^timeZone: .*UTC.*Europe\/Berlin/),
    );
    const local = await ledger({ agent: { timeZone: 'Europe/Berlin' } });
    expect((await local.add(fields)).due.at).toBe('2030-01-04T00:30:00+01:00');
  });

  test('with a new rule it keeps its zone and goes on acting, unless told otherwise', async () => {
    const host = await ledger();
    const terms = { statement: 'Report', due: '2030-01-07T09:00+01:00', force_terminate: true };
    const replace = (duty, fields) =>
      host.decide('supersedeObligation', duty, { ...terms, ...fields });

    const daily = await replace(await host.add(ACT), { rrule: 'FREQ=DAILY' });
    expect(daily).toMatchObject({ act: true, due: { time: '09:00', timeZone: 'Europe/Berlin' } });
    expect((await replace(daily, { rrule: 'FREQ=WEEKLY', act: false })).act).toBe(false);
  });

  test('a wrong occurrence is a conflict that gives the current one, and waived is never done', async () => {
    const host = await ledger();
    const duty = await host.add(WEEKLY);
    const satisfy = (occurrence) => host.decide('satisfyOccurrence', duty, { occurrence });
    await host.decide('waiveOccurrence', duty, { occurrence: WEEKLY.due });

    const conflict = refused('occurrence_conflict', /current one is 2030-01-11T09:00:00\+01:00/);
    await expect(satisfy(WEEKLY.due)).rejects.toMatchObject(conflict);
    await expect(satisfy('2030-01-18T08:00Z')).rejects.toMatchObject(conflict);
    await expect(satisfy('2030-01-11T09:00')).rejects.toMatchObject(
      refused('invalid_input', /offset/),
    );
    expect(await outcomes(host, duty)).toEqual(['waived']);
  });

  test('ending it needs force_terminate, and it is neither rescheduled nor reopened', async () => {
    const host = await ledger();
    const duty = await host.add(WEEKLY);
    const needsForce = refused('not_allowed', /force_terminate/);
    await expect(host.decide('closeObligation', duty, { status: 'kept' })).rejects.toMatchObject(
      needsForce,
    );
    await expect(
      host.decide('supersedeObligation', duty, { statement: 'x' }),
    ).rejects.toMatchObject(needsForce);
    await expect(
      host.decide('rescheduleObligation', duty, { due: 'Monday' }),
    ).rejects.toMatchObject(refused('not_allowed', /duty/));

    await host.decide('closeObligation', duty, { status: 'cancelled', force_terminate: true });
    await expect(host.decide('reopenObligation', duty)).rejects.toMatchObject(
      refused('not_allowed'),
    );
    await host.restartAfter(3 * WEEK);
    expect(await host.occurrences(duty)).toEqual([]);
  });

  test.each([
    ['satisfyOccurrence', 'kept'],
    ['waiveOccurrence', 'dropped'],
  ])('a rule that runs out closes it: after %s, as %s', async (last, status) => {
    const host = await ledger();
    const duty = await host.add({ ...WEEKLY, rrule: 'FREQ=WEEKLY;COUNT=2' });
    const { next } = await host.decide('satisfyOccurrence', duty, { occurrence: WEEKLY.due });
    const ended = await host.decide(last, duty, { occurrence: next });
    expect(ended).toMatchObject({ next: null, obligation: { status } });
    expect(await host.decide(last, duty, { occurrence: next })).toEqual(ended);
  });

  test('it catches up to the latest occurrence, however many went by, and records the rest', async () => {
    const host = await ledger();
    const duty = await host.add({ ...WEEKLY, rrule: 'FREQ=HOURLY' });
    await host.restartAfter(TO_FIRST + 250 * HOUR + MINUTE);

    expect((await host.get(duty)).due.at).toBe('2030-01-14T19:00:00+01:00');
    expect(await outcomes(host, duty)).toEqual(Array(250).fill('missed'));
  });

  test('a decision meets the current occurrence even if no timer has fired', async () => {
    const host = await ledger();
    const duty = await host.add(WEEKLY);
    host.clock.jump(TO_FIRST + 2 * WEEK);
    await host.decide('satisfyOccurrence', duty, { occurrence: '2030-01-18T08:00Z' });
    expect(await outcomes(host, duty)).toEqual(['missed', 'missed', 'satisfied']);
  });
});

describe('acting', () => {
  test('a commitment opens in its conversation when it is due, and completing it satisfies', async () => {
    const host = await ledger();
    const duty = await host.add(ACT);
    await host.restartAfter(TO_FIRST - 1);
    expect(host.model.counts()).toEqual({});

    await host.advance(MINUTE);
    const commitment = await host.commitment();
    expect(commitment).toMatchObject({ status: 'completed', conversation: 'main' });
    expect(textOf(host.model.requests.agent[0])).toMatch(/Write the weekly report.*2030-01-04/s);
    expect(await host.occurrences(duty)).toMatchObject([
      { outcome: 'satisfied', commitment: commitment.id },
    ]);
    expect(await host.notices()).toEqual([expect.stringMatching(/^Verified: /)]);
  });

  test("nobody's word satisfies it, and waiving it cancels its commitment", async () => {
    const host = await ledger({ script: STUCK });
    const duty = await host.add(ACT);
    await host.restartAfter(TO_FIRST);
    const occurrence = WEEKLY.due;

    const onlyProof = refused('not_allowed', /only the completion/);
    await expect(host.decide('satisfyOccurrence', duty, { occurrence })).rejects.toMatchObject(
      onlyProof,
    );
    await expect(
      host.decide('closeObligation', duty, { status: 'kept', force_terminate: true }),
    ).rejects.toMatchObject(onlyProof);

    await host.decide('waiveOccurrence', duty, { occurrence, by: 'ann' });
    expect((await host.commitment()).history.at(-1)).toMatchObject({
      status: 'cancelled',
      by: 'ann',
    });
    expect(await outcomes(host, duty)).toEqual(['waived']);
  });

  test('a cancelled commitment misses its occurrence, and none opens again for it', async () => {
    const host = await ledger({ script: STUCK });
    const duty = await host.add(ACT);
    await host.restartAfter(TO_FIRST);
    await host.operate('cancelCommitment');
    await host.restartAfter(DAY);
    expect([await outcomes(host, duty), await statuses(host)]).toEqual([['missed'], ['cancelled']]);
  });

  test('work that is still open gives way to the next occurrence', async () => {
    const host = await ledger({ script: STUCK });
    const duty = await host.add(ACT);
    await host.restartAfter(TO_FIRST);
    await host.advance(MINUTE);
    await host.restartAfter(WEEK);
    await host.advance(MINUTE);

    expect(await statuses(host)).toEqual(['closed_incomplete', 'escalated']);
    expect(await host.occurrences(duty)).toMatchObject([
      { outcome: 'missed', commitment: (await host.commitment(0)).id },
    ]);
  });

  test('a one-off starts as its day begins, and is kept only by its commitment', async () => {
    const host = await ledger({ script: { verifier: [verdict('pass'), verdict('fail')] } });
    const kept = await host.add({ act: true, due: '2030-01-02' });
    const failed = await host.add({ act: true, due: '2030-01-03' });
    await host.restartAfter(15 * HOUR);
    expect(await host.get(kept)).toMatchObject({ status: 'kept', basis: 'evidenced' });

    await host.restartAfter(DAY);
    await host.operate('closeCommitment', {}, 1);
    expect((await host.get(failed)).status).toBe('failed');
  });

  test("its commitment's key keeps words with accents whole", async () => {
    const host = await ledger();
    await host.add({ statement: 'Prüfe den Bericht', act: true, due: '2030-01-02' });
    await host.restartAfter(15 * HOUR);
    expect((await host.commitment(0)).key).toBe('commitment:prufe-den-bericht');
  });

  test('while no commitment can be opened it says why, and keeps trying', async () => {
    const host = await ledger();
    const duty = await host.add(ACT);
    const turn = (commitments) =>
      host.run('updateAgent', { settings: { commitments }, reason: 'x' });
    await turn(false);
    await host.restartAfter(TO_FIRST);
    await host.advance(3 * HOUR);
    expect((await host.get(duty)).problem).toMatch(/commitments are off/);

    await turn(true);
    await host.advance(HOUR);
    expect(await outcomes(host, duty)).toEqual(['satisfied']);
    expect((await host.get(duty)).problem).toBeNull();
  });

  test('one that is withheld waits for a person before it acts', async () => {
    const host = await ledger();
    const duty = await host.add({ ...ACT, premises: ['The client pays'] });
    await host.run('revisePremise', {
      premise: 'the client pays',
      state: 'retracted',
      reason: 'x',
    });
    await host.restartAfter(TO_FIRST + HOUR);
    expect(await statuses(host)).toEqual([]);

    await host.decide('confirmObligation', duty);
    expect(await statuses(host)).toEqual(['completed']);
  });
});

test('over a year with crashes and a three-week outage, each occurrence ends once', async () => {
  let week = 0;
  let hangs: string | undefined;
  const unlessHung = (reply) => (request) =>
    request.role === hangs ? new Promise(() => {}) : reply(request);
  const host = await ledger({
    script: {
      agent: unlessHung(() => say('Here is the report.')),
      writer: unlessHung(card('a')),
      verifier: unlessHung((request) => verdict(week % 13 === 5 ? 'fail' : 'pass')(request)),
    },
  });
  const duty = await host.add(ACT);
  const OUTAGE = [20, 21, 22];
  const expected = [];

  for (; week < 52; week++) {
    // Berlin's clocks are an hour ahead from the last Sunday of March to the last of October.
    const at = Date.UTC(2030, 0, 4 + 7 * week, week >= 13 && week <= 42 ? 7 : 8);
    const isWaived = week % 17 === 8;
    const isMissed = week === 20 || week === 21 || week % 13 === 5;
    expected.push([at, isWaived ? 'waived' : isMissed ? 'missed' : 'satisfied']);
    if (week === OUTAGE[0] || week === OUTAGE[1]) continue;

    // The outage ends days after its last occurrence. Otherwise the host is up as each one comes.
    const upAt = week === OUTAGE[2] ? at + 6 * DAY : at - MINUTE;
    await host.restartAfter(upAt - host.clock.now());
    if (isWaived)
      await host.decide('waiveOccurrence', duty, { occurrence: new Date(at).toISOString() });

    hangs = [undefined, 'agent', 'writer', 'verifier'][week % 4];
    await host.advance(MINUTE);
    hangs = undefined;
    await host.crash();
    await host.advance(5 * MINUTE);
    if (week === OUTAGE[0] - 1) host.kill();
  }

  const ended = await host.occurrences(duty);
  expect(ended.map(({ occurrence, outcome }) => [Date.parse(occurrence), outcome])).toEqual(
    expected,
  );
  expect(new Set(ended.map(({ occurrence }) => occurrence.slice(11, 16)))).toEqual(
    new Set(['09:00']),
  );

  const commitments = await host.commitments();
  const ran = ended.filter(({ commitment }) => commitment !== null);
  expect(ran.map(({ commitment }) => commitment)).toEqual(commitments.map(({ id }) => id));
  expect(ran).toHaveLength(52 - 2 - 3);
  expect(commitments.map(({ status }) => status === 'completed')).toEqual(
    ran.map(({ outcome }) => outcome === 'satisfied'),
  );
});
