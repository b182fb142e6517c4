/** `pinhold sources`. */

import { type Definition, definitionSchema } from '../../../actors/features/sources/definition.ts';
import { count, headline } from '../../../actors/kernel/text.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import { describeProblems, validate } from '../../../host/kernel/input-problems.ts';
import type { Preview, SourceItem } from '../../../host/operations/features/sources-view.ts';
import { connect } from '../../api/client.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { loadSetup } from '../../config/setup.ts';
import { readYaml } from '../../config/yaml.ts';
import { acrossAgents, commonFlags, oneAgent, operate, showTable } from '../operate/operate.ts';
import { printJson, Screen } from '../output/screen.ts';
import type { Handler } from '../shared/define.ts';
import { allOf, hasRecords, type Records, whileStopped, withRecords } from '../shared/records.ts';

function showProblems(screen: Screen, problems: readonly string[]): void {
  for (const problem of problems) screen.line(['yellow', problem]);
}

function showSources(screen: Screen, items: SourceItem[]): void {
  showTable(
    screen,
    ['SOURCE', 'AGENT', 'STATE', 'COVERAGE', 'SCANNED', 'OPEN', 'DEFERRED', 'UNMAPPED'],
    items.map(({ source, agent, state, scan, work }) => [
      source,
      agent,
      state,
      scan?.coverage ?? '',
      scan?.at ?? 'never',
      ...[work.open, work.deferred, work.unmapped].map(String),
    ]),
    'No sources. Add one with: pinhold sources save NAME FILE',
  );
}

function showPreview(screen: Screen, { source, coverage, problems, items }: Preview): void {
  showTable(
    screen,
    ['ITEM', 'OUTCOME', 'REQUESTER', 'TITLE'],
    items.map(({ id, outcome, requester, title }) => [id, outcome, requester, headline(title, 60)]),
    'No items.',
  );
  screen.line(`Coverage: ${coverage}.`);
  showProblems(screen, problems);
  if (source.state === 'previewed')
    screen.line(['dim', `Next: pinhold sources enable ${source.source}`]);
}

/** A stopped host is opened with its credentials, as a preview calls the source's server. */
async function preview(given: RawFlags, source: string): Promise<number> {
  const { agent: named } = checkFlags(commonFlags, given);
  const run = async (records: Records): Promise<Preview> =>
    records.previewSource({ agent: await oneAgent(records, named), source });

  const setup = await loadSetup(given, 'records');
  const isStopped = (await hasRecords(setup)) && !(await connect(setup.data));
  const result = isStopped
    ? await whileStopped(await loadSetup(given, 'host'), run)
    : await withRecords(given, run);

  if (given.json) printJson(result);
  else showPreview(new Screen(process.stdout), result);
  return result.coverage === 'complete' ? 0 : 1;
}

function readDefinition(file: string): Definition {
  const { value, locate } = readYaml(file, 'invalid_input');
  const checked = validate(definitionSchema, value);
  if ('value' in checked) return checked.value;
  throw invalidInput(describeProblems(checked.problems, locate).join('\n'));
}

/** It may be the first thing done with a data folder. */
async function save(given: RawFlags, source: string, file: string): Promise<number> {
  const { agent: named, by, reason, expectVersion: version } = checkFlags(commonFlags, given);
  const definition = readDefinition(file);
  const run = async (records: Records): Promise<SourceItem> =>
    records.saveSource({
      agent: await oneAgent(records, named),
      source,
      definition,
      version,
      by,
      reason,
    });

  const setup = await loadSetup(given, 'records');
  const running = await connect(setup.data);
  const saved = await (running ? run(running) : whileStopped(setup, run));

  if (given.json) printJson(saved);
  else
    new Screen(process.stdout).line(
      `${source} is saved and disabled. Next: pinhold sources preview ${source}`,
    );
  return 0;
}

const decision = (operation: 'enableSource' | 'disableSource' | 'removeSource'): Handler =>
  operate({
    flags: commonFlags,
    startsWork: operation === 'enableSource',
    async act(records, { agent: named, by, reason, expectVersion: version }, [source = '']) {
      const agent = await oneAgent(records, named);
      return records[operation]({ agent, source, version, by, reason });
    },
    show: (screen, result) =>
      screen.line(`${result.source} is ${'state' in result ? result.state : 'removed'}.`),
  });

export const handlers = {
  list: operate({
    flags: commonFlags,
    act: (records, { agent: named }) =>
      acrossAgents(records, named, (agent, after) => records.listSources({ agent, after })),
    show: (screen, { items }) => showSources(screen, items),
  }),

  show: operate({
    flags: commonFlags,
    async act(records, { agent: named }, [source = '']) {
      const place = { agent: await oneAgent(records, named), source };
      const item = await records.getSource(place);
      const assignments = await allOf((after) => records.listAssignments({ ...place, after }));
      return { ...item, assignments };
    },
    show(screen, { assignments, ...item }) {
      const { connection, account, tenant, delivery, everyMinutes } = item.definition;
      showSources(screen, [item]);
      showProblems(screen, (item.state === 'enabled' ? item.scan : item.preview)?.problems ?? []);
      screen.line(
        `\nReads ${connection} as ${account} at ${tenant} every ${count(everyMinutes, 'minute')}, into "${delivery.conversation}".`,
      );
      screen.line(`Version ${item.version}, by ${item.by}: ${item.reason}\n`);
      showTable(
        screen,
        ['ITEM', 'STATE', 'COMMITMENT'],
        assignments.map(({ id, state, commitment }) => [id, state, commitment ?? '']),
        'No items.',
      );
    },
  }),

  scan: operate({
    flags: commonFlags,
    startsWork: true,
    act: async (records, { agent: named }, [source = '']) =>
      records.scanSource({ agent: await oneAgent(records, named), source }),
    show: (screen, { source }) =>
      screen.line(`A scan is asked for. See it with: pinhold sources show ${source}`),
  }),

  save,
  preview,
  enable: decision('enableSource'),
  disable: decision('disableSource'),
  remove: decision('removeSource'),
};
