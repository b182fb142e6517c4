/** Decisions on several commitments at once. Each is made on its own, so one that is refused stops no other. */

import { api, type Item } from '../../data/api.ts';
import type { Action } from '../../ui/actions.tsx';
import { type Field, numberIn, REASON, type Values } from '../../ui/fields.tsx';
import { count, number } from '../../ui/format.ts';
import { DECISIONS, MEASURES } from './actions.tsx';

export type Row = Item<'searchCommitments'>;

export interface Refused {
  /** What could not be done to them, such as "resumed". */
  verb: string;
  rows: { row: Row; message: string }[];
}

type Report = (refused: Refused) => void;

/** Gives the sentence that says how it went. */
async function onEach(
  rows: Row[],
  verb: string,
  report: Report,
  decide: (row: Row) => Promise<unknown>,
): Promise<string> {
  const refused: Refused['rows'] = [];
  for (const row of rows)
    await decide(row).catch(({ message }: Error) => refused.push({ row, message }));
  report({ verb, rows: refused });
  const done = `${verb.charAt(0).toUpperCase()}${verb.slice(1)} ${rows.length - refused.length}`;
  return `${done} of ${count(rows.length, 'commitment')}.`;
}

function naming(rows: Row[], selected = rows): Pick<Action, 'of' | 'subject'> {
  const some = rows.length < selected.length;
  return {
    of: rows.map(({ id }) => id),
    subject: some
      ? `${number(rows.length)} of the ${number(selected.length)} selected`
      : count(rows.length, 'commitment'),
  };
}

function decideAll(rows: Row[], how: keyof typeof DECISIONS, report: Report): Action {
  const { operation, ...wording } = DECISIONS[how];
  return {
    ...wording,
    ...naming(rows),
    ends: how === 'resumed' ? undefined : { work: async () => rows },
    run: ({ reason = '' }) =>
      onEach(rows, how, report, ({ id, version }) => operation({ id, version, reason })),
  };
}

/** A reason that is given to many is no answer to the question of one. */
function canResume({ actions, spent, waitingFor }: Row): boolean {
  return actions.includes('resume') && !spent && waitingFor !== 'human_input';
}

function resumeAll(selected: Row[], report: Report): Action | false {
  const rows = selected.filter(canResume);
  const rest = ' The others are under way, or need an answer, a decision or higher limits.';
  return (
    rows.length > 0 && {
      ...decideAll(rows, 'resumed', report),
      ...naming(rows, selected),
      about: `Each is tried again, within what is left of its allowance.${rows.length < selected.length ? rest : ''}`,
    }
  );
}

const LIMITED = Object.keys(MEASURES) as (keyof typeof MEASURES)[];

/** Their limits differ, so it asks how much to add, and not for new totals. */
function raiseAll(selected: Row[], report: Report): Action | false {
  const rows = selected.filter(({ actions }) => actions.includes('raise'));
  const extras = LIMITED.filter((name) => rows.some(({ allowance }) => allowance.limit[name])).map(
    (name): Field => {
      const { length } = rows.filter(({ spent }) => spent === name);
      const hint = length > 0 ? `Used up by ${count(length, 'commitment')}.` : undefined;
      return { name, label: `Extra ${MEASURES[name].toLowerCase()}`, type: 'number', hint };
    },
  );

  async function run(values: Values): Promise<string> {
    const { deadline, reason = '' } = values;
    const given = LIMITED.filter((name) => numberIn(values[name]));
    if (given.length === 0 && !deadline)
      throw new Error('Give an amount to add, or a new deadline.');

    let stillStopped = 0;
    const said = await onEach(
      rows,
      'changed',
      report,
      async ({ id, version, allowance: { limit } }) => {
        // One that has no such limit must not be given one.
        const totals = given.flatMap((name) =>
          limit[name] ? [[name, limit[name] + Number(values[name])]] : [],
        );
        const allowance = Object.fromEntries(totals);
        const after = await api.raiseCommitment({ id, version, allowance, deadline, reason });
        if (after.spent || after.waitingFor === 'deadline' || after.status === 'escalated')
          stillStopped += 1;
      },
    );
    return stillStopped > 0 ? `${said} Still stopped: ${number(stillStopped)}.` : said;
  }

  return (
    rows.length > 0 && {
      label: 'Raise limits',
      ...naming(rows, selected),
      about:
        'Each amount is added to the present limit of each. Work that waited only for that goes on by itself. Escalated work must then be resumed.',
      look: rows.some(({ spent, waitingFor }) => spent || waitingFor === 'deadline')
        ? 'primary'
        : undefined,
      fields: [
        ...extras,
        { name: 'deadline', label: 'New deadline', hint: 'The same for all, such as "in 3 days".' },
        REASON,
      ],
      done: 'Saved.',
      run,
    }
  );
}

export function actionsOnAll(rows: Row[], report: Report): (Action | false)[] {
  return [
    resumeAll(rows, report),
    raiseAll(rows, report),
    decideAll(rows, 'closed', report),
    decideAll(rows, 'cancelled', report),
  ];
}
