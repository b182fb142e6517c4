/** Operations on assignment sources. */

import { z } from 'zod';
import { blockOn } from '../../../actors/core/agent/block.ts';
import { planFor, soleWork } from '../../../actors/features/sources/assignments.ts';
import { decide, findSource, save } from '../../../actors/features/sources/decisions.ts';
import { definitionSchema, shortNameSchema } from '../../../actors/features/sources/definition.ts';
import { isRefusal, refuse } from '../../../actors/kernel/refusal.ts';
import type { Core } from '../../engine/core.ts';
import { scanOnce } from '../../engine/features/sources.ts';
import { PinholdError, unlessRefused } from '../../kernel/errors.ts';
import { inSlices } from '../../kernel/slices.ts';
import { titleFor } from '../core/titles.ts';
import {
  acrossFields,
  agentsOf,
  foremost,
  keyedPage,
  mentions,
  searchField,
  sortKeyField,
} from '../define/across.ts';
import { attribution, auditedChange, change } from '../define/change.ts';
import { expectVersion } from '../define/command.ts';
import { mergePages, rising } from '../define/merge.ts';
import { named, ofFeature, operation } from '../define/operation.ts';
import { ordinalPageFields, pageFields, pageOf, pageSchema } from '../define/pages.ts';
import {
  assignmentItem,
  assignmentSchema,
  previewItem,
  previewSchema,
  type SourceItem,
  sourceItem,
  sourceSchema,
} from './sources-view.ts';

const oneSource = z.strictObject({ agent: z.string(), source: shortNameSchema });

const decision = oneSource.extend({
  /** If given, nothing changes unless the source is still at this version. */
  version: z.int().min(1).optional(),
  ...attribution,
});

function itemOf(core: Core, agent: string, source: string): SourceItem {
  const view = core.loop.view(agent);
  return sourceItem(view, unlessRefused(findSource(view, source)));
}

/** Tools made in code serve as a connection too, by the same naming as a server's. */
function assertConnection(core: Core, agent: string, connection: string): void {
  const { servers, tools } = core.agent(agent);
  const names = servers.map(({ name }) => name);
  if (names.includes(connection)) return;
  if ([...tools.keys()].some((tool) => tool.startsWith(`${connection}_`))) return;
  throw new PinholdError(
    'unprocessable',
    `connection: agent "${agent}" has no MCP server "${connection}". Add it under the agent's "mcp"${names.length > 0 ? `, or use one of: ${names.join(', ')}` : ''}.`,
  );
}

function switchSource(
  core: Core,
  type: 'enabled' | 'disabled' | 'removed',
  { agent, ...decided }: z.output<typeof decision>,
): Promise<undefined> {
  const { source: subject, by, reason } = decided;
  const entry = { action: `source.${type}`, subject, by, reason } as const;
  const cause = `${type.slice(0, -1)}_source`;
  return auditedChange(core, agent, cause, entry, (tx) => decide(tx, type, decided));
}

const NAME = { '<name>': { help: "the source's name", field: 'source' } };
const ON_SOURCE = {
  ...NAME,
  '--by <name>': 'who decides, for the record (default: operator)',
  '--reason <text>': 'why, for the record',
  ...expectVersion(),
};

function switching(verb: 'enable' | 'disable', summary: string, help: string) {
  return operation({
    summary,
    route: `POST /api/agents/{agent}/sources/{source}/${verb}`,
    rights: 'operator',
    input: decision,
    output: sourceSchema,
    commands: {
      [`sources ${verb}`]: {
        help,
        takes: ON_SOURCE,
        startsWork: verb === 'enable',
        says: ({ source, state }) => `${source} is ${state}.`,
      },
    },
    async run(core, input) {
      await switchSource(core, `${verb}d`, input);
      return itemOf(core, input.agent, input.source);
    },
  });
}

