/** What a command does beyond its row in the table of operations. */

import type { Fields } from '../../../host/operations/define/command.ts';
import type { Answer, OperationName } from '../../../host/operations/index.ts';
import type { RawFlags } from '../../config/flags.ts';
import type { Screen } from '../output/screen.ts';
import type { Needs, Records } from '../shared/records.ts';
import type { Call } from './find.ts';

export interface Session {
  call: Call;
  records: Records;
  /** From `--agent`. */
  named: string | undefined;
  isRunning: boolean;
}

export interface Custom<Result = unknown> {
  /** Completes the input before the records are opened, as from a file. */
  read?(input: Fields, flags: RawFlags): Fields | Promise<Fields>;
  needs?: Needs;
  /** In place of the one call. */
  act?(session: Session, input: Fields): Promise<Result>;
  show?(screen: Screen, result: Result): void;
  /** Whether what it shows has open work, which stands still without a running host. */
  showsOpenWork?(result: Result): boolean;
  /** Whether to exit with 1. */
  hasFailed?(result: Result): boolean;
}

export type Customs = { [Name in OperationName]?: Custom<Answer<Name>> };
