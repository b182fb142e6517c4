/** The commands for an agent that runs elsewhere. */

import type { Command } from 'commander';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { Action } from '../shared/define.ts';

function placed(command: Command): Command {
  return command
    .option('--agent <id>', 'which agent (default: the first with the "outside" setting)')
    .option('--conversation <name>', 'where its work is kept (default: mcp)');
}

export function addMcpCommands(program: Command, action: Action): void {
  placed(program.command('mcp'))
    .description('offer pins and commitments over MCP, on standard input and output')
    .option('--from <name>', 'whom the agent works for (default: operator)')
    .action(action(async () => (await import('./mcp.ts')).mcp));

  placed(program.command('gate'))
    .description('for a stop hook: end an attempt, and exit with 2 while work is owed')
    .option('--text <answer>', "the agent's final answer (default: from standard input)")
    .option('--wait <seconds>', 'how long to wait for the verdict (default: 120)')
    .option('--json', 'print {held, text}')
    // Bad usage is exit 2 elsewhere, which here would hold the agent for ever.
    .exitOverride((error) => {
      if (error.exitCode === 0) throw error;
      throw new PinholdError('not_run', error.message.replace(/^error: /, ''));
    })
    .action(action(async () => (await import('./gate.ts')).gate));
}
