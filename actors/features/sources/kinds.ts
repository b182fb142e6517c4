/** What assignment sources add to the host's actors, tables, events and effects. */

import type { Definition } from './definition.ts';
import type { SourceContext, SourceEvent, SourceInput, SourceState } from './protocol.ts';

export interface SourceRow {
  /** Its actor. */
  id: string;
  agent: string;
  name: string;
  definition: Definition;
}

/** `ended`: closed without being completed, or withdrawn with its source. */
export const ASSIGNMENT_STATES = ['deferred', 'unmapped', 'open', 'ended', 'completed'] as const;

/** What became of an item. It holds none of the item's words, and outlasts its source. */
export interface AssignmentRow {
  agent: string;
  source: string;
  /** The item's connection, tenant and id. */
  ref: string;
  item: string;
  ordinal: number;
  state: (typeof ASSIGNMENT_STATES)[number];
  commitment: string | null;
  /** Set when a complete scan missed it while it was being worked on. */
  missed: boolean;
}

declare module '../../kernel/transaction.ts' {
  interface Actors {
    source: { context: SourceContext; event: SourceEvent; input: SourceInput };
  }
  interface Announcements {
    source: { type: 'source'; source: string; state: SourceState | 'removed' };
  }
  interface Effects {
    /** Verify a source's account and run its queries. */
    scan: { kind: 'scan' };
  }
}
