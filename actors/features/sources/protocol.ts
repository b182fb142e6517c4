import type { Attribution, CommitmentClosed } from '../../core/protocols/commitment.ts';
import type { Fault } from '../../kernel/transaction.ts';

export const SOURCE_STATES = ['disabled', 'previewed', 'enabled'] as const;
export type SourceState = (typeof SOURCE_STATES)[number];

/** `none`: the account was not verified, so no query was run. */
export const COVERAGES = ['complete', 'partial', 'none'] as const;

/** One piece of work that a source lists. */
export interface Item {
  id: string;
  title: string;
  requester: string;
  body: string;
  url: string;
  due: string;
}

export interface Scan {
  coverage: (typeof COVERAGES)[number];
  /** Why the coverage is not complete. */
  problems: string[];
  items: Item[];
}

/** A scan without what its items say. */
export interface ScanSummary extends Omit<Scan, 'items'> {
  at: number;
  found: number;
}

export interface SourceInput extends Attribution {
  id: string;
  everyMs: number;
}

export interface SourceContext extends SourceInput {
  /** Rises with each save, enabling and disabling. `by` and `reason` are of the last. */
  version: number;
  preview: ScanSummary | null;
  scan: ScanSummary | null;
}

export type SourceEvent =
  // From an operator.
  | ({ type: 'saved'; everyMs: number } & Attribution)
  /** Saved while enabled, with no more changed than its interval or capacity. */
  | ({ type: 'retuned'; everyMs: number } & Attribution)
  | { type: 'previewed'; version: number; scan: Scan }
  | ({ type: 'enabled' } & Attribution)
  | ({ type: 'disabled' } & Attribution)
  | ({ type: 'removed' } & Attribution)
  | { type: 'scan.asked' }

  // From the host.
  | { type: 'scanned'; scan: Scan; taken?: number }
  | { type: 'block.placed' }
  | CommitmentClosed
  | Fault;
