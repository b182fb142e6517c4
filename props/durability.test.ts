/**
 * The host is killed before a commit, straight after one, and on either side of an effect. The
 * database is in memory, so this does not test the disk: test/faults does.
 */

import { expect, test, vi } from 'vitest';
import { Loop } from '../host/engine/loop/loop.ts';
import { openStore } from '../host/record/open.ts';
import { SHAPES } from '../host/record/tables.ts';
import { play } from '../src/sim/play.ts';
import { checkGuarantee, checkPlans, situationsIn, TIMEOUT_MS } from './support/check.ts';

const ROLLBACKS = ['crash_before_commit', 'failed_commit', 'step_throws'];
const FAULTS = [...ROLLBACKS, 'crash_after_commit', 'bus_repeats', 'bus_delays', 'restart'];

test(
  'what was acknowledged survives and takes effect once, and nothing leaves before its commit',
  () =>
    checkGuarantee('durability', {
      runs: 20,
      cast: { agent: ['honest', 'honest', 'lying', 'writing', 'delegating', 'waiting'] },
      faults: FAULTS,
      reaches: ['completed', 'cancelled', 'stored_unacknowledged', 'never_stored', ...FAULTS],
    }),
  TIMEOUT_MS,
);

/** Listens to every loop from its making, since a host commits before `openHost` gives it out. */
function recordSteps() {
  const records = [];
  const { onCommit } = Loop.prototype;
  const heard = new WeakSet();
  const keep = (batch) => records.push(...batch.map(({ record }) => JSON.stringify(record)));

  const spy = vi.spyOn(Loop.prototype, 'onCommit').mockImplementation(function (listener) {
    if (!heard.has(this)) onCommit.call(this, keep);
    heard.add(this);
    onCommit.call(this, listener);
  });
  return { records, stop: () => spy.mockRestore() };
}

async function playAndRebuild(plan) {
  const { records, stop } = recordSteps();

  function inspect({ store }) {
    const replica = openStore(':memory:');
    const steps = records.map((record) => JSON.parse(record));
    for (const { changes } of steps)
      replica.transaction(() => changes.map((change) => replica.apply(change)));

    expect(steps.map(({ seq }) => seq)).toEqual(steps.map((_, index) => index + 1));
    for (const table of Object.keys(SHAPES))
      expect(replica.find(table, {}), table).toEqual(store.find(table, {}));
    replica.close();
  }
  return situationsIn(await play(plan, { guarantees: [], inspect }).finally(stop));
}

// A host that dies straight after a commit tells no listener of it, so that fault is left out.
test(
  'the step records, as JSON, rebuild every table in an empty store',
  () =>
    checkPlans(
      { runs: 10, faults: ROLLBACKS, reaches: ['completed', 'helper', ...ROLLBACKS] },
      playAndRebuild,
    ),
  TIMEOUT_MS,
);
