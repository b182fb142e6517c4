import type { Fault } from '../../kernel/transaction.ts';

export interface WorkspaceInput {
  id: string;
  commitment: string;
  at: number;
  deadline: number;
}

export interface WorkspaceContext extends WorkspaceInput {
  closedAt: number | null;
}

export type WorkspaceEvent =
  | { type: 'term.changed'; deadline: number; closedAt: number | null }
  | { type: 'erased' }
  | { type: 'discarded' }
  | Fault;

export function workspaceOf(commitment: string): string {
  return `${commitment}.files`;
}

declare module '../../kernel/transaction.ts' {
  interface Actors {
    workspace: { context: WorkspaceContext; event: WorkspaceEvent; input: WorkspaceInput };
  }
}
