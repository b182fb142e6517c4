/** New versions of a card: what the requester's words may change, and what only an operator may. */

import { canonical, type Json } from '../kernel/json.ts';
import type { Reads } from '../kernel/tables.ts';
import { headline } from '../kernel/text.ts';
import { assembleCard, type Card, type Criterion, type DraftCard } from './cards.ts';
import { amendmentsOf, cardOf, requestOf } from './stored.ts';

/** A supplied card's criteria, the operator's checks and their guards, and all that an operator has changed. */
export function fixedCriteria(
  reads: Reads,
  commitment: string,
  cameWithCard: boolean,
): Criterion[] {
  const card = cardOf(reads, commitment);
  const amendments = amendmentsOf(reads, commitment);
  const first = (amendments[0]?.replaced ?? card).criteria;

  // The first version begins with the writer's criteria: see `assembleCard`.
  const added =
    requestOf(reads, commitment).checks.length + first.filter((one) => one.guard).length;
  const fixed = [
    ...first.slice(cameWithCard ? 0 : first.length - added).map(({ id }) => id),
    ...amendments.map(({ criterion }) => criterion),
  ];
  return card.criteria.filter(({ id }) => fixed.includes(id));
}

/** The writer's criteria in place of all that are not fixed. What it says of those counts for nothing. */
export function redrafted(card: Card, draft: DraftCard, fixed: readonly Criterion[]): Card {
  const own = draft.criteria.filter(({ id }) => fixed.every((one) => one.id !== id));
  const { criteria } = assembleCard({ ...draft, criteria: own }, { checks: [], protect: [] });
  return { summary: draft.summary || card.summary, criteria: [...criteria, ...fixed] };
}

/** Guards pass before any work is done, so they alone prove nothing. */
export function asksForAnything({ criteria }: Card): boolean {
  return criteria.some(({ guard, waived }) => !guard && !waived);
}

function lacking(card: Card, criteria: readonly Criterion[]): Criterion[] {
  const terms = ({ id: _, ...rest }: Criterion): string => canonical(rest as Json);
  const held = card.criteria.map(terms);
  return criteria.filter((criterion) => !held.includes(terms(criterion)));
}

const quoted = ({ text }: Criterion): string => `"${headline(text, 160)}"`;

function describeEdit(before: Criterion, after: Criterion): string {
  if (after.waived) return `waived ${quoted(after)}`;
  if (before.text !== after.text) return `changed ${quoted(before)} to ${quoted(after)}`;
  return `${before.waived ? 'reinstated' : 'changed the test of'} ${quoted(after)}`;
}

/** In one line, by the host's own comparison. Empty if only ids, order or summary differ. */
export function describeChange(before: Card, after: Card): string {
  const [gone, come] = [lacking(after, before.criteria), lacking(before, after.criteria)];
  const dropped = gone.filter(({ id }) => come.every((one) => one.id !== id));
  return [
    ...dropped.map((criterion) => `dropped ${quoted(criterion)}`),
    ...come.map((criterion) => {
      const old = gone.find(({ id }) => id === criterion.id);
      return old ? describeEdit(old, criterion) : `added ${quoted(criterion)}`;
    }),
  ].join('; ');
}
