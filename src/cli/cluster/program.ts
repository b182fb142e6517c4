import type { Command } from 'commander';
import type { Action } from '../shared/define.ts';

export function addClusterCommands(program: Command, action: Action): void {
  const cluster = program
    .command('cluster')
    .description('move a data folder into the cluster at --cluster URL, or out of it');

  cluster
    .command('import')
    .description('copy the folder at --data into an empty cluster')
    .option('--shards <n>', 'the most hosts that can share the work (default: 24)')
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./transfer.ts')).importData));

  cluster
    .command('export')
    .description('copy the cluster into a new folder at --data')
    .option('--snapshot', "while hosts run; the copy's agents are then stopped")
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./transfer.ts')).exportData));
}
