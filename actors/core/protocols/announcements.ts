/** What a step tells observers, once it is committed. */

import type { Json } from '../../kernel/json.ts';
import type { Card } from '../../pins/cards.ts';
import type { Finding, Judgement, Objection } from '../../pins/verdicts.ts';
import type { CommitmentStatus } from './commitment.ts';
import type { DeliveryState } from './delivery.ts';
import type { Role } from './model.ts';
import type { MessageRow, Spend } from './rows.ts';

interface AboutCommitment {
  commitment: string;
  key: string;
}

export type CoreAnnouncement =
  | {
      type: 'message';
      id: string;
      role: MessageRow['role'];
      text: string;
      statusLine?: string;
      commitment?: string;
    }
  | { type: 'delivery'; delivery: string; state: DeliveryState }
  | { type: 'turn.started'; turn: string; role: Role; cause: string }
  | { type: 'turn.ended'; turn: string; role: Role; ending: string }
  | { type: 'tool.called'; turn: string; role: Role; callId: string; name: string; args: Json }
  | {
      type: 'tool.returned';
      turn: string;
      role: Role;
      callId: string;
      name: string;
      isError: boolean;
      /** The start of the result. The receipt has all of it. */
      preview: string;
      /** Its id. The host's own tools leave none. */
      receipt?: string;
    }
  | { type: 'spend'; turn: string; role: Role; commitments: string[]; spend: Spend }
  | ({ type: 'commitment'; status: CommitmentStatus; version: number } & AboutCommitment)
  | ({ type: 'attempt'; attempt: number; turn: string } & AboutCommitment)
  /** `version` is given from the second on. */
  | ({ type: 'card'; card: Card; version?: number } & AboutCommitment)
  | ({
      type: 'verdict';
      outcome: Judgement['outcome'];
      current: boolean;
      summary: string;
      findings: Finding[];
      /** Left out where there are none. */
      objections?: Objection[];
    } & AboutCommitment);

declare module '../../kernel/transaction.ts' {
  interface Announcements {
    core: CoreAnnouncement;
  }
}
