/** Capture: a classifier turns requests into commitments, and promises into offers. */

import { z } from 'zod';
import type { Feature } from '../../core/protocols/feature.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import { intakeChart } from './chart.ts';
import { CLASSIFIER_SYSTEM, classifyTool } from './classifier.ts';
import { type CaptureNotices, wordings } from './notices.ts';
import { CAPTURE_MODES, intakeOf } from './protocol.ts';
import { addressingOf, releaseHeld, screen } from './screen.ts';
import {
  captureAfterTurn,
  captureMode,
  discardReadings,
  dropIntakes,
  eraseDecisions,
  removeCapture,
} from './start.ts';

const settings = {
  /** Whether a classifier turns requests into commitments, and promises into offers. */
  capture: z.enum(CAPTURE_MODES).default('off'),
};

declare module '../../core/protocols/settings.ts' {
  interface FeatureSettings {
    capture: typeof settings.capture;
  }
}
declare module '../../core/protocols/model.ts' {
  interface Roles {
    classifier: true;
  }
}
declare module '../../core/protocols/rows.ts' {
  interface MessageExtra {
    /** Open work that it may be about. */
    doubt?: { keys: string[]; because: 'unsure' | 'changed' };
  }
}

function doubtAbout({ extra }: MessageRow): string[] {
  if (!extra?.doubt) return [];
  const { keys, because } = extra.doubt;
  const why = because === 'changed' ? 'that has changed since it was sent' : 'the host cannot tell';
  return [
    `It may be about ${keys.join(' or ')}, but ${why}. If you can tell what is meant, call ` +
      'resume_commitment for open work or commit for new work. If not, ask.',
  ];
}

const FAILURES = 3;

/** Messages are answered without a classifier, so nothing else shows that capture has stopped working. */
const warnings: Feature['warnings'] = (reader) => {
  if (captureMode(reader) === 'off') return [];
  const { agent } = reader;
  const failed = reader
    .find('captures', { agent }, { newestFirst: true, limit: 2 * FAILURES })
    .filter(({ state }) => state !== 'classifying')
    .slice(0, FAILURES)
    .filter(({ state }) => state.endsWith('_unavailable'));
  if (failed.length < FAILURES) return [];
  const message = `Agent "${agent}" captures nothing: its last ${FAILURES} classifications failed. Check its classifier model; its captures say why.`;
  return [{ code: 'capture_failing', message }];
};

declare module '../../core/protocols/notices.ts' {
  interface Notices extends CaptureNotices {}
}

export const capture: Feature = {
  charts: [intakeChart],
  settings,
  wordings,
  withCommitments: { capture: 'enforce' },
  roles: {
    classifier: {
      system: () => CLASSIFIER_SYSTEM,
      owes: classifyTool,
      agentTools: 'none',
      // A message is answered whatever becomes of its classifier.
      whenDelayed: 'give_up',
    },
  },
  notesOn: doubtAbout,
  addressing: addressingOf,
  screen,
  warnings,
  on: {
    'turn.ended': (tx, { turn, reply }) => captureAfterTurn(tx, turn, reply),
    'reply.released': (tx, { turn, reply }) => captureAfterTurn(tx, turn, reply),
    'unread.dropped': (tx, { conversation, sender }) => dropIntakes(tx, conversation, sender),
    // An intake that is set aside must not keep its message from being answered.
    'conversation.faulted': (tx, { conversation }) => releaseHeld(tx, conversation),
    'history.rewound': (tx, { conversation }) => discardReadings(tx, conversation),
    'message.revoked'(tx, { message: { conversation, ordinal }, wasRead }) {
      tx.send('intake', intakeOf(conversation, ordinal), { type: 'dropped' });
      releaseHeld(tx, conversation);
      if (!wasRead) discardReadings(tx, conversation);
    },
    'actor.expired'(tx, { kind, id }) {
      if (kind === 'intake') removeCapture(tx, id);
    },
    'conversation.erased': (tx, { conversation }) => eraseDecisions(tx, conversation),
  },
};
