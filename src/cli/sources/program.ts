import type { Command } from 'commander';
import { type Action, subcommands } from '../shared/define.ts';

export function addSourcesCommand(program: Command, action: Action): void {
  const sources = program
    .command('sources')
    .description('take up work that is assigned elsewhere, through an MCP server')
    .option('--agent <id>', 'which agent')
    .option('--json', 'print JSON');

  const add = subcommands(sources, action, async () => (await import('./sources.ts')).handlers);
  const named: typeof add = (name, description) =>
    add(name, description).argument('<name>', "the source's name");
  const decision: typeof add = (name, description) =>
    named(name, description)
      .option('--by <name>', 'who decides, for the record (default: operator)')
      .option('--reason <text>', 'why, for the record')
      .option('--expect-version <n>', 'change nothing unless it is still at this version');

  add('list', 'every source with its state, coverage and work (the default)');
  named('show', 'its last scan, and what became of each item');
  decision('save', 'add or replace it, which leaves it disabled').argument(
    '<file>',
    'its definition, in YAML or JSON',
  );
  named('preview', 'scan it and open nothing; exit with 1 unless the scan is complete');
  decision('enable', 'let it open commitments, after a complete preview');
  named('scan', 'scan it now, ahead of its interval');
  decision('disable', 'stop it, and cancel the open work that it brought');
  decision('remove', 'disable it and forget its definition');
}
