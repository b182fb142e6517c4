/** Operations on assignment sources. */

import { z } from 'zod';
import { blockOn } from '../../../actors/core/agent/block.ts';
import { planFor } from '../../../actors/features/sources/assignments.ts';
import { decide, findSource, save } from '../../../actors/features/sources/decisions.ts';
import { definitionSchema, sourceNameSchema } from '../../../actors/features/sources/definition.ts';
import { isRefusal, refuse } from '../../../actors/kernel/refusal.ts';
import type { Core } from '../../engine/core.ts';
import { scanOnce } from '../../engine/effects/sources/runners.ts';
import { PinholdError, unlessRefused } from '../../kernel/errors.ts';
import {
  attribution,
  change,
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
  pageOf,
} from '../define/operation.ts';
import {
  type AssignmentItem,
  assignmentItem,
  type Preview,
  previewItem,
  type SourceItem,
  sourceItem,
} from './sources-view.ts';

const named = z.strictObject({ agent: z.string(), source: sourceNameSchema });

const decision = named.extend({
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

export const listSources = operation({
  summary: "An agent's assignment sources, in order of name.",
  input: z.strictObject({ agent: z.string(), ...pageFields }),
  run(core, { agent, limit, after }): Page<SourceItem> {
    const view = core.loop.view(agent);
    const rows = view.find('sources', { agent }, { after, limit: limit + 1 });
    return pageOf(
      rows,
      limit,
      ({ name }) => name,
      (row) => sourceItem(view, row),
    );
  },
});

export const getSource = operation({
  summary: 'One source with its definition, the coverage of its last scan, and its work.',
  input: named,
  run: (core, { agent, source }) => itemOf(core, agent, source),
});

export const saveSource = operation({
  summary: 'Add a source or replace its definition. Either leaves it disabled.',
  input: decision.extend({
    definition: definitionSchema,
    reason: attribution.reason.default('saved'),
  }),
  async run(core, { agent, definition, ...decided }): Promise<SourceItem> {
    assertConnection(core, agent, definition.connection);
    await change(core, agent, 'save_source', (tx) => save(tx, decided, definition));
    return itemOf(core, agent, decided.source);
  },
});

export const previewSource = operation({
  summary: 'Scan a source and open nothing. A complete preview lets it be enabled.',
  input: named,
  async run(core, { agent, source }): Promise<Preview> {
    const view = core.loop.view(agent);
    const row = unlessRefused(findSource(view, source));
    const block = blockOn(view);
    if (block && block.kind !== 'paused') throw new PinholdError('not_allowed', block.explanation);

    const { version } = sourceItem(view, row);
    const scan = await scanOnce(core, row, new AbortController().signal);
    const plans = await change(core, agent, 'preview_source', (tx) => {
      const current = findSource(tx, source, version);
      if (isRefusal(current)) return current;
      tx.send('source', row.id, { type: 'previewed', version, scan });
      return planFor(tx, row, scan.items);
    });
    const { coverage, problems } = scan;
    return {
      source: itemOf(core, agent, source),
      coverage,
      problems,
      items: plans.map(previewItem),
    };
  },
});

export const enableSource = operation({
  summary: 'Let a previewed source open commitments. Work that it withdrew before stays closed.',
  input: decision,
  async run(core, { agent, ...decided }): Promise<SourceItem> {
    await change(core, agent, 'enable_source', (tx) => decide(tx, 'enabled', decided));
    return itemOf(core, agent, decided.source);
  },
});

export const disableSource = operation({
  summary: 'Stop a source, and cancel the open commitments that only it stands behind.',
  input: decision,
  async run(core, { agent, ...decided }): Promise<SourceItem> {
    await change(core, agent, 'disable_source', (tx) => decide(tx, 'disabled', decided));
    return itemOf(core, agent, decided.source);
  },
});

export const removeSource = operation({
  summary: 'Disable a source and forget its definition.',
  input: decision,
  async run(core, { agent, ...decided }): Promise<{ source: string }> {
    await change(core, agent, 'remove_source', (tx) => decide(tx, 'removed', decided));
    return { source: decided.source };
  },
});

export const scanSource = operation({
  summary: 'Have an enabled source scan now, ahead of its interval.',
  input: named,
  async run(core, { agent, source }): Promise<SourceItem> {
    await change(core, agent, 'scan_source', (tx) => {
      const row = findSource(tx, source);
      if (isRefusal(row)) return row;
      if (!tx.peek('source', row.id)?.matches('enabled'))
        return refuse('not_allowed', `"${source}" is not enabled. Preview it, or enable it.`);
      return tx.send('source', row.id, { type: 'scan.asked' });
    });
    return itemOf(core, agent, source);
  },
});

export const listAssignments = operation({
  summary: 'What became of each item that a source listed, oldest first.',
  input: named.extend({ ...pageFields, after: ordinalCursor }),
  run(core, { agent, source, ...page }): Page<AssignmentItem> {
    const view = core.loop.view(agent);
    unlessRefused(findSource(view, source));
    return pageByOrdinal(
      (range) => view.find('assignments', { agent, source }, range),
      page,
      (row) => assignmentItem(view, row),
    );
  },
});
