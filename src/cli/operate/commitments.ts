/** What agents owe and have sent, as lists and in detail. */

import { MEASURES } from '../../../actors/core/protocols/rows.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { clip, headline } from '../../../actors/kernel/text.ts';
import type {
  CommitmentDetail,
  CommitmentItem,
} from '../../../host/operations/core/commitment-shapes.ts';
import { allOf } from '../../../host/operations/define/route.ts';
import { describeSpend, indented, showCriteria, showVerdict } from '../output/parts.ts';
import type { Screen } from '../output/screen.ts';
import { showRows, tableOf } from '../output/tables.ts';
import type { Customs } from './custom.ts';
import { agentsOf } from './find.ts';

/** Of tool calls and of history. `--json` has all. */
const ROWS_SHOWN = 20;

function statusLabel({ status, waitingFor, waived }: CommitmentItem): string {
  if (status === 'completed' && waived.length > 0) return `${status} (${waived.length} waived)`;
  return waitingFor ? `${status} (${waitingFor})` : status;
}

function describeAllowance({ allowance: { limit, used } }: CommitmentDetail): string {
  return MEASURES.filter((measure) => limit[measure] !== undefined)
    .map((measure) => `${measure} ${Number(used[measure].toFixed(4))} of ${limit[measure]}`)
    .join(' · ');
}

function showDetail(screen: Screen, detail: CommitmentDetail): void {
  const { card, amendments, verdicts, receipts, history, answer, spend, resources } = detail;
  const heading = (text: string): void => {
    screen.line();
    screen.line(['bold', text]);
  };

  screen.line(['bold', detail.key], `: ${statusLabel(detail)}`);
  showRows(screen, [
    ['next', detail.next],
    ['id', `${detail.id}, version ${detail.version}`],
    ['asked', `by ${detail.requester}, of ${detail.agent}, in ${detail.conversation}`],
    ['deadline', detail.deadline ?? 'none'],
    ['allowance', describeAllowance(detail)],
    ['spend', describeSpend(spend.total)],
    ...Object.entries(spend.byRole).map(([role, part]) => ['', `${role}: ${describeSpend(part)}`]),
    ['actions', detail.actions.join(', ') || 'none'],
  ]);

  heading('Request');
  screen.line(indented(clip(detail.request.join('\n'), 2_000), 2));
  const cards = card ? [...amendments.map(({ replaced }) => replaced), card] : [];
  for (const [index, version] of cards.entries()) {
    heading(cards.length > 1 ? `Criteria, version ${index + 1} of ${cards.length}` : 'Criteria');
    const cause = amendments[index - 1];
    if (cause) {
      const why = headline(cause.reason ?? `said "${cause.words.join(' ')}"`, 400);
      screen.line(['dim', `  ${cause.by}, at ${cause.at}: ${why}`]);
    }
    showCriteria(screen, version);
    for (const verdict of verdicts.filter(({ cardVersion }) => cardVersion === index + 1)) {
      const { attempt, outcome, current } = verdict;
      heading(`Verdict on attempt ${attempt}: ${outcome}${current ? '' : ' (set aside)'}`);
      showVerdict(screen, verdict);
    }
  }
  if (answer) {
    heading("The agent's answer");
    screen.line(indented(clip(answer, 2_000), 2));
  }
  if (resources.length > 0) {
    heading('Linked');
    showRows(
      screen,
      resources.map((resource) => [Object.values(resource).filter(Boolean).join(' ')]),
    );
  }

  const isOpen = (status: string): boolean => status === 'held' || status === 'uncertain';
  const calls = receipts.filter(
    ({ status }, index) => isOpen(status) || index >= receipts.length - ROWS_SHOWN,
  );
  if (calls.length > 0) {
    heading(`Tool calls (${calls.length} of ${receipts.length})`);
    // What a person is to decide on is never shortened.
    showRows(
      screen,
      calls.map(({ id, status, tool, args }) => [
        id,
        status,
        `${tool} ${isOpen(status) ? JSON.stringify(args) : headline(JSON.stringify(args), 80)}`,
      ]),
    );
  }

  heading('History');
  showRows(
    screen,
    history
      .slice(-ROWS_SHOWN)
      .map(({ version, at, status, event, by, reason, call }) => [
        String(version),
        at,
        call ? `${event} ${call.tool ?? call.receipt}` : status,
        headline([by, reason].filter(Boolean).join(': ')),
      ]),
  );
}

export function showStatus(screen: Screen, detail: CommitmentDetail): void {
  screen.line(['bold', detail.key], ` is ${statusLabel(detail)}, at version ${detail.version}.`);
  if (detail.closedAt === null) screen.line(detail.next);
}

export const commitments: Customs = {
  listCommitments: {
    show: tableOf('No commitments.', (item) => {
      const { id, agent, key, next } = item;
      return { id, agent, key, status: statusLabel(item), next: headline(next) };
    }),
    showsOpenWork: ({ items }) => items.some(({ closedAt }) => closedAt === null),
  },

  getCommitment: { show: showDetail, showsOpenWork: ({ closedAt }) => closedAt === null },

  listReceipts: {
    async act({ call }) {
      const held = await call('listReceipts', { status: 'held' });
      const uncertain = await call('listReceipts', { status: 'uncertain' });
      return { items: [...held.items, ...uncertain.items], next: null };
    },
    show: tableOf('No call awaits a person.', ({ id, agent, status, tool, args }) => ({
      receipt: id,
      agent,
      status,
      call: `${tool} ${JSON.stringify(args)}`,
    })),
  },

  listAudit: {
    // One list across agents, with the decisions about the whole host.
    async act({ records, named: agent }, input) {
      const page = (after?: string) =>
        records.listAudit({ ...input, agent, after, limit: LIMITS.pageItems });
      return { items: await allOf(page), next: null };
    },
    show: tableOf(
      'No decision matches.',
      ({ at, agent, action, by, subject, conversation, reason }) => ({
        at,
        agent,
        action,
        by,
        about: subject ?? conversation,
        reason: reason && headline(reason),
      }),
    ),
  },

  sendSignal: {
    async act({ call, records, named }, input) {
      const woken: string[] = [];
      for (const agent of await agentsOf(records, named))
        woken.push(...(await call('sendSignal', { ...input, agent })).woken);
      return { woken };
    },
  },

  listDeliveries: {
    show: tableOf('No deliveries.', ({ id, agent, conversation, state, text, problem }) => ({
      id,
      agent,
      conversation,
      state,
      text: headline(text, 60),
      problem,
    })),
  },
};
