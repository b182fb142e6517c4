/** The ledger: who owes what to whom by when, recurring duties, reminders, and the notes that they are read from. */

import type { Feature } from '../../core/protocols/feature.ts';
import { eraseObligationsOf } from './erase.ts';
import { expireNote, expireObligation } from './expire.ts';
import { noteChart } from './note/chart.ts';
import { READER_SYSTEM, readerTool } from './note/reader.ts';
import { type LedgerNotices, wordings } from './notices.ts';
import { obligationChart } from './obligation/chart.ts';
import { withholdRecorded } from './obligation/exposures.ts';
import {
  addNamedObligations,
  chooseObligations,
  LEDGER_TOOLS,
  ledgerTools,
  obligationLines,
} from './obligation/in-turn.ts';
import { ledgerSettings } from './obligation/settings.ts';
import { followTraces } from './obligation/traces.ts';
import { guidanceFor, owedTo, scheduledIn } from './reminder/owed.ts';
import { reminderSettings } from './reminder/settings.ts';
import { REMINDER_TOOLS, reminderTools } from './reminder/tools.ts';

declare module '../../core/protocols/settings.ts' {
  interface FeatureSettings {
    obligations: typeof ledgerSettings;
    reminders: typeof reminderSettings;
  }
}
declare module '../../core/protocols/notices.ts' {
  interface Notices extends LedgerNotices {}
}
declare module '../../core/protocols/model.ts' {
  interface Roles {
    reader: true;
  }
}

export const ledger: Feature = {
  charts: [obligationChart, noteChart],
  settings: { obligations: ledgerSettings, reminders: reminderSettings },
  wordings,
  roles: {
    reader: {
      system: () => READER_SYSTEM,
      owes: readerTool,
      agentTools: 'none',
      whenDelayed: 'wait',
      // They quote its note, which must be erasable without rewriting the journal.
      hidesArguments: true,
    },
  },
  tools: {
    all: [...REMINDER_TOOLS, ...LEDGER_TOOLS],
    offered: (reader, turn) => [...reminderTools(reader), ...ledgerTools(reader, turn)],
  },
  guidance: guidanceFor,
  alsoOwed: owedTo,
  scheduled: scheduledIn,
  promptSection: obligationLines,

  titleOf(reads, kind, id) {
    if (kind === 'obligation') return reads.get('obligations', { id })?.statement ?? null;
    return kind === 'note' ? (reads.get('notes', { id })?.title ?? null) : undefined;
  },
  erase: eraseObligationsOf,
  finishErasing: followTraces,
  expire: { obligation: expireObligation, note: expireNote },

  on: {
    'turn.opening': (tx, { turn, words }) => chooseObligations(tx, turn, words),
    'model.calling': (tx, { turn }) => addNamedObligations(tx, turn),
    'work.withheld': (tx, { conversation, span }) => withholdRecorded(tx, conversation, span),
  },
};
