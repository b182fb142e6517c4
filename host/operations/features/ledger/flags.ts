/** The arguments and flags that the ledger's commands share. */

import { z } from 'zod';
import { type CommandParameters, negated } from '../../define/command.ts';

export const OBLIGATION_ID = { '<id>': "the obligation's id" };
export const ZONE_FLAG = { '--time-zone <zone>': "an IANA name (default: the speaker's)" };

export const FILTER_FLAGS = {
  '--status <status>': 'only those with this status',
  '--party <name>': 'only those owed by or to this party',
  '--owed-by <name>': 'only those owed by this party',
  '--owed-to <name>': 'only those owed to this party',
  '--due-before <due>': 'only those due by then',
  '--due-after <due>': 'only those due from then on',
  '--review <reason|any>': 'only those that need review',
  '--conversation <name>': 'only those that the people there may see',
};

export const TERMS_FLAGS: CommandParameters = {
  '<statement>': 'what is owed, in quotes',
  '--owed-by <name>': 'a name or a role (default: the agent)',
  '--owed-to <name>': 'a name or a role (default: you)',
  '--kind <promise|meeting>': 'both parties owe a meeting',
  '--due <due>': 'such as "by Friday"; for a duty, the first, with a time of day',
  ...ZONE_FLAG,
  '--lead-days <n>': {
    help: 'how long ahead it starts to matter (default: 3)',
    schema: z.number(),
  },
  '--premise <text>': { help: 'something that it rests on', field: 'premises', repeats: true },
  '--rrule <rule>': 'makes it a duty, such as "FREQ=WEEKLY;BYDAY=FR"',
  '--act': 'have the agent do it, as a commitment, each time it is due',
};

export const PLACE_FLAGS: CommandParameters = {
  '--conversation <name>': 'where it belongs (default: one for its audience alone)',
  '--audience <name>': { help: 'who else may see it; * is everyone', repeats: true },
  '--untrusted': {
    help: 'withhold it from the agent until a person confirms it',
    field: 'trusted',
    schema: negated,
  },
};
