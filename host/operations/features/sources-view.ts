/** An assignment source as an operator sees it. */

import { z } from 'zod';
import {
  openRows,
  type Plan,
  rowsIn,
  stateOf,
} from '../../../actors/features/sources/assignments.ts';
import { definitionSchema } from '../../../actors/features/sources/definition.ts';
import type { AssignmentRow, SourceRow } from '../../../actors/features/sources/kinds.ts';
import { ASSIGNMENT_STATES } from '../../../actors/features/sources/kinds.ts';
import type { ScanSummary } from '../../../actors/features/sources/protocol.ts';
import { COVERAGES, SOURCE_STATES } from '../../../actors/features/sources/protocol.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { workTitle } from '../core/titles.ts';
import { anyEvent } from '../define/events.ts';
import { named, shaped } from '../define/operation.ts';

const covered = { coverage: z.enum(COVERAGES), problems: z.array(z.string()) };

const scan = z.object({ ...covered, at: z.string(), found: z.int() }).nullable();

export const sourceSchema = named(
  'Source',
  z.object({
    agent: z.string(),
    source: z.string(),
    /** `previewed` is disabled too, and may be enabled. */
    state: z.enum(SOURCE_STATES),
    version: z.int(),
    /** Who last saved, enabled or disabled it, and why. */
    by: z.string(),
    reason: z.string(),
    definition: definitionSchema,
    preview: scan,
    scan,
    /** What became of the listed work. This says nothing of coverage. */
    work: z.object({ open: z.int(), deferred: z.int(), unmapped: z.int() }),
  }),
);

export type SourceItem = z.output<typeof sourceSchema>;

const previewed = z.object({
  id: z.string(),
  title: z.string(),
  requester: z.string(),
  person: z.string().nullable(),
  outcome: z.enum([...ASSIGNMENT_STATES, 'new']),
});

export const previewSchema = z.object({
  source: sourceSchema,
  ...covered,
  items: z.array(previewed),
});

export const assignmentSchema = z.object({
  id: z.string(),
  state: z.enum(ASSIGNMENT_STATES),
  commitment: z.string().nullable(),
  title: z.string().optional().describe('Of its commitment, if it has one'),
});

export type AssignmentItem = z.output<typeof assignmentSchema>;

function scanItem(scan: ScanSummary | null): SourceItem['scan'] {
  return scan && { ...scan, at: instant(scan.at) };
}

export function sourceItem(view: AgentReader, row: SourceRow): SourceItem {
  const actor = must(view.peek('source', row.id), `Source ${row.id}`);
  const { preview, scan } = actor.context;
  const off = actor.matches({ off: 'previewed' }) ? 'previewed' : 'disabled';
  return shaped(sourceSchema, actor.context, {
    agent: row.agent,
    source: row.name,
    state: actor.matches('enabled') ? 'enabled' : off,
    definition: row.definition,
    preview: scanItem(preview),
    scan: scanItem(scan),
    work: {
      open: openRows(view, row).length,
      deferred: rowsIn(view, row, 'deferred').length,
      unmapped: rowsIn(view, row, 'unmapped').length,
    },
  });
}

export function assignmentItem(view: AgentReader, row: AssignmentRow): AssignmentItem {
  const { item: id, commitment } = row;
  const titled = commitment && { title: workTitle(view, commitment) };
  return { id, state: stateOf(view, row), commitment, ...titled };
}

export function previewItem({ item, person, outcome }: Plan): z.output<typeof previewed> {
  return shaped(previewed, item, { person: person ?? null, outcome });
}

export const sourceEvent = anyEvent.extend({
  type: z.literal('source'),
  source: z.string(),
  state: z.enum([...SOURCE_STATES, 'removed']),
});
