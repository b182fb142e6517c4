import { Session } from 'node:inspector/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { withTimeout } from '../../src/connectors/platform/wire.ts';

async function collectGarbage() {
  // What was made in this turn of the event loop is kept until it ends.
  await nextTurn();
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
}

test('a call that hangs times out, even if garbage is collected meanwhile', async () => {
  const signals = [withTimeout(300), withTimeout(300, new AbortController().signal)];
  await collectGarbage();
  await vi.waitFor(
    () => expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]),
    5_000,
  );
});

test('a call ends with its connection, ahead of its timeout', () => {
  const connection = new AbortController();
  const signal = withTimeout(60_000, connection.signal);
  connection.abort();
  expect(signal.aborted).toBe(true);
});
