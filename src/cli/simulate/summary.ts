/** A simulation's report, for people. */

import type { Progress, Report } from '../../sim/report.ts';
import type { Reach } from '../../sim/world/coverage.ts';
import type { Tally } from '../../sim/world/world.ts';

const WIDTH = 100;
const INDENT = 13;
/** A longer list of what was missed only says that there were too few runs. */
const MISSED_SHOWN = 8;

const figure = (amount: number): string => Math.round(amount).toLocaleString('en-US');

export function describeProgress({ runs, events, days }: Progress, planned: number): string {
  return `Run ${figure(runs)} of ${figure(planned)}: ${figure(events)} events, ${figure(days)} days`;
}

function row(label: string, items: string[]): string[] {
  const lines = [label.padEnd(INDENT)];
  for (const [index, item] of items.entries()) {
    const text = index < items.length - 1 ? `${item}, ` : item;
    const line = lines.pop() ?? '';
    if (index > 0 && line.length + text.length > WIDTH) lines.push(line, ' '.repeat(INDENT) + text);
    else lines.push(line + text);
  }
  return lines.map((line) => line.trimEnd());
}

function counts(tally: Tally): string[] {
  const entries = Object.entries(tally).sort(([, a], [, b]) => b - a);
  return entries.length > 0 ? entries.map(([name, count]) => `${figure(count)} ${name}`) : ['none'];
}

export function reportLines(
  { runs, events, steps, days, digest, outcomes, faults, coverage, failure }: Report,
  { seconds }: { seconds: number },
  isGenerated: boolean,
): string[] {
  const share = ({ reached, total }: Reach, what: string): string =>
    `${reached} of ${total} ${what}`;
  const { states, transitions } = coverage;
  const pace = `${figure(events / seconds)} events and ${(days / seconds).toFixed(1)} days a second`;
  const missed = [...states.missed, ...transitions.missed];

  return [
    ...row('Played', [
      `${figure(runs)} ${runs === 1 ? 'run' : 'runs'}`,
      `${figure(days)} simulated days`,
      `${figure(events)} events in ${figure(steps)} steps`,
    ]),
    ...row('Took', [`${seconds.toFixed(1)} s`, ...(failure || !isGenerated ? [] : [pace])]),
    ...row('Commitments', counts(outcomes)),
    ...row('Faults', counts(faults)),
    ...(isGenerated
      ? row('Chart', [share(states, 'states'), share(transitions, 'transitions')])
      : []),
    ...(isGenerated && missed.length <= MISSED_SHOWN
      ? missed.flatMap((name, index) => row(index === 0 ? 'Not reached' : '', [name]))
      : []),
    ...row('Digest', [digest]),
  ];
}
