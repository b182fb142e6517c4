/** What `--help` quotes. Apart, so that it can load this alone. */

/** Where `serve` listens unless told otherwise. */
export const DEFAULT_PORT = 7465;

export const LOG_LEVELS = ['silent', 'fatal', 'error', 'warn', 'info', 'debug', 'trace'] as const;
