/** A commitment's latest answer, which its verifier judges. */

import { type Holder, writeDocument } from '../../kernel/documents.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';

interface Answer {
  text: string;
  delivered: boolean;
  /** Set if it may be shown only once the work has passed. */
  isHeld?: true;
  attempt: number;
  turn?: string;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    answer: Document<Answer, typeof OWNER>;
  }
}

export function keepAnswer(tx: AgentTransaction, commitment: Holder, answer: Answer): void {
  writeDocument(tx, OWNER, commitment, 'answer', answer);
}
