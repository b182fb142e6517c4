/** Everything that waits for a person, in one list. */

import { z } from 'zod';
import { ADVICE_TO_MODEL } from '../../../actors/core/call/actions.ts';
import { waitReasonOf } from '../../../actors/core/protocols/commitment-status.ts';
import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import { waitFor } from '../../../actors/core/protocols/waits.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { flatMapped, rowsOf, type Sliced } from '../../../actors/kernel/slices.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { requestOf } from '../../../actors/pins/stored.ts';
import type { Core } from '../../engine/core.ts';
import type { Reports } from '../../record/reports.ts';
import { named, operation } from '../define/operation.ts';
import { pageFields, pageOf } from '../define/pages.ts';
import { commitmentSchema } from './commitment-shapes.ts';
import { commitmentItem } from './commitment-view.ts';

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
  'obligation_review',
] as const;

const needSchema = named(
  'Need',
  z.object({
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
    /** To send with the decision, if it takes one. */
    version: z.int().nullable(),
  }),
);

export type Need = z.output<typeof needSchema>;

/** A need is described only if it is on the page. */
interface Found extends Pick<Need, 'kind' | 'id'> {
  describe(): Omit<Need, 'kind' | 'id' | 'agent' | 'conversation' | 'since'> & { since: number };
  origin: string;
  ordinal: number;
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

    const describe: Found['describe'] = () => {
      const { wait, reviewAt } = view.peek('commitment', id)?.context ?? {};
      const changedAt = view.get('history', { commitment: id, version })?.at ?? row.createdAt;
      const { next, spent } = commitmentItem(view, row);
      return {
        spent,
        since: kind === 'commitment_review' ? (reviewAt ?? changedAt) : changedAt,
        title: headline(requestOf(view, id).description),
        detail: (kind === 'question' && wait?.question) || next,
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
    describe() {
      const commitment = view.peek('call', id)?.context.commitments[0] ?? null;
      const task = commitment && headline(requestOf(view, commitment).description);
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
      describe() {
        const message = view.get('messages', { conversation, ordinal });
        return {
          since: message?.at ?? view.now,
          title: message ? headline(shownText(message)) : id,
          detail: problem ?? '',
          commitment: message?.commitment ?? null,
          version: null,
        };
      },
    }));
}

function obligations(view: AgentReader, reports: Reports): Found[] {
  return reports.obligationsToReview(view.agent).map((found) => ({
    ...found,
    kind: 'obligation_review',
    describe() {
      const row = must(view.get('obligations', { id: found.id }), 'The obligation');
      const { version, statement, review, createdAt } = row;
      return {
        since: view.get('obligation_changes', { obligation: row.id, version })?.at ?? createdAt,
        title: statement,
        detail: `It needs review: ${review.join(', ').replaceAll('_', ' ')}.`,
        commitment: null,
        version,
      };
    },
  }));
}

function* needsOf(core: Core, agent: string): Sliced<Found[]> {
  const view = core.loop.view(agent);
  return [
    ...calls(view, 'uncertain'),
    ...sends(view),
    ...calls(view, 'held'),
    ...(yield* commitments(view)),
    ...obligations(view, core.store.reports),
  ];
}

/** Sorts as text. */
function sortKeyOf(agent: string, { kind, ordinal }: Found): string {
  const rank = String(NEED_KINDS.indexOf(kind)).padStart(2, '0');
  return `${rank} ${agent} ${String(ordinal).padStart(15, '0')}`;
}

export const needOperations = {
  listNeeds: operation({
    summary: 'What waits for a person: by kind, then by agent, then oldest first.',
    route: 'GET /api/needs',
    rights: 'agent',
    input: z.strictObject({ agent: z.string().optional(), ...pageFields }),
    output: z.object({ items: z.array(needSchema), next: z.string().nullable(), total: z.int() }),
    *run(core, { agent: only, limit, after = '' }) {
      // By kind, so that no sort has to go through all the agents' needs at once.
      const byKind = NEED_KINDS.map((): (Found & { agent: string; place: string })[] => []);
      for (const agent of only === undefined ? [...core.agents.keys()].sort() : [only]) {
        for (const found of (yield* needsOf(core, agent)).sort((a, b) => a.ordinal - b.ordinal)) {
          const place = sortKeyOf(agent, found);
          byKind[NEED_KINDS.indexOf(found.kind)]?.push(extended(found, { agent, place }));
          yield;
        }
        yield;
      }
      const all = byKind.flat();

      const page = pageOf(
        all.filter(({ place }) => place > after),
        limit,
        ({ place }) => place,
        ({ kind, id, agent, origin, describe }): Need => {
          const { since, ...described } = describe();
          const conversation = core.observers.nameOf(origin);
          return { kind, id, agent, conversation, since: instant(since), ...described };
        },
      );
      return { ...page, total: all.length };
    },
  }),
};
