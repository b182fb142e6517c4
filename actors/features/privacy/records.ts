export interface IdentityRow {
  agent: string;
  identity: string;
  /** The same for all identities that have been linked. */
  person: string;
  /** The code that it has asked for, and when. */
  code: string | null;
  codeAt: number | null;
}

export interface ShareRow {
  agent: string;
  commitment: string;
  /** Where it may be shown besides its origin. */
  conversation: string;
  by: string;
  at: number;
}

/** Something that a conversation's model has read. All that follows it there draws on it. */
export interface Source {
  /** Such as `message`, `receipt` or `commitment`. */
  kind: string;
  id: string;
  ordinal: number;
  /** The turn that first read it, if that is known. */
  turn: string | null;
}

/** A source that belongs to another conversation, its `lender`. */
export interface BorrowedRow extends Source {
  agent: string;
  origin: string;
  /** How many times `origin` had been cleared. */
  clears: number;
  lender: string;
}