/** A source opens work in other people's names, so only the operator may change one. */
export const sourceOperations = ofFeature('sources', {
  listSources: operation({
    summary: "An agent's assignment sources, in order of name.",
    route: 'GET /api/agents/{agent}/sources',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), ...pageFields }),
    output: pageSchema(sourceSchema),
    commands: {
      'sources list': { help: 'every source with its state, coverage and work (the default)' },
    },
    run(core, { agent, limit, after }) {
      const view = core.loop.view(agent);
      const rows = view.find('sources', { agent }, { after, limit: limit + 1 });
      return pageOf(rows, limit, 'name', (row) => sourceItem(view, row));
    },
  }),

  searchSources: operation({
    summary: 'The assignment sources of all agents or of one, in order of name.',
    route: 'GET /api/sources',
    rights: 'agent',
    input: z.strictObject({
      ...acrossFields,
      search: searchField('name, connection, account or tenant'),
    }),
    output: pageSchema(sourceSchema.extend(sortKeyField)),
    merge: mergePages('sortKey', rising),
    *run(core, { agent, search, ...page }) {
      const found = yield* foremost(agentsOf(core, agent), page, {
        rowsOf: (agent) => core.store.find('sources', { agent }),
        keyOf: ({ name, agent }) => `${name} ${agent}`,
        isWanted: ({ name, definition: { connection, account, tenant } }) =>
          mentions(search, name, connection, account, tenant),
      });
      return yield* keyedPage(found, page.limit, ({ row: { id, agent } }) => {
        const row = core.store.get('sources', { id });
        return row && sourceItem(core.loop.view(agent), row);
      });
    },
  }),

  getSource: operation({
    summary: 'One source with its definition, the coverage of its last scan, and its work.',
    route: 'GET /api/agents/{agent}/sources/{source}',
    rights: 'agent',
    input: oneSource,
    output: sourceSchema,
    commands: {
      'sources show': { help: 'its last scan, and what became of each item', takes: NAME },
    },
    run: (core, { agent, source }) => itemOf(core, agent, source),
  }),

  saveSource: operation({
    summary:
      'Add a source or replace its definition. That disables it and cancels its work, unless no more than its interval or capacity changes.',
    route: 'POST /api/agents/{agent}/sources',
    rights: 'operator',
    input: decision.extend({
      definition: definitionSchema,
      reason: attribution.reason.default('saved'),
    }),
    output: sourceSchema,
    commands: {
      'sources save': {
        help: 'add or replace it; a change beyond its interval or capacity disables it',
        takes: { ...ON_SOURCE, '<file>': 'its definition, in YAML or JSON' },
        says: ({ source, state }) =>
          state === 'enabled'
            ? `${source} is saved, and stays enabled.`
            : `${source} is saved and disabled. Next: pinhold sources preview ${source}`,
      },
    },
    async run(core, { agent, definition, ...decided }) {
      assertConnection(core, agent, definition.connection);
      const { source: subject, by, reason } = decided;
      const entry = { action: 'source.saved', subject, by, reason } as const;
      await auditedChange(core, agent, 'save_source', entry, (tx) => save(tx, decided, definition));
      return itemOf(core, agent, decided.source);
    },
  }),

  previewSource: operation({
    summary: 'Scan a source and open nothing. A complete preview lets it be enabled.',
    route: 'POST /api/agents/{agent}/sources/{source}/preview',
    rights: 'operator',
    input: oneSource,
    output: previewSchema,
    commands: {
      'sources preview': {
        help: 'scan it and open nothing; exit with 1 unless the scan is complete',
        takes: NAME,
      },
    },
    isRepeatable: true,
    async run(core, { agent, source }) {
      const view = core.loop.view(agent);
      const row = unlessRefused(findSource(view, source));
      const block = blockOn(view);
      if (block && block.kind !== 'paused')
        throw new PinholdError('not_allowed', block.explanation);

      const { version } = sourceItem(view, row);
      const scan = await scanOnce(core, row, new AbortController().signal);
      await change(core, agent, 'preview_source', (tx) => {
        const current = findSource(tx, source, version);
        if (isRefusal(current)) return current;
        tx.send('source', row.id, { type: 'previewed', version, scan });
        return undefined;
      });
      const plans = await inSlices(core.clock, planFor(core.loop.view(agent), row, scan.items));
      const { coverage, problems } = scan;
      return {
        source: itemOf(core, agent, source),
        coverage,
        problems,
        items: plans.map(previewItem),
      };
    },
  }),

  enableSource: switching(
    'enable',
    'Let a previewed source open commitments. Work that it withdrew before stays closed.',
    'let it open commitments, after a complete preview',
  ),

  scanSource: operation({
    summary: 'Have an enabled source scan now, ahead of its interval.',
    route: 'POST /api/agents/{agent}/sources/{source}/scan',
    status: 202,
    rights: 'agent',
    input: oneSource,
    output: sourceSchema,
    commands: {
      'sources scan': {
        help: 'scan it now, ahead of its interval',
        takes: NAME,
        startsWork: true,
        says: ({ source }) => `A scan is asked for. See it with: pinhold sources show ${source}`,
      },
    },
    isRepeatable: true,
    async run(core, { agent, source }) {
      await change(core, agent, 'scan_source', (tx) => {
        const row = findSource(tx, source);
        if (isRefusal(row)) return row;
        if (!tx.peek('source', row.id)?.matches('enabled'))
          return refuse('not_allowed', `"${source}" is not enabled. Preview it, or enable it.`);
        const block = blockOn(tx);
        if (block) return refuse('not_allowed', block.explanation);
        return tx.send('source', row.id, { type: 'scan.asked' });
      });
      return itemOf(core, agent, source);
    },
  }),

  disableSource: switching(
    'disable',
    'Stop a source, and cancel the open commitments that only it stands behind.',
    'stop it, and cancel the open work that it brought',
  ),

  removeSource: operation({
    summary: 'Disable a source and forget its definition.',
    route: 'POST /api/agents/{agent}/sources/{source}/remove',
    rights: 'operator',
    input: decision,
    output: z.object({ source: z.string() }),
    commands: {
      'sources remove': {
        help: 'disable it and forget its definition',
        takes: ON_SOURCE,
        says: ({ source }) => `${source} is removed.`,
      },
    },
    async run(core, input) {
      await switchSource(core, 'removed', input);
      return { source: input.source };
    },
  }),

  listSourceWork: operation({
    summary: 'The open commitments that disabling or removing a source would cancel.',
    route: 'GET /api/agents/{agent}/sources/{source}/work',
    rights: 'agent',
    input: oneSource.extend(pageFields),
    output: pageSchema(z.object({ id: z.string(), title: z.string() })),
    run(core, { agent, source, limit, after = '' }) {
      const view = core.loop.view(agent);
      const ids = soleWork(view, unlessRefused(findSource(view, source)));
      const rows = ids.toSorted().flatMap((id) => (id > after ? { id } : []));
      return pageOf(rows, limit, 'id', ({ id }) => ({ id, title: titleFor(view, id) }));
    },
  }),

  listAssignments: operation({
    summary: 'What became of each item that a source listed, oldest first.',
    route: 'GET /api/agents/{agent}/sources/{source}/assignments',
    rights: 'agent',
    input: oneSource.extend(ordinalPageFields),
    output: pageSchema(named('Assignment', assignmentSchema)),
    run(core, { agent, source, limit, after }) {
      const view = core.loop.view(agent);
      unlessRefused(findSource(view, source));
      const rows = view.find('assignments', { agent, source }, { after, limit: limit + 1 });
      return pageOf(rows, limit, 'ordinal', (row) => assignmentItem(view, row));
    },
  }),
});
