/** The ledger's commands and their flags. */

import type { Command } from 'commander';
import { attributed, versioned } from '../operate/program.ts';
import { type Action, repeatable, subcommands } from '../shared/define.ts';

const ID = ['<id>', "the obligation's id"] as const;
const NOTE = ['<id>', "the note's id"] as const;
const STATEMENT = ['<statement>', 'what is owed, in quotes'] as const;
const OCCURRENCE = ['<occurrence>', 'its instant, such as 2027-03-05T09:00+01:00'] as const;
const FORCE = ['--force-terminate', 'needed to end a duty for good'] as const;
const ZONE = ['--time-zone <zone>', "an IANA name (default: the speaker's)"] as const;

function filtered(command: Command): Command {
  return command
    .option('--status <status>', 'only those with this status')
    .option('--party <name>', 'only those owed by or to this party')
    .option('--owed-by <name>', 'only those owed by this party')
    .option('--owed-to <name>', 'only those owed to this party')
    .option('--due-before <due>', 'only those due by then')
    .option('--due-after <due>', 'only those due from then on')
    .option('--review <reason|any>', 'only those that need review')
    .option('--conversation <name>', 'only those that the people there may see');
}

function withTerms(command: Command): Command {
  return command
    .option('--owed-by <name>', 'a name or a role (default: the agent)')
    .option('--owed-to <name>', 'a name or a role (default: you)')
    .option('--kind <promise|meeting>', 'both parties owe a meeting')
    .option('--due <due>', 'such as "by Friday"; for a duty, the first, with an offset')
    .option(...ZONE)
    .option('--lead-days <n>', 'how long ahead it starts to matter (default: 3)')
    .option('--premise <text>', 'something that it rests on (repeatable)', repeatable)
    .option('--rrule <rule>', 'makes it a duty, such as "FREQ=WEEKLY;BYDAY=FR"')
    .option('--act', 'have the agent do it, as a commitment, each time it is due');
}

function placed(command: Command): Command {
  return command
    .option('--conversation <name>', 'where it belongs (default: one for its audience alone)')
    .option('--audience <name>', 'who else may see it; * is everyone (repeatable)', repeatable)
    .option('--untrusted', 'withhold it from the agent until a person confirms it');
}

function addViews(parent: Command, action: Action): void {
  const add = subcommands(parent, action, async () => (await import('./views.ts')).handlers);
  filtered(add('list', 'what is owed, most urgent first (the default)')).option(
    '--all',
    'closed ones too, oldest first',
  );
  add('show', 'one obligation with its history').argument(...ID);
  add('occurrences', "how a duty's past occurrences ended").argument(...ID);
  filtered(add('export', 'print the due list')).option(
    '--format <markdown|icalendar>',
    '(default: markdown)',
  );
}

function addDecisions(parent: Command, action: Action): void {
  const add = subcommands(parent, action, async () => (await import('./decisions.ts')).handlers);
  const decision: typeof add = (name, description) =>
    versioned(add(name, description)).argument(...ID);

  attributed(placed(withTerms(add('add', 'record an obligation or a duty'))))
    .argument(...STATEMENT)
    .option('--passage <text>', 'the words in which you saw it');
  decision('acknowledge', 'whoever owes it has it in hand');
  decision('reschedule', 'give it another due')
    .argument('<due>', 'such as "next Friday", or none')
    .option(...ZONE);
  decision('close', 'say how it turned out')
    .argument('<status>', 'kept, failed, dropped, or cancelled for a mistake')
    .option(
      '--basis <basis>',
      'kept: reported, evidenced or declared; dropped: not_an_obligation, no_longer_applies, wont_do or duplicate',
    )
    .option(...FORCE);
  decision('reopen', 'open a closed one again, with no due');
  withTerms(decision('supersede', 'replace it with another'))
    .argument(...STATEMENT)
    .option('--no-act', "stop acting on it; a duty's successor otherwise carries on")
    .option(...FORCE);
  decision('confirm', 'one that needs review stands as recorded');
  decision('satisfy', "a duty's current occurrence was done").argument(...OCCURRENCE);
  decision('waive', "let a duty's current occurrence go").argument(...OCCURRENCE);
  attributed(add('premise', 'tell all that rest on a premise what became of it'))
    .argument('<premise>', 'its text')
    .argument('<state>', 'changed or retracted');
}

function addNotes(parent: Command, action: Action): void {
  const note = parent.command('note').description('have obligations read out of notes');
  const add = subcommands(note, action, async () => (await import('./notes.ts')).handlers);

  add('list', 'every note (the default)');
  placed(add('add', 'send a note, and show what is read from it'))
    .argument('<file>', 'text or Markdown; - is standard input')
    .option('--title <text>', 'in place of its own')
    .option('--date <date>', 'when it was written, in place of what it declares')
    .option(...ZONE)
    .option('--locale <tag>', 'such as en-GB: settles whether 03/04 is in March or April')
    .option('--wait <seconds>', 'how long to wait for the reading (default: 120)')
    .option('--by <name>', 'who sends it (default: operator)');
  add('show', 'a note with what was read from it').argument(...NOTE);
  attributed(add('erase', 'erase it, and what only it supports, for good')).argument(...NOTE);
}

export function addObligationsCommand(program: Command, action: Action): void {
  const obligations = program
    .command('obligations')
    .description('keep the ledger of who owes what to whom, and of recurring duties')
    .option('--agent <id>', 'whose ledger (default: all to list, else the first agent)')
    .option('--json', 'print JSON');
  for (const add of [addViews, addDecisions, addNotes]) add(obligations, action);
}
