import type { RawFlags } from '../../config/flags.ts';
import { resolvePath } from '../../config/load.ts';
import { printJson, Screen } from '../output/screen.ts';
import { withRecords } from '../shared/records.ts';

export async function backup(flags: RawFlags, given = ''): Promise<number> {
  // Resolved here, since a running host may have been started in another folder.
  const path = resolvePath(process.cwd(), given);
  const made = await withRecords(flags, (records) => records.backup({ path }));
  if (flags.json) {
    printJson(made);
    return 0;
  }

  const screen = new Screen(process.stdout);
  screen.line(
    `Backed up ${Math.ceil(made.bytes / 1024).toLocaleString('en-US')} KB to ${made.path}.`,
  );
  screen.line(['dim', 'To restore it, start a host with that folder as its --data.']);
  return 0;
}
