/** What agents owe, as lists and in detail. */

import { z } from 'zod';
import { COMMITMENT_STATUSES } from '../../../actors/core/protocols/commitment.ts';
import { clip, headline } from '../../../actors/kernel/text.ts';
import type {
  CommitmentDetail,
  CommitmentItem,
} from '../../../host/operations/core/commitment-view.ts';
import { anyCase } from '../../config/schema.ts';
import { describeSpend, indented, showCriteria, showFindings } from '../output/parts.ts';
import type { Screen } from '../output/screen.ts';
import { table } from '../output/text.ts';
import { acrossAgents, commonFlags, findCommitment, operate, showTable } from './operate.ts';

/** Of tool calls and of history. `--json` has all. */
const ROWS_SHOWN = 20;

export function standingOf({ status, waitingFor }: CommitmentItem): string {
  return waitingFor ? `${status} (${waitingFor})` : status;
}

function describeAllowance({ allowance: { limit, used } }: CommitmentDetail): string {
  return (['attempts', 'calls', 'tokens', 'cost'] as const)
    .filter((measure) => limit[measure] !== undefined)
    .map((measure) => `${measure} ${Number(used[measure].toFixed(4))} of ${limit[measure]}`)
    .join(' · ');
}

function showDetail(screen: Screen, detail: CommitmentDetail): void {
  const { card, verdicts, receipts, history, answer, spend, resources } = detail;
  const heading = (text: string): void => {
    screen.line();
    screen.line(['bold', text]);
  };
  const rows = (lines: string[][]): void => {
    for (const line of table(lines)) screen.line(`  ${line}`);
  };

  screen.line(['bold', detail.key], `: ${standingOf(detail)}`);
  rows([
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
  if (card) {
    heading('Criteria');
    showCriteria(screen, card);
  }
  for (const { attempt, outcome, current, findings } of verdicts) {
    heading(`Verdict on attempt ${attempt}: ${outcome}${current ? '' : ' (set aside)'}`);
    showFindings(screen, findings);
  }
  if (answer) {
    heading("The agent's answer");
    screen.line(indented(clip(answer, 2_000), 2));
  }
  if (resources.length > 0) {
    heading('Linked');
    rows(resources.map((resource) => [Object.values(resource).filter(Boolean).join(' ')]));
  }

  const isOpen = (status: string): boolean => status === 'held' || status === 'uncertain';
  const calls = receipts.filter(
    ({ status }, index) => isOpen(status) || index >= receipts.length - ROWS_SHOWN,
  );
  if (calls.length > 0) {
    heading(`Tool calls (${calls.length} of ${receipts.length})`);
    // What a person is to decide on is never shortened.
    rows(
      calls.map(({ id, status, tool, args }) => [
        id,
        status,
        `${tool} ${isOpen(status) ? JSON.stringify(args) : headline(JSON.stringify(args), 80)}`,
      ]),
    );
  }

  heading('History');
  rows(
    history
      .slice(-ROWS_SHOWN)
      .map(({ version, at, status, by, reason }) => [
        String(version),
        at,
        status,
        headline([by, reason].filter(Boolean).join(': ')),
      ]),
  );
}

export const handlers = {
  list: operate({
    flags: commonFlags.extend({
      open: z.boolean().optional(),
      status: anyCase(z.enum(COMMITMENT_STATUSES)).optional(),
    }),
    act: (records, { agent: named, open, status }) =>
      acrossAgents(records, named, (agent, after) =>
        records.listCommitments({ agent, open, status, after }),
      ),
    show: (screen, { items }) =>
      showTable(
        screen,
        ['ID', 'AGENT', 'KEY', 'STATUS', 'NEXT'],
        items.map((item) => [item.id, item.agent, item.key, standingOf(item), headline(item.next)]),
        'No commitments.',
      ),
    showsOpenWork: ({ items }) => items.some(({ closedAt }) => closedAt === null),
  }),

  show: operate({
    flags: commonFlags,
    act: (records, { agent }, [name = '']) => findCommitment(records, agent, name),
    show: showDetail,
    showsOpenWork: ({ closedAt }) => closedAt === null,
  }),

  calls: operate({
    flags: commonFlags,
    async act(records, { agent: named }) {
      const withStatus = (status: 'held' | 'uncertain') =>
        acrossAgents(records, named, (agent, after) =>
          records.listReceipts({ agent, status, after }),
        );
      const [held, uncertain] = [await withStatus('held'), await withStatus('uncertain')];
      return { items: [...held.items, ...uncertain.items], next: null };
    },
    show: (screen, { items }) =>
      showTable(
        screen,
        ['RECEIPT', 'AGENT', 'STATUS', 'CALL'],
        items.map(({ id, agent, status, tool, args }) => [
          id,
          agent,
          status,
          `${tool} ${JSON.stringify(args)}`,
        ]),
        'No call awaits a person.',
      ),
  }),
};
