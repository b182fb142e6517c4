/** From what a source lists to what the agent owes. */

import { assign, openCount } from '../../core/commitment/admission.ts';
import type { Attribution } from '../../core/protocols/commitment.ts';
import type { ConversationRow } from '../../core/protocols/rows.ts';
import { isIn } from '../../core/tables/audience.ts';
import { setResources } from '../../core/tools/backlog.ts';
import { isRefusal } from '../../kernel/refusal.ts';
import { atOnce, flatMapped, type Sliced } from '../../kernel/slices.ts';
import type { Reads } from '../../kernel/tables.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { futureTime } from '../../time/future.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import { personFor } from './definition.ts';
import type { AssignmentRow, SourceRow } from './kinds.ts';
import type { Item, Scan } from './protocol.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    assignments: Table<AssignmentRow, typeof OWNER>;
  }
}

type State = AssignmentRow['state'];

/** What a scan does with an item: opens a commitment, or leaves it in one of the stored states. */
export interface Plan {
  item: Item;
  outcome: State | 'new';
  person: string | undefined;
  commitment: string | null;
}

export function deliveryOf(reads: Reads, source: SourceRow): ConversationRow | undefined {
  const { agent, definition } = source;
  return reads.get('conversations', { agent, name: definition.delivery.conversation });
}

function refOf({ definition: { connection, tenant } }: SourceRow, { id }: Item): string {
  return JSON.stringify([connection, String(tenant).toLowerCase(), id]);
}

function keyOf({ agent, source, ref }: AssignmentRow): Partial<AssignmentRow> {
  return { agent, source, ref };
}

/** A row is brought up to date only by a scan, so its commitment has the last word. */
export function stateOf(reads: Reads, { state, commitment: id }: AssignmentRow): State {
  const commitment = id === null ? undefined : reads.get('commitments', { id });
  if (!commitment || commitment.closedAt === null) return state;
  return commitment.status === 'completed' ? 'completed' : 'ended';
}

export function rowsIn(reads: Reads, { agent, name }: SourceRow, state: State): AssignmentRow[] {
  return reads.find('assignments', { agent, source: name, state });
}

export function openRows(reads: Reads, source: SourceRow): AssignmentRow[] {
  return rowsIn(reads, source, 'open').filter((row) => stateOf(reads, row) === 'open');
}

/** Another source's hold on the same item, for the same person in the same conversation. */
function twinOf(
  reader: AgentReader,
  source: SourceRow,
  item: Item,
  person: string,
  origin: string | undefined,
): AssignmentRow | undefined {
  return reader
    .find('assignments', { agent: reader.agent, ref: refOf(source, item) })
    .find((row) => {
      const work =
        row.commitment === null ? undefined : reader.get('commitments', { id: row.commitment });
      return (
        work?.requester === person && work.origin === origin && stateOf(reader, row) !== 'ended'
      );
    });
}

/** Changes nothing, so a preview shows exactly what a scan would do. */
export function planFor(
  reader: AgentReader,
  source: SourceRow,
  items: readonly Item[],
): Sliced<Plan[]> {
  const { agent, settings } = reader;
  const delivery = deliveryOf(reader, source);
  let room = Math.min(
    settings.commitments ? settings.openCommitments - openCount(reader, agent) : 0,
    source.definition.capacity - openRows(reader, source).length,
  );

  const planOf = (item: Item): Plan => {
    const person = personFor(source.definition, item.requester);
    const held = (row: AssignmentRow): Plan => ({
      item,
      person,
      outcome: stateOf(reader, row),
      commitment: row.commitment,
    });

    const own = reader.get('assignments', { agent, source: source.name, ref: refOf(source, item) });
    if (own?.commitment) return held(own);
    if (person === undefined || (delivery && !isIn(delivery, person)))
      return { item, person: undefined, outcome: 'unmapped', commitment: null };

    const twin = twinOf(reader, source, item, person, delivery?.id);
    if (twin) return held(twin);
    return { item, person, outcome: room-- > 0 ? 'new' : 'deferred', commitment: null };
  };
  return flatMapped(items, (item) => [planOf(item)]);
}

