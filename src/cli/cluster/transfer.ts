import { z } from 'zod';
import { count } from '../../../actors/kernel/text.ts';
import { shardsSchema } from '../../../host/control/cluster/options.ts';
import { exportFolder, importFolder, type Moved } from '../../../host/control/cluster/transfer.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { postgresWhole } from '../../../host/record/cluster/postgres-whole.ts';
import type { WholeRecord } from '../../../host/record/cluster/whole.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import { loadSetup } from '../../config/setup.ts';
import { printResult } from '../output/screen.ts';

const importFlags = z.object({ shards: numeric(shardsSchema).optional() });

async function endsOf(
  flags: RawFlags,
): Promise<{ data: string; record: WholeRecord; shards: number | undefined }> {
  const { data, cluster } = await loadSetup(flags, 'transfer');
  if (cluster) return { data, record: postgresWhole(cluster.url), shards: cluster.shards };
  throw new PinholdError(
    'invalid_input',
    '--cluster: is required. Give the URL of its database, as in postgres://HOST/pinhold.',
  );
}

const amountOf = ({ rows, files }: Moved): string =>
  `${count(rows, 'row')} and ${count(files.length, 'file')}`;

function report(flags: RawFlags, moved: Moved, lines: string[]): number {
  printResult(flags, moved, (screen) => {
    for (const line of lines) screen.line(line);
    if (moved.stopped) screen.line('All agents are stopped, until: pinhold commitments go');
  });
  return 0;
}

export async function importData(flags: RawFlags): Promise<number> {
  const { shards } = checkFlags(importFlags, flags);
  const { data, record, shards: configured } = await endsOf(flags);
  const moved = await importFolder(record, data, shards ?? configured);
  return report(flags, moved, [
    `Imported ${amountOf(moved)} into ${moved.cluster}, in ${count(moved.shards, 'shard')}.`,
    ...moved.leftBehind.map(
      (path) =>
        `${path} is not in the cluster. Copy it into the folder that cluster.workspaces names.`,
    ),
    `Start each host with --cluster and a new data folder. Do not serve ${data} again, or its open work would be done twice.`,
  ]);
}

export async function exportData(flags: RawFlags): Promise<number> {
  const { data, record } = await endsOf(flags);
  const moved = await exportFolder(record, data, { isSnapshot: flags.snapshot === true });
  return report(flags, moved, [
    `Exported ${amountOf(moved)} from ${moved.cluster} to ${data}. Workspaces are not among them.`,
    'Serve this folder or the cluster, and not both, or their open work would be done twice.',
  ]);
}
