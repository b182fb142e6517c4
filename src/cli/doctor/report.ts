import { count } from '../../../actors/kernel/text.ts';
import { describeSpend } from '../output/parts.ts';
import type { Screen, Span } from '../output/screen.ts';
import type { Check } from './check.ts';
import type { Report } from './checkup.ts';

const MARKS: Record<Check['status'], Span> = {
  pass: ['green', '✓'],
  warn: ['yellow', '!'],
  fail: ['red', '✗'],
  skipped: ['dim', '–'],
};

function labelOf({ role, name }: Check): string {
  return `${role ? `${role}: ` : ''}${name}`.replaceAll('_', ' ');
}

export function showReport(screen: Screen, { ok, checks, spend, seconds }: Report): void {
  const width = Math.max(...checks.map((check) => labelOf(check).length));
  let heading: string | undefined;

  for (const check of checks) {
    const group = check.role ? (check.model ?? 'No model') : 'This machine';
    if (group !== heading) {
      screen.line();
      screen.line(['bold', group]);
      heading = group;
    }

    const detail: Span = 'fix' in check ? check.detail : ['dim', check.detail];
    screen.line('  ', MARKS[check.status], ` ${labelOf(check).padEnd(width)}  `, detail);
    if ('fix' in check) screen.line(' '.repeat(width + 6), ['bold', 'Fix: '], check.fix);
  }

  const failed = checks.filter(({ status }) => status === 'fail').length;
  screen.line();
  screen.line(ok ? ['green', '✓ No check failed'] : ['red', `✗ ${count(failed, 'check')} failed`]);
  screen.line(['dim', `  ${describeSpend(spend)} · ${seconds} s`]);
}
