import { isRefusal, type Refusal, type RefusalCode } from '../../actors/kernel/refusal.ts';

/** What can stop a host from starting or from taking work. */
export type HostErrorCode =
  | 'bad_config'
  | 'bus_unreachable'
  /** The folder is left untouched, as it is after `data_too_new`. */
  | 'data_damaged'
  | 'data_in_use'
  | 'data_too_new'
  | 'host_closed'
  /** In a cluster: the write was cut off, and may or may not have been stored. */
  | 'outcome_unknown'
  /** The host failed while handling this input. Nothing of it was stored, and other work goes on. */
  | 'set_aside'
  /** The store cannot be opened, or a commit failed. Nothing was stored, so send it again. */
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
