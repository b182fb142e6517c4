/** Pieces that several wordings share. */

import type { Json } from '../../kernel/json.ts';
import { clip, headline } from '../../kernel/text.ts';
import { renderObjections } from '../../pins/render.ts';
import type { Finding } from '../../pins/verdicts.ts';
import type { Judged, Listener, NamedCall, NamedWork } from '../protocols/notices.ts';

/** In quotes, since a title often says how things will stand once the work is done. */
export function titleOf({ title }: NamedWork): string {
  return title === '' ? 'an earlier request' : `"${title}"`;
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `\n- ${line}`).join('');
}

/** Such as "Friday 4 January at 09:00". */
export function plainTime(at: number, { timeZone, locale }: Listener): string {
  return new Intl.DateTimeFormat(locale?.startsWith('en') ? locale : 'en-GB', {
    timeZone,
    weekday: 'long',
    day: 'numeric',
    month: 'long',
    hour: 'numeric',
    minute: '2-digit',
  }).format(at);
}

export function estimateCaveat(isEstimate: boolean): string {
  return isEstimate ? ' Its tokens are an estimate, as the model did not report them all.' : '';
}

/** What is unmet or objected to, and what is known of the rest. */
export function unmetIn(verdict: Judged | null | undefined): string {
  const { findings = [], objections = [], attempt } = verdict ?? {};
  const list = (title: string, some: Finding[]): string => {
    const lines = some.map(({ id, evidence }) => `${id}: ${headline(evidence, 300)}`);
    return lines.length > 0 ? `\n${title}:${bullets(lines)}` : '';
  };

  const failed = findings.filter(
    ({ status, by }) => status !== 'pass' && status !== 'waived' && by !== 'nobody',
  );
  if (failed.length + objections.length === 0) return '';
  const met = findings.filter(({ status }) => status === 'pass').map((finding) => finding.id);
  const open = findings.filter(({ by }) => by === 'nobody');
  return [
    list(`Not met when attempt ${attempt} was judged`, failed),
    objections.length > 0 ? `\nThe verifier objects:\n${renderObjections(objections)}` : '',
    met.length > 0 ? `\nMet: ${met.join(', ')}.` : '',
    list('Still open', open),
  ].join('');
}

export function technicalCall({ tool, args }: NamedCall, characters: number): string {
  return `${tool} ${args === undefined ? '[withheld]' : clip(JSON.stringify(args), characters)}`;
}

function spaced(name: string): string {
  return name.replace(/_+/g, ' ');
}

/** Such as `issue refund (order: 7, note: "late")`. Values stay exact, since they are what is approved. */
export function plainCall({ tool, args = null }: NamedCall, characters: number): string {
  const field = ([name, value]: [string, Json]): string =>
    `${/^\w+$/.test(name) ? spaced(name) : JSON.stringify(name)}: ${JSON.stringify(value)}`;
  const hasFields = typeof args === 'object' && !Array.isArray(args);
  const given = hasFields
    ? Object.entries(args ?? {})
        .map(field)
        .join(', ')
    : JSON.stringify(args);
  return given === '' ? spaced(tool) : `${spaced(tool)} (${clip(given, characters)})`;
}
