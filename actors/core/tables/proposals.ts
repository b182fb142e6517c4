import { removeDocument, writeDocument } from '../../kernel/documents.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';

/** Work that a model proposes to end, and that `sender` may confirm. */
export interface Proposal {
  turn: string;
  at: number;
  sender: string;
  items: {
    id: string;
    key: string;
    version: number;
    action: 'cancel' | 'close_incomplete';
    reason: string;
  }[];
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    proposal: Document<Proposal, typeof OWNER>;
  }
}

export function keepProposal(tx: AgentTransaction, origin: string, proposal: Proposal): void {
  writeDocument(tx, OWNER, { id: origin, origin }, 'proposal', proposal);
}

export function dropProposal(tx: AgentTransaction, origin: string): void {
  removeDocument(tx, OWNER, origin, 'proposal');
}
