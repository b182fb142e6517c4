import { expect, onTestFinished, test, vi } from 'vitest';
import { watchStalls } from '../../src/cli/shared/stalls.ts';
import { waitOn } from '../host/fixtures.ts';
import { MINUTE, rig } from '../support/rig.ts';
import { commit, say } from '../support/script.ts';

test("a conversation's stall is told once, behind a full page of other conversations' work", async () => {
  const others = Array.from({ length: 100 }, (_, index) => `main-${index}`);
  const conversations = [...others, 'main'];
  const host = await rig({
    agent: { openCommitments: conversations.length },
    script: {
      agent: conversations.flatMap((key) => [
        commit(key),
        waitOn('external', { until: '5d' }, key),
        say('Later.'),
      ]),
    },
  });
  for (const conversation of conversations) await host.say('Do it', { conversation });

  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const warn = vi.fn();
  watchStalls(host.host, { agent: 'default', conversation: 'main' }, warn);
  await vi.advanceTimersByTimeAsync(MINUTE);

  expect(warn.mock.calls).toEqual([[expect.stringMatching(/^commitment:main: /)]]);
});
