import type { Command } from 'commander';
import type { Action } from '../shared/define.ts';

export function addChartCommand(program: Command, action: Action): void {
  program
    .command('chart')
    .description('export a statechart, or list them')
    .argument('[name]', 'such as commitment or turn')
    .option('--format <format>', 'xstate, json, mermaid or svg (default: xstate)')
    .action(action(async () => (await import('./chart.ts')).chart));
}
