/**
 * Each occurrence of a duty ends once, in order and for a reason, each reminder is sent once and
 * not early, and every note is read or fails.
 */

import assert from 'node:assert';
import type { OccurrenceRow } from '../../../actors/features/ledger/obligation/kinds.ts';
import { isWithheld } from '../../../actors/features/ledger/obligation/protocol.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../actors/kernel/limits.ts';
import { instant } from '../../../actors/kernel/text.ts';
import { toolCallsOf } from '../world/record.ts';
import type { Hooks } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

const PERIODS_MS: Record<string, number> = {
  MINUTELY: MINUTE_MS,
  HOURLY: HOUR_MS,
  DAILY: DAY_MS,
  WEEKLY: 7 * DAY_MS,
};

/** The rules that commands give. Their occurrences are worked out here, by arithmetic in UTC. */
const PLAIN_RULE = /^FREQ=(MINUTELY|HOURLY|DAILY|WEEKLY)(?:;INTERVAL=(\d+))?;COUNT=(\d+)$/;

interface Duty {
  name: string;
  act: boolean;
  dues: number[];
  /** How many of its occurrences have ended, and the commitment that the next one has. */
  ended: number;
  commitment?: string;
}

export function ledger(world: World): Partial<Hooks> {
  const { tables, record } = world;
  const duties = new Map<string, Duty>();
  /** What people and agents have said of occurrences, as action, duty and time. */
  const said = new Set<string>();
  const opened = new Set<string>();
  /** Reminders that were sent, as id and due. */
  const sent = new Set<string>();

  const hear = (action: unknown, { id, occurrence }: Record<string, unknown>): void =>
    void said.add(`${action} ${id} ${Date.parse(String(occurrence))}`);
  const statusOf = ({ commitment: id }: Duty): string | undefined =>
    id && tables.get('commitments', { id })?.status;

  function trackDuty(id: string, statement: string): void {
    const input = record.acts.findLast((act) => act.input.statement === statement)?.input;
    const [, frequency, interval = 1, count] = PLAIN_RULE.exec(String(input?.rrule)) ?? [];
    if (!input || !frequency || input.timeZone !== 'UTC' || duties.has(id)) return;

    const [first, period] = [Date.parse(String(input.due)), PERIODS_MS[frequency] ?? 0];
    const dues = Array.from({ length: Number(count) }, (_, n) => first + n * period * +interval);
    duties.set(id, { name: statement.split(' ')[0] ?? id, act: !!input.act, dues, ended: 0 });
  }

  function checkOpening(id: string, key: string): void {
    const duty = [...duties.values()].find(({ name }) => key.startsWith(`commitment:${name}-`));
    if (!duty || opened.has(id)) return;
    opened.add(id);
    assert(duty.act, `${key} was opened for a duty that is not marked act.`);
    assert(!duty.commitment, `${key} is a second commitment for one occurrence.`);
    const due = duty.dues[duty.ended] ?? Infinity;
    assert(world.now >= due, `${key} was opened with no occurrence due.`);
    duty.commitment = id;
  }

  function checkEnding({ obligation, dueAt, outcome }: OccurrenceRow): void {
    const duty = duties.get(obligation);
    if (!duty) return;
    const what = `${duty.name} at ${instant(dueAt)} was ${outcome}`;
    assert(dueAt === duty.dues[duty.ended], `${what}, but that is not its next occurrence to end.`);

    const status = statusOf(duty);
    const isClosed = ['cancelled', 'closed_incomplete', 'failed'].includes(status ?? '');
    const hasReason = {
      satisfied: duty.act ? status === 'completed' : said.has(`satisfy ${obligation} ${dueAt}`),
      waived: said.has(`waive ${obligation} ${dueAt}`),
      missed: isClosed || world.now >= (duty.dues[duty.ended + 1] ?? Infinity),
    }[outcome];
    assert(
      hasReason && (outcome === 'satisfied' || status !== 'completed'),
      `${what} for no reason. Its commitment is ${status ?? 'not open'}.`,
    );
    assert(!status || isClosed || status === 'completed', `${what}, and its commitment goes on.`);
    world.saw(`occurrence_${outcome}`);
    duty.ended++;
    duty.commitment = undefined;
  }

  function checkSending(id: string): void {
    const row = tables.get('obligations', { id });
    const at =
      (row?.schedule
        ? tables
            .find('occurrences', { obligation: id })
            .findLast(({ outcome }) => outcome === 'satisfied')?.dueAt
        : row?.due?.startsAt) ?? Infinity;
    assert(world.now >= at, `The reminder ${id} was sent early.`);
    assert(!sent.has(`${id} ${at}`), `The reminder ${id} was sent twice for ${instant(at)}.`);
    sent.add(`${id} ${at}`);
    world.saw('reminder_sent');
  }

  return {
    onAct: ({ operation, input }) => hear(operation.replace('Occurrence', ''), input),

    onReply(call) {
      for (const { name, args } of toolCallsOf(call))
        if (name === 'settle_occurrence') hear(args.action, args);
    },

    onStep({ announcements }, changes) {
      for (const change of changes) {
        if (change.op !== 'put') continue;
        const { table, row } = change;
        if (table === 'obligations') trackDuty(String(row.id), String(row.statement));
        if (table === 'occurrences') checkEnding(row as unknown as OccurrenceRow);
      }
      for (const [, told] of announcements) {
        if (told.type === 'commitment') checkOpening(told.commitment, told.key);
        const reminder =
          told.type === 'message' && told.role === 'agent' && /^reminder:(\w+)/.exec(told.id)?.[1];
        if (reminder) checkSending(reminder);
        if (told.type === 'note') world.saw(`note_${told.status}`);
      }
    },

    whenCalm() {
      const past = (due: number | undefined): boolean => (due ?? Infinity) < world.now - MINUTE_MS;
      for (const row of tables.find('obligations', { closedAt: null, reminder: true, act: false }))
        assert(isWithheld(row) || !past(row.due?.at), `The reminder ${row.id} was never sent.`);
      for (const [id, duty] of duties) {
        const row = tables.get('obligations', { id, closedAt: null, erased: false });
        if (!row) continue;
        const { name, act, dues, ended, commitment } = duty;
        const isOver = commitment && tables.get('commitments', { id: commitment })?.closedAt;
        assert(ended < dues.length, `${name} is open, though all its occurrences have ended.`);
        assert(!isOver && !past(dues[ended + 1]), `An occurrence of ${name} never ended.`);
        assert(
          !act || !past(dues[ended]) || commitment || row.problem,
          `${name} is due, has no commitment, and does not say why.`,
        );
      }
    },

    atRest() {
      const note = tables.get('notes', { status: 'reading' });
      assert(!note || world.isBlocked, `The note ${note?.id} is being read for ever.`);
    },
  };
}
