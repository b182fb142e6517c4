import type { Command } from 'commander';
import { type Action, repeatable } from '../shared/define.ts';

export function addEvalCommand(program: Command, action: Action): void {
  program
    .command('eval')
    .description('compare your agent with commitments off and on; calls your model')
    .argument('<tasks>', 'a YAML or JSON file, a folder of them, or "starter" for the shipped set')
    .option('--repeat <n>', 'runs of each task in each arm (default: 1)')
    .option('--only <id>', 'just this task (repeatable)', repeatable)
    .option('--concurrency <n>', 'runs at once (default: 4)')
    .option('--timeout <time>', 'the limit for one run, as in 90, 5m or 1h (default: 10m)')
    .option('--agent <id>', 'which agent of the config')
    .option('--json', 'print the result as JSON, and the report on stderr')
    .action(action(async () => (await import('./eval.ts')).evalCommand));
}
