/** Memory: summaries of the history that no longer fits, and a search for the words themselves. */

import type { Feature } from '../../core/protocols/feature.ts';
import { endOf } from '../../core/tables/transcript.ts';
import { readDocument } from '../../kernel/documents.ts';
import { compactionChart } from './chart.ts';
import { compactIfDue, forgetFrom, presentThread } from './compact.ts';
import { searchTool, withdrawMessage, withdrawWithheld } from './search.ts';
import { memorySettings } from './settings.ts';
import { SUMMARISER_SYSTEM, summaryTool } from './summariser.ts';

declare module '../../core/protocols/settings.ts' {
  interface FeatureSettings {
    memory: typeof memorySettings;
  }
}
declare module '../../core/protocols/model.ts' {
  interface Roles {
    summariser: true;
  }
}

export const memory: Feature = {
  charts: [compactionChart],
  settings: { memory: memorySettings },
  roles: {
    summariser: {
      system: () => SUMMARISER_SYSTEM,
      owes: summaryTool,
      agentTools: 'none',
      whenDelayed: 'give_up',
      isChore: true,
      // A summary must be able to go without rewriting the journal.
      hidesArguments: true,
    },
  },
  tools: {
    all: [searchTool],
    // An agent that runs elsewhere keeps its own history, which the host could not take back.
    offered: ({ settings }, { silenceMs }) =>
      settings.memory.search === 'off' || silenceMs !== undefined ? [] : [searchTool],
  },
  summariesOf: (reader, thread) => readDocument(reader, thread, 'memory')?.summaries,

  on: {
    'model.replied': (tx, { turn }) => compactIfDue(tx, turn),

    'conversation.cleared': (tx, { conversation }) =>
      forgetFrom(tx, conversation, presentThread(tx, conversation), 0),
    'history.rewound'(tx, { conversation }) {
      const thread = presentThread(tx, conversation);
      forgetFrom(tx, conversation, thread, endOf(tx, thread));
    },
    'history.redacted': (tx, { conversation, thread, from }) =>
      forgetFrom(tx, conversation, thread, from),

    'message.revoked': (tx, { message }) => withdrawMessage(tx, message),
    'message.redacted': (tx, { message }) => withdrawMessage(tx, message),
    'work.withheld': (tx, { conversation, span }) => withdrawWithheld(tx, conversation, span),
  },
};
