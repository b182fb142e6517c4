import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** These replace a module, or set what cannot be unset, so each needs a process of its own. */
const APART = [
  'props/interpreter.test.ts',
  'test/bus/private-server.test.ts',
  'test/operations/tracing.test.ts',
  'test/workspace/per-commitment.test.ts',
];

const each = {
  // Some tests start real processes, and share few cores with the rest.
  testTimeout: 60_000,
  hookTimeout: 60_000,
  restoreMocks: true,
  unstubEnvs: true,
  // The simulator makes much garbage that lives only for a step.
  execArgv: ['--min-semi-space-size=32', '--max-semi-space-size=32'],
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/nats.ts', 'test/support/builds.ts'],
    // Many tests wait for other processes, so one worker more than there are cores keeps them busy.
    maxWorkers: Math.min(8, availableParallelism() + 1),
    projects: [
      { test: { ...each, name: 'apart', include: APART } },
      {
        test: {
          ...each,
          name: 'together',
          include: ['test/**/*.test.ts', 'props/**/*.test.ts'],
          exclude: APART,
          // A worker loads and warms up the host once, for all of its files.
          isolate: false,
        },
      },
    ],
  },
});
