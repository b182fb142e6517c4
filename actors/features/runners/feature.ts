/** Turns that the host's own loop does not take: an outside agent calls in, or the host starts a runner. */

import { z } from 'zod';
import type { Feature } from '../../core/protocols/feature.ts';
import { HOUR_MS } from '../../kernel/limits.ts';
import { runningTurn } from './external-session.ts';
import { type RunnerNotices, wordings } from './notices.ts';
import { permissionAwaited } from './permissions.ts';
import { closeWrite, forgetSession, startRun } from './run.ts';

const outside = z
  .strictObject({ silenceHours: z.number().positive().max(8_760).default(24) })
  .optional();

declare module '../../core/protocols/settings.ts' {
  interface FeatureSettings {
    /** Set for an agent that runs elsewhere and calls in over MCP. The host calls no model for it. */
    outside: typeof outside;
  }
}

declare module '../../core/protocols/notices.ts' {
  interface Notices extends RunnerNotices {}
}

export const runners: Feature = {
  settings: { outside },
  wordings,
  silenceMs: ({ settings }) =>
    settings.outside && Math.round(settings.outside.silenceHours * HOUR_MS),
  awaited: permissionAwaited,
  settingsProblem: ({ handoff }, { outside }) =>
    handoff && outside && 'runner: an agent calls in from outside or has a runner, not both.',
  on: {
    'turn.handed_off': (tx, { turn }) => startRun(tx, turn),
    'history.rewound': (tx, { conversation }) => forgetSession(tx, conversation),
    // The step that was set aside may have been the run's last word.
    'conversation.faulted'(tx, { conversation }) {
      if (!tx.handoff) return;
      closeWrite(tx, conversation);
      const turn = runningTurn(tx, conversation);
      const problem = 'the host set a step aside';
      if (turn?.handoff) tx.send('turn', turn.id, { type: 'outside.failed', problem });
    },
  },
};
