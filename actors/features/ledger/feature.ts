/** The ledger: who owes what to whom by when, recurring duties, and the notes that they are read from. */

import type { Feature } from '../../core/protocols/feature.ts';
import { eraseObligationsOf } from './erase.ts';
import { noteChart } from './note/chart.ts';
import { READER_SYSTEM, readerTool } from './note/reader.ts';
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

declare module '../../core/protocols/settings.ts' {
  interface FeatureSettings {
    obligations: typeof ledgerSettings;
  }
}
declare module '../../core/protocols/model.ts' {
  interface Roles {
    reader: true;
  }
}

export const ledger: Feature = {
  charts: [obligationChart, noteChart],
  settings: { obligations: ledgerSettings },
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
  tools: { all: LEDGER_TOOLS, offered: ledgerTools },
  promptSection: obligationLines,

  on: {
    'turn.opening': (tx, { turn, words }) => chooseObligations(tx, turn, words),
    'model.calling': (tx, { turn }) => addNamedObligations(tx, turn),
    'work.withheld': (tx, { conversation, span }) => withholdRecorded(tx, conversation, span),
    'conversation.erased': (tx, { conversation, who }) => eraseObligationsOf(tx, conversation, who),
  },
};
