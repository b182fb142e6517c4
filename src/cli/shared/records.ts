/** Reaches a data folder for an operator: through its host if one is running, else directly. */

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentItem } from '../../../host/operations/core/commitment-shapes.ts';
import { allOf } from '../../../host/operations/define/route.ts';
import type { Runtime } from '../../../host/runtime/start.ts';
import { type Client, connect } from '../../api/client.ts';
import type { RawFlags } from '../../config/flags.ts';
import { loadSetup, type Setup } from '../../config/setup.ts';
import { namesOnly } from '../../connectors/config.ts';
import type { Host } from '../../library/create-host.ts';

export type Records = Client;

export async function hasRecords({ data }: Setup): Promise<boolean> {
  const { COPIES_FOLDER, DATABASE_FILE } = await import('../../../host/record/open.ts');
  return [DATABASE_FILE, COPIES_FOLDER].some((name) => existsSync(join(data, name)));
}

function neverCalled(): never {
  throw new Error('A stopped host calls no model');
}

/** Opens the folder to read it and record decisions. No timer fires and no effect runs. */
export async function whileStopped<T>(
  setup: Setup,
  work: (host: Host, runtime: Runtime) => Promise<T>,
): Promise<T> {
  const { openHost } = await import('../../library/create-host.ts');
  const { data, secrets } = setup;
  const agents = setup.agents.map(
    ({ model: _model, models: _models, namedHelpers: _helpers, ...agent }) => agent,
  );
  const options = {
    data,
    secrets,
    agents,
    connectors: namesOnly(setup.connectors),
    model: neverCalled,
  };
  const { host, runtime } = await openHost(options, { bus: null });
  return work(host, runtime).finally(() => host.close());
}

/** What a command needs where no host is running. */
export interface Needs {
  /** It may be the first thing done with a data folder. */
  mayBeFirst?: boolean;
  /** It calls a server, so the host is opened with its credentials. */
  credentials?: boolean;
}

export async function withRecords<T>(
  flags: RawFlags,
  work: (records: Records, isRunning: boolean) => Promise<T>,
  needs: Needs = {},
): Promise<T> {
  const setup = await loadSetup(flags, 'records');
  const running = await connect(setup.data);
  if (running) return work(running, true);

  const isUnused = !(await hasRecords(setup));
  if (isUnused && setup.namesCluster) {
    throw new PinholdError(
      'not_found',
      `The config names a cluster, and no host of it is running on ${setup.data}. Start one with "pinhold serve", or name a running host's folder with --data.`,
    );
  }
  if (isUnused && !needs.mayBeFirst) {
    throw new PinholdError(
      'not_found',
      `There is no Pinhold data in ${setup.data}. Name the host's folder with --data, or run this where the host was started.`,
    );
  }
  const opened = needs.credentials ? await loadSetup(flags, 'host') : setup;
  return whileStopped(opened, (host) => work(host, false));
}

/** Oldest first. */
export async function commitmentsIn(
  records: Records,
  { conversation, ...query }: { agent: string; conversation: string; open?: boolean },
): Promise<CommitmentItem[]> {
  const near = await allOf((after) =>
    records.listCommitments({ ...query, search: conversation, after }),
  );
  return near.filter((item) => item.conversation === conversation);
}
