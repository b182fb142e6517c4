import type { VNode } from 'preact';
import type { Item } from '../../data/api.ts';
import { day } from '../../ui/format.ts';
import { Badge, Status } from '../../ui/parts.tsx';
import { personOf } from '../../ui/prose.ts';

export type Row = Item<'listDue'>;

/** As it stands in its own zone, which need not be the reader's. */
export function dueOf({ due }: Row): string {
  if (!due) return 'No due';
  const date = day(due.date);
  return due.time ? `${date}, ${due.time} ${due.timeZone}` : date;
}

/** An instant with its zone's offset, as it read on a clock there. */
export function occurrenceOf(at: string): string {
  return `${day(at.slice(0, 10))}, ${at.slice(11, 16)}`;
}

export function partiesOf({ agent, kind, owedBy, owedTo, reminder, act }: Row): string {
  const [by, to] = [personOf(owedBy, agent), personOf(owedTo, agent)];
  if (reminder && !act) return `A reminder for ${to}`;
  return kind === 'meeting' ? `A meeting of ${by} and ${to}` : `Owed by ${by} to ${to}`;
}

export function Standing({ of: { status, urgency, review, closedAt } }: { of: Row }): VNode {
  return (
    <>
      <Status of={urgency ?? status} /> {status === 'acknowledged' && <Status of={status} />}{' '}
      {review.length > 0 && !closedAt && <Badge tone="warn">Needs review</Badge>}
    </>
  );
}
