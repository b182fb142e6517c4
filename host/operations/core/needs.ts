/** Everything that waits for a person, in one list. */

import { z } from 'zod';
import { waitReasonOf } from '../../../actors/core/protocols/commitment-status.ts';
import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import { waitFor } from '../../../actors/core/protocols/waits.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { ADVICE_TO_MODEL } from '../../../actors/kernel/quotes.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { flatMapped, rowsOf, type Sliced } from '../../../actors/kernel/slices.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { Reports } from '../../record/reports.ts';
import { agentsOf, keyedPage, mentions, searchField, sortKeyField } from '../define/across.ts';
import { mergePages, rising } from '../define/merge.ts';
import { named, operation } from '../define/operation.ts';
import { pageFields } from '../define/pages.ts';
import { commitmentSchema } from './commitment-shapes.ts';
import { commitmentItem } from './commitment-view.ts';
import { plainField, plainly, plainMessage } from './plain.ts';
import { titleFor } from './titles.ts';

/** In the order of the list: first what may have gone wrong outside, last what can wait. */
const NEED_KINDS = [
  'uncertain_write',
  'uncertain_send',
  'failed_send',
  'approval',
  'question',
  'access',
  'escalation',
  'allowance',
  'deadline',
  'attestation',
  'commitment_review',
] as const;

const needSchema = z.object({
  kind: z.enum(NEED_KINDS),
  id: z.string().describe('Of the receipt, delivery, commitment or obligation to decide about'),
  agent: z.string(),
  conversation: z.string(),
  since: z.iso.datetime(),
  title: z.string(),
  /** The question, the arguments of the call, or what went wrong. */
  detail: z.string(),
  commitment: z.string().nullable(),
  call: z
    .object({
      args: jsonSchema,
      task: z.string().nullable().describe('The title of the commitment that it was made for'),
      problem: z.string().nullable().describe('Why its result is unknown, or why it is held'),
    })
    .optional(),
  spent: commitmentSchema.shape.spent.optional(),
  review: z.array(z.string()).optional().describe('Why an obligation needs review'),
  /** To send with the decision, if it takes one. */
  version: z.int().nullable(),
  ...sortKeyField,
});

type Need = z.output<typeof needSchema>;

/** A need is described only if it is on the page. */
interface Found<Kind = Need['kind']> {
  kind: Kind;
  id: string;
  describe(
    isPlain?: boolean,
  ): Omit<Need, 'kind' | 'id' | 'agent' | 'conversation' | 'since' | 'sortKey'> & { since: number };
  origin: string;
  ordinal: number;
}

/** A kind of need that a feature adds, after the core's. */
export interface AddedNeed<Kind extends string> {
  kind: Kind;
  find(view: AgentReader, reports: Reports): Omit<Found, 'kind'>[];
}

function kindOf(view: AgentReader, { id, status }: CommitmentRow): Need['kind'] | undefined {
  if (status === 'escalated') return 'escalation';
  const commitment = view.peek('commitment', id);
  const need = waitFor(commitment && waitReasonOf(commitment))?.need;
  if (need) return need;

  const reviewAt = commitment?.context.reviewAt ?? Infinity;
  if (reviewAt > view.now) return undefined;
  const history = view.find('history', { commitment: id });
  const isSeenTo = history.some(({ at, by }) => at >= reviewAt && by !== null);
  return isSeenTo ? undefined : 'commitment_review';
}

function commitments(view: AgentReader): Sliced<Found[]> {
  const open = rowsOf(view, 'commitments', { agent: view.agent, closedAt: null }, 'ordinal');
  return flatMapped(open, (row) => {
    const { id, origin, ordinal, version } = row;
    const kind = kindOf(view, row);
    if (!kind) return [];

    const describe: Found['describe'] = (isPlain) => {
      const { wait, reviewAt } = view.peek('commitment', id)?.context ?? {};
      const changedAt = view.get('history', { commitment: id, version })?.at ?? row.createdAt;
      const { next, spent } = commitmentItem(view, row);
      return {
        spent,
        since: kind === 'commitment_review' ? (reviewAt ?? changedAt) : changedAt,
        title: titleFor(view, id, isPlain),
        detail:
          (kind === 'question' && wait?.question) ||
          (isPlain ? plainly(view, next, { commitment: id }) : next),
        commitment: id,
        version,
      };
    };
    return [{ kind, id, origin, ordinal, describe }];
  });
}

