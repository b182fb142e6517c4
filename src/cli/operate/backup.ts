import * as backups from '../../../host/control/backups.ts';
import type { RawFlags } from '../../config/flags.ts';
import { resolvePath } from '../../config/load.ts';
import { loadSetup, rootOf } from '../../config/setup.ts';
import { printResult } from '../output/screen.ts';
import { withRecords } from '../shared/records.ts';

export async function backup(flags: RawFlags, given = ''): Promise<number> {
  // Resolved here, since a running host may have been started in another folder.
  const path = resolvePath(process.cwd(), given);
  const made = await withRecords(flags, (records) =>
    records.backup({ path, tokens: flags.tokens === true, workspaces: flags.workspaces === true }),
  );
  printResult(flags, made, (screen) => {
    screen.line(
      `Backed up ${Math.ceil(made.bytes / 1024).toLocaleString('en-US')} KB to ${made.path}.`,
    );
    screen.line(['dim', 'To put it back: pinhold restore FOLDER']);
  });
  return 0;
}

export async function restore(flags: RawFlags, given = ''): Promise<number> {
  const { data, agents } = await loadSetup(flags, 'records');
  const workspaces = Object.fromEntries(
    agents.flatMap((agent) => {
      const root = rootOf(agent);
      return root === undefined ? [] : [[agent.id, root]];
    }),
  );
  const made = await backups.restore({
    backup: resolvePath(process.cwd(), given),
    data,
    workspaces,
  });
  printResult(flags, made, (screen) => {
    screen.line(`Restored ${made.data}${made.tokens ? ', with its tokens' : ''}.`);
    for (const { agent, path, restored } of made.workspaces) {
      screen.line(
        restored
          ? `Restored the workspace of "${agent}" to ${path}.`
          : `The workspace of "${agent}" has no empty folder to go to. Its copy is in ${path}.`,
      );
    }
    screen.line(
      'All agents are stopped, since they may repeat what they did after the backup. Look through `pinhold commitments`, then run: pinhold commitments go',
    );
  });
  return 0;
}
