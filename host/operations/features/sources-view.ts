/** An assignment source as an operator sees it. */

import {
  openRows,
  type Plan,
  rowsIn,
  stateOf,
} from '../../../actors/features/sources/assignments.ts';
import type { Definition } from '../../../actors/features/sources/definition.ts';
import type { AssignmentRow, SourceRow } from '../../../actors/features/sources/kinds.ts';
import type { ScanSummary, SourceState } from '../../../actors/features/sources/protocol.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';

export type ScanItem = Omit<ScanSummary, 'at'> & { at: string };

export interface SourceItem {
  agent: string;
  source: string;
  /** `previewed` is disabled too, and may be enabled. */
  state: SourceState;
  version: number;
  /** Who last saved, enabled or disabled it, and why. */
  by: string;
  reason: string;
  definition: Definition;
  preview: ScanItem | null;
  scan: ScanItem | null;
  /** What became of the listed work. This says nothing of coverage. */
  work: { open: number; deferred: number; unmapped: number };
}

export interface AssignmentItem {
  id: string;
  state: AssignmentRow['state'];
  commitment: string | null;
}

export interface Preview extends Pick<ScanSummary, 'coverage' | 'problems'> {
  source: SourceItem;
  items: {
    id: string;
    title: string;
    requester: string;
    person: string | null;
    outcome: Plan['outcome'];
  }[];
}

function scanItem(scan: ScanSummary | null): ScanItem | null {
  return scan && { ...scan, at: instant(scan.at) };
}

export function sourceItem(view: AgentReader, row: SourceRow): SourceItem {
  const actor = must(view.peek('source', row.id), `Source ${row.id}`);
  const { version, by, reason, preview, scan } = actor.context;
  const off = actor.matches({ off: 'previewed' }) ? 'previewed' : 'disabled';
  return {
    agent: row.agent,
    source: row.name,
    state: actor.matches('enabled') ? 'enabled' : off,
    version,
    by,
    reason,
    definition: row.definition,
    preview: scanItem(preview),
    scan: scanItem(scan),
    work: {
      open: openRows(view, row).length,
      deferred: rowsIn(view, row, 'deferred').length,
      unmapped: rowsIn(view, row, 'unmapped').length,
    },
  };
}

export function assignmentItem(view: AgentReader, row: AssignmentRow): AssignmentItem {
  return { id: row.item, state: stateOf(view, row), commitment: row.commitment };
}

export function previewItem({ item, person, outcome }: Plan): Preview['items'][number] {
  const { id, title, requester } = item;
  return { id, title, requester, person: person ?? null, outcome };
}
