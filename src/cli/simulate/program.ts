import type { Command } from 'commander';
import { type Action, repeatable } from '../shared/define.ts';

export function addSimulateCommand(program: Command, action: Action): void {
  program
    .command('simulate')
    .description('put the host through crashes and lying models in virtual time; needs no key')
    .argument('[setup]', 'a module with your agent, fake tools and invariants')
    .option('--seed <n>', 'the same seed gives the same runs (default: 1)')
    .option('--runs <n>', 'how many runs to play (default: 100)')
    .option('--days <n>', 'how long people keep coming in each run (default: 2)')
    .option('--hosts <n>', 'run a cluster of this many hosts, with its faults too')
    .option('--jobs <n>', 'play this many runs at once; the report is the same (default: 1)')
    .option('--guarantee <name>', 'check only this guarantee (repeatable)', repeatable)
    .option('--fault <name>', 'inject only this fault, or "none" (repeatable)', repeatable)
    .option('--agent <id>', 'with --config: whose settings to use')
    .option(
      '--out <file>',
      'where to save a failure, or a replay as played (default: pinhold-replay-DIGEST.json)',
    )
    .option('--replay <file>', 'play a saved run again, and show its timeline')
    .option('--json', 'print the report as JSON, and progress on stderr')
    .action(action(async () => (await import('./simulate.ts')).simulateCommand));
}
