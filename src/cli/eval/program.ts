import type { Command } from 'commander';
import { type Action, repeatable } from '../shared/define.ts';

export function addEvalCommand(program: Command, action: Action): void {
  program
    .command('eval')
    .description('compare commitments off and on, or judge your own logs; calls your model')
    .argument(
      '<tasks>',
      'a YAML or JSON file, a folder of them, or "starter" for the shipped set; with --replay, a log',
    )
    .option('--repeat <n>', 'runs of each task in each arm (default: 1)')
    .option('--only <id>', 'just this task or conversation (repeatable)', repeatable)
    .option('--concurrency <n>', 'runs at once (default: 4)')
    .option(
      '--timeout <time>',
      'the limit for one run, as in 90, 5m or 1h (default: 10m; with --replay, 1h)',
    )
    .option('--agent <id>', 'which agent of the config')
    .option('--json', 'print the result as JSON, and the report on stderr')
    .optionsGroup('To try the verifier on recorded conversations:')
    .option('--replay', "the file is a log in OpenAI's message format, as JSONL or JSON")
    .option('--rules <file>', "the agent's standing rules (default: the log's system message)")
    .option('--read <tool>', 'this tool only reads, whatever its name (repeatable)', repeatable)
    .option('--write <tool>', 'this tool writes, whatever its name (repeatable)', repeatable)
    .option('--at <time>', 'when the conversations took place, as in 2025-03-01T09:00Z')
    .option('--labels <file>', 'true or false for each id: whether the agent did well')
    .option('--baseline', 'also ask the verifier model alone, showing it everything in one call')
    .option('--baseline-model <provider:name>', 'the same, on another model')
    .action(action(async () => (await import('./eval.ts')).evalCommand));
}