function calls(view: AgentReader, status: 'held' | 'uncertain'): Found[] {
  const rows = view.find('receipts', { agent: view.agent, status });
  return rows.map(({ id, origin, ordinal, at, tool, args, result }) => ({
    kind: status === 'held' ? 'approval' : 'uncertain_write',
    id,
    origin,
    ordinal,
    describe(isPlain) {
      const commitment = view.peek('call', id)?.context.commitments[0] ?? null;
      const task = commitment && titleFor(view, commitment, isPlain);
      const problem = isRefusal(result) ? result.error.message.replace(ADVICE_TO_MODEL, '') : null;
      return {
        since: at,
        title: tool,
        detail: `${JSON.stringify(args, null, 2)}${status === 'held' && problem ? `\n${problem}` : ''}`,
        call: { args, task, problem },
        commitment,
        version: null,
      };
    },
  }));
}

function sends(view: AgentReader): Found[] {
  return view
    .find('deliveries', { agent: view.agent, closedAt: null })
    .filter(({ state }) => state === 'uncertain' || state === 'failed')
    .map(({ id, conversation, ordinal, state, problem }) => ({
      kind: state === 'failed' ? 'failed_send' : 'uncertain_send',
      id,
      origin: conversation,
      ordinal,
      describe(isPlain) {
        const message = view.get('messages', { conversation, ordinal });
        const text = message && (isPlain ? plainMessage(view, message) : shownText(message));
        return {
          since: message?.at ?? view.now,
          title: headline(text ?? id),
          detail: problem ?? '',
          commitment: message?.commitment ?? null,
          version: null,
        };
      },
    }));
}

function* needsOf(view: AgentReader): Sliced<Found[]> {
  return [
    ...calls(view, 'uncertain'),
    ...sends(view),
    ...calls(view, 'held'),
    ...(yield* commitments(view)),
  ];
}

/** Sorts as text. */
function sortKeyOf(rank: number, agent: string, ordinal: number): string {
  return `${String(rank).padStart(2, '0')} ${agent} ${String(ordinal).padStart(15, '0')}`;
}

export function needOperations<Kind extends string>(added: AddedNeed<Kind>[]) {
  const kinds = [...NEED_KINDS, ...added.map(({ kind }) => kind)];
  const item = named('Need', needSchema.extend({ kind: z.enum(kinds) })) as z.ZodType<
    Omit<Need, 'kind'> & { kind: (typeof kinds)[number] }
  >;

  const listNeeds = operation({
    summary: 'What waits for a person: by kind, then by agent, then oldest first.',
    route: 'GET /api/needs',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string().optional(),
      search: searchField('title, detail or task'),
      ...pageFields,
      ...plainField,
    }),
    output: z.object({ items: z.array(item), next: z.string().nullable(), total: z.int() }),
    merge: (pages, input) => ({
      ...mergePages('sortKey', rising)(pages, input),
      total: pages.reduce((sum, { total }) => sum + total, 0),
    }),
    *run(core, { agent: only, search, limit, after = '', plain }) {
      const isWanted = ({ describe }: Pick<Found, 'describe'>): boolean => {
        const { title, detail, call } = describe(plain);
        return mentions(search, title, detail, call?.task);
      };
      // By kind, so that no sort has to go through all the agents' needs at once.
      const byKind = kinds.map(
        (): (Found<Need['kind'] | Kind> & { agent: string; sortKey: string })[] => [],
      );
      for (const agent of agentsOf(core, only).sort()) {
        const view = core.loop.view(agent);
        const needs = [
          ...(yield* needsOf(view)),
          ...added.flatMap(({ kind, find }) =>
            find(view, core.store.reports).map((found) => extended(found, { kind })),
          ),
        ];
        for (const found of needs.sort((a, b) => a.ordinal - b.ordinal)) {
          const rank = kinds.indexOf(found.kind);
          if (!search || isWanted(found))
            byKind[rank]?.push(
              extended(found, { agent, sortKey: sortKeyOf(rank, agent, found.ordinal) }),
            );
          yield;
        }
        yield;
      }
      const all = byKind.flat();

      const later = all.filter(({ sortKey }) => sortKey > after);
      const page = yield* keyedPage(later, limit, ({ kind, id, agent, origin, describe }) => {
        const { since, ...rest } = describe(plain);
        const conversation = core.observers.nameOf(origin);
        return { kind, id, agent, conversation, since: instant(since), ...rest };
      });
      return { ...page, total: all.length };
    },
  });
  return { listNeeds };
}
