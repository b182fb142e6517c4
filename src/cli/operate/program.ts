/** The operator's commands, as far as `pinhold --help` lists them. */

import type { Command } from 'commander';
import type { Action } from '../shared/define.ts';

/** Their subcommands are rows of the table of operations. Each has its help, and that of `--agent`. */
const GROUPS = {
  commitments: ['see what agents owe, and decide about it', 'only this agent'],
  obligations: [
    'keep the ledger of who owes what to whom, and of recurring duties',
    'whose ledger (default: all to list, else the first agent)',
  ],
  sources: ['take up work that is assigned elsewhere, through an MCP server', 'which agent'],
} as const;

export function addGroup(program: Command, name: keyof typeof GROUPS): void {
  const [help, agentHelp] = GROUPS[name];
  program
    .command(name)
    .description(help)
    .option('--agent <id>', agentHelp)
    .option('--json', 'print JSON');
}

/** The table brings the host's code with it, so it is loaded only once a group is chosen. */
export async function fillGroup(chosen: Command, action: Action): Promise<void> {
  if (chosen.name() in GROUPS) (await import('./commands.ts')).addSubcommands(chosen, action);
}

export function addOperatorCommands(program: Command, action: Action): void {
  program.hook('preSubcommand', (_, chosen) => fillGroup(chosen, action));
  addGroup(program, 'commitments');

  program
    .command('health')
    .description('exit with 0 if the host is keeping its promises, else 1')
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./health.ts')).health));

  program
    .command('backup')
    .description('copy the records while work goes on')
    .argument('<path>', 'a new folder, which then opens with --data')
    .option('--tokens', 'also the tokens that the host has made')
    .option('--workspaces', "also the agents' and commitments' workspaces")
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./backup.ts')).backup));

  program
    .command('restore')
    .description('make the data folder anew from a backup')
    .argument('<backup>', 'a folder that `pinhold backup` made')
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./backup.ts')).restore));

  addGroup(program, 'obligations');
}
