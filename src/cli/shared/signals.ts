const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A launcher such as npm passes on the Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 500;

/**
 * Resolves on the first signal to stop, so that the command can wind down. A later one ends the
 * process at once, which is as safe as any crash.
 */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) process.exit(1);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
  });
}