function open(tx: AgentTransaction, source: SourceRow, item: Item, sender: string): string | null {
  const { id: conversation } = must(deliveryOf(tx, source), 'The delivery conversation');
  const due = item.due && futureTime('due', item.due, tx.now, zoneAndLocaleOf(tx.settings, sender));
  const heading = `Assigned in ${source.name} as ${item.id}: ${item.title}`;
  const opened = assign(tx, {
    key: `commitment:${source.name}-${item.id.replace(/[^\w.-]+/g, '-').slice(-64)}`,
    conversation,
    sender,
    text: [heading, item.url, item.body].filter(Boolean).join('\n\n'),
    deadline: !due || isRefusal(due) ? undefined : due.at,
    watcher: { kind: 'source', id: source.id },
  });
  if (isRefusal(opened)) return null;

  const resource = { kind: 'issue', ref: item.url || `${source.name} ${item.id}` } as const;
  setResources(tx, { id: opened.id, origin: conversation }, [resource]);
  return opened.id;
}

/** The commitment ends with the last source that stands behind it. */
function letGo(tx: AgentTransaction, row: AssignmentRow, who: Attribution): void {
  const { agent, ref, commitment } = row;
  tx.table('assignments', OWNER).patch(keyOf(row), { state: 'ended', missed: false });
  if (commitment !== null && !tx.get('assignments', { agent, ref, commitment, state: 'open' }))
    tx.send('commitment', commitment, { type: 'cancelled', ...who });
}

/** Once it has been seen to go, an item that is listed again is a new assignment. */
function recordAbsence(tx: AgentTransaction, source: SourceRow, row: AssignmentRow): void {
  const state = stateOf(tx, row);
  if (state === 'completed') {
    tx.table('assignments', OWNER).patch(keyOf(row), { state });
    return;
  }

  if (state === 'open') {
    // Finishing the work is often what takes it off the list, so its verdict gets time to come.
    const { status } = must(tx.get('commitments', { id: row.commitment ?? '' }), 'Its work');
    if (!row.missed && (status === 'in_progress' || status === 'verifying')) {
      tx.table('assignments', OWNER).patch(keyOf(row), { missed: true });
      return;
    }
    letGo(tx, row, { by: 'host', reason: `its source "${source.name}" no longer lists it` });
  }
  tx.table('assignments', OWNER).remove(keyOf(row));
}

export function takeItems(tx: AgentTransaction, source: SourceRow, items: readonly Item[]): void {
  for (const { item, person, ...plan } of atOnce(planFor(tx, source, items))) {
    const key = { agent: tx.agent, source: source.name, ref: refOf(source, item) };
    const commitment =
      plan.outcome === 'new' && person ? open(tx, source, item, person) : plan.commitment;
    const opened = commitment === null ? 'deferred' : 'open';
    const state = plan.outcome === 'new' ? opened : plan.outcome;

    const before = tx.get('assignments', key);
    if (before?.state === state && !before.missed) continue;
    const ordinal = before?.ordinal ?? tx.nextOrdinal();
    tx.table('assignments', OWNER).put({
      ...key,
      item: item.id,
      ordinal,
      state,
      commitment,
      missed: false,
    });
  }
}

/** The first `taken` of its items have been taken already. */
export function applyScan(
  tx: AgentTransaction,
  source: SourceRow,
  { items, coverage }: Scan,
  taken = 0,
): void {
  takeItems(tx, source, items.slice(taken));
  if (coverage !== 'complete') return;

  const listed = new Set(items.map((item) => refOf(source, item)));
  const watched = (['deferred', 'unmapped', 'open', 'ended'] as const).flatMap((state) =>
    rowsIn(tx, source, state),
  );
  for (const row of watched) if (!listed.has(row.ref)) recordAbsence(tx, source, row);
}

/** The open commitments that only this source stands behind. */
export function soleWork(reads: Reads, source: SourceRow): string[] {
  return openRows(reads, source).flatMap(({ agent, ref, commitment }) => {
    const holders = reads.count('assignments', { agent, ref, commitment, state: 'open' });
    return commitment !== null && holders === 1 ? commitment : [];
  });
}

export function withdrawAll(tx: AgentTransaction, source: SourceRow, who: Attribution): void {
  for (const row of openRows(tx, source)) letGo(tx, row, who);
  for (const state of ['deferred', 'unmapped'] as const)
    tx.table('assignments', OWNER).remove({ source: source.name, state });
}
