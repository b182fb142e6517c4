import type { VNode } from 'preact';
import type { Item } from '../../data/api.ts';
import { Badge, Status } from '../../ui/parts.tsx';

export type Row = Item<'listDue'>;

const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeZone: 'UTC' });

/** As it stands in its own zone, which need not be the reader's. */
export function dueOf({ due }: Row): string {
  if (!due) return 'No due';
  const date = day.format(new Date(due.date));
  return due.time ? `${date}, ${due.time} ${due.timeZone}` : date;
}

/** An instant with its zone's offset, as it read on a clock there. */
export function occurrenceOf(at: string): string {
  return `${day.format(new Date(at.slice(0, 10)))}, ${at.slice(11, 16)}`;
}

export function partiesOf({ kind, owedBy, owedTo, reminder, act }: Row): string {
  if (reminder && !act) return `${owedBy} reminds ${owedTo}`;
  return kind === 'meeting' ? `${owedBy} and ${owedTo} meet` : `${owedBy} owes ${owedTo}`;
}

export function Standing({ of: { status, urgency, review, closedAt } }: { of: Row }): VNode {
  return (
    <>
      <Status of={urgency ?? status} /> {status === 'acknowledged' && <Status of={status} />}{' '}
      {review.length > 0 && !closedAt && <Badge tone="warn">Needs review</Badge>}
    </>
  );
}
