import { isRefusal, type Refusal, type RefusalCode } from '../../actors/kernel/refusal.ts';

/** What can stop a host from starting or from taking work. */
export type HostErrorCode =
  | 'bad_config'
  | 'bus_unreachable'
  | 'data_damaged'
  | 'data_in_use'
  | 'data_too_new'
  | 'host_closed'
  | 'outcome_unknown'
  | 'set_aside'
  | 'store_unavailable';

/** An expected failure. Its message gives the cause and the fix, so no stack trace is needed. */
export class PinholdError extends Error {
  override readonly name: string = 'PinholdError';
  readonly code: RefusalCode | HostErrorCode;

  constructor(code: RefusalCode | HostErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function hostClosed(): PinholdError {
  return new PinholdError('host_closed', 'The host is closed. Open another.');
}

/** Inside the host a refusal is a value. At the library's edge it becomes a rejection. */
export function unlessRefused<T>(result: T | Refusal): T {
  if (isRefusal(result)) throw new PinholdError(result.error.code, result.error.message);
  return result;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
