/** Saving, previewing and showing assignment sources. */

import { definitionSchema } from '../../../actors/features/sources/definition.ts';
import { count, headline } from '../../../actors/kernel/text.ts';
import type { AssignmentItem, SourceItem } from '../../../host/operations/features/sources-view.ts';
import { checkFile, readYaml } from '../../config/yaml.ts';
import type { Screen } from '../output/screen.ts';
import { showTable, tableOf } from '../output/tables.ts';
import type { Customs } from './custom.ts';

function showProblems(screen: Screen, problems: readonly string[]): void {
  for (const problem of problems) screen.line(['yellow', problem]);
}

const showSources = tableOf(
  'No sources. Add one with: pinhold sources save NAME FILE',
  ({ source, agent, state, scan, work }: SourceItem) => ({
    source,
    agent,
    state,
    coverage: scan?.coverage ?? '',
    scanned: scan?.at ?? 'never',
    ...work,
  }),
);

export const sources: Customs = {
  listSources: { show: showSources },

  getSource: {
    async act({ call }, input) {
      const item = await call('getSource', input);
      return { ...item, assignments: (await call('listAssignments', input)).items };
    },
    show(screen, { assignments, ...item }: SourceItem & { assignments: AssignmentItem[] }) {
      const { connection, account, tenant, delivery, everyMinutes } = item.definition;
      showSources(screen, { items: [item] });
      showProblems(screen, (item.state === 'enabled' ? item.scan : item.preview)?.problems ?? []);
      screen.line(
        `\nReads ${connection} as ${account} at ${tenant} every ${count(everyMinutes, 'minute')}, into "${delivery.conversation}".`,
      );
      screen.line(`Version ${item.version}, by ${item.by}: ${item.reason}\n`);
      const rows = assignments.map(({ id, state, commitment }) => ({
        item: id,
        state,
        commitment,
      }));
      showTable(screen, rows, 'No items.');
    },
  },

  saveSource: {
    read: ({ file, ...input }) => ({
      ...input,
      definition: checkFile(definitionSchema, readYaml(String(file), 'invalid_input')),
    }),
    needs: { mayBeFirst: true },
  },

  previewSource: {
    needs: { credentials: true },
    show(screen, { source, coverage, problems, items }) {
      const rows = items.map(({ id, outcome, requester, title }) => ({
        item: id,
        outcome,
        requester,
        title: headline(title, 60),
      }));
      showTable(screen, rows, 'No items.');
      screen.line(`Coverage: ${coverage}.`);
      showProblems(screen, problems);
      if (source.state === 'previewed')
        screen.line(['dim', `Next: pinhold sources enable ${source.source}`]);
    },
    hasFailed: ({ coverage }) => coverage !== 'complete',
  },
};
