import type { Command } from 'commander';
import type { Action } from '../shared/define.ts';

const EXAMPLES = `
Examples:
  pinhold when "end of next week" --tz Europe/Berlin
  pinhold when "FREQ=WEEKLY;BYDAY=FR" --from 2027-03-05T09:00 --tz Europe/Berlin
  echo '{"phrase": "tomorrow at 3", "tz": "Asia/Tokyo"}' | pinhold when --jsonl`;

export function addWhenCommand(program: Command, action: Action): void {
  program
    .command('when')
    .description('show how a due phrase or a recurrence rule resolves')
    .argument('[phrase...]', 'such as "by Friday", or an RFC 5545 rule')
    .option('--tz <zone>', 'an IANA time zone (default: UTC)')
    .option('--from <time>', "when it was said, or the rule's start (default: now)")
    .option('--locale <tag>', 'how to read 03/04, as in en-GB')
    .option('--count <n>', 'how many occurrences of a rule to show (default: 5)')
    .option('--json', 'print the answer as JSON')
    .option('--jsonl', 'answer each line of JSON on stdin with one line')
    .addHelpText('after', EXAMPLES)
    .action(action(async () => (await import('./when.ts')).when));
}
