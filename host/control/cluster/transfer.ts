/** Moving a data folder into a cluster, and back out. */

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { count } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { readPrivate, writePrivate } from '../../kernel/private-file.ts';
import { readFolder } from '../../record/cluster/from-folder.ts';
import { writeFolder } from '../../record/cluster/to-folder.ts';
import type { PlacedRow, Standing, WholeRecord } from '../../record/cluster/whole.ts';
import { newStop, OWN_TREES } from '../backups.ts';
import { TOKEN_FILES } from '../tokens.ts';
import { shardOf } from './balance.ts';
import { ensureFits, ensureNotTooNew, newCharter } from './charter.ts';
import { STOP } from './shared-values.ts';

const TOOL_LISTS = 'mcp';

/** A shared value that stands for a file has that file's path in the data folder as its name. */
const isFile = (name: string): boolean =>
  TOKEN_FILES.includes(name) || /^mcp\/[^/\\]+\.json$/.test(name);

function filesIn(data: string): [name: string, text: string][] {
  const lists = existsSync(join(data, TOOL_LISTS)) ? readdirSync(join(data, TOOL_LISTS)) : [];
  return [...TOKEN_FILES, ...lists.map((name) => `${TOOL_LISTS}/${name}`)]
    .filter(isFile)
    .flatMap((name) => {
      const text = readPrivate(join(data, name));
      return text ? [[name, text]] : [];
    });
}

export interface Moved {
  data: string;
  /** Which record, without credentials. */
  cluster: string;
  format: number;
  shards: number;
  rows: number;
  /** Tokens and tool lists, by their paths in the data folder. */
  files: string[];
  /** Whether all agents are stopped. */
  stopped: boolean;
}

export interface Imported extends Moved {
  /** Folders in the data folder that a cluster's record does not hold. */
  leftBehind: string[];
}

function running({ description }: WholeRecord, { liveHosts }: Standing): string {
  return `cluster: ${description} has ${count(liveHosts.length, 'running host')} (${liveHosts.join(', ')}).`;
}

/** The cluster gets all of the folder or none of it. The folder is only read. */
export function importFolder(
  record: WholeRecord,
  data: string,
  shards?: number,
): Promise<Imported> {
  return readFolder(data, async ({ stop, pages }) => {
    const files = filesIn(data);
    let charter = newCharter(shards);
    let rows = 0;

    function* counted(): Generator<PlacedRow[]> {
      for (const page of pages((agent) => shardOf(agent, charter.shards))) {
        rows += page.length;
        yield page;
      }
    }

    await record.fill(charter, (standing) => {
      const advice =
        'It is untouched. Import into an empty database, before any host starts on it.';
      if (standing.liveHosts.length > 0)
        throw new PinholdError('data_in_use', `${running(record, standing)} ${advice}`);
      if (standing.hasData)
        throw new PinholdError(
          'not_allowed',
          `cluster: ${record.description} already holds data. ${advice}`,
        );
      ({ charter } = standing);
      ensureFits(charter, record.description, shards);
      return { pages: counted(), shared: new Map(stop ? [...files, [STOP, stop]] : files) };
    });
    return {
      data,
      cluster: record.description,
      format: charter.format,
      shards: charter.shards,
      rows,
      files: files.map(([name]) => name),
      stopped: stop !== undefined,
      leftBehind: OWN_TREES.map((name) => join(data, name)).filter((path) => existsSync(path)),
    };
  });
}

/**
 * Makes a new data folder of the cluster as it is at one moment. While hosts run, that takes
 * `isSnapshot`, and the folder's agents are stopped, as they would repeat what the hosts do next.
 */
export function exportFolder(
  record: WholeRecord,
  data: string,
  { isSnapshot = false } = {},
): Promise<Moved> {
  return record.snapshot(async (snapshot) => {
    if (!snapshot)
      throw new PinholdError(
        'not_found',
        `cluster: ${record.description} holds no cluster. Check the URL.`,
      );
    const { charter, liveHosts } = snapshot;
    ensureNotTooNew(charter, record.description);
    if (liveHosts.length > 0 && !isSnapshot) {
      throw new PinholdError(
        'data_in_use',
        `${running(record, snapshot)} Stop them first, or give --snapshot for a copy that lacks what they do next.`,
      );
    }

    const shared = (await snapshot.shared()).flatMap(({ name, value }) =>
      value === null ? [] : [{ name, value }],
    );
    const files = shared.filter(({ name }) => isFile(name));
    let stop = shared.find(({ name }) => name === STOP)?.value;
    if (liveHosts.length > 0)
      stop ??= JSON.stringify(newStop('export', 'it is a snapshot of a running cluster'));

    const rows = await writeFolder(data, snapshot, {
      stop,
      alongside() {
        for (const { name, value } of files) writePrivate(join(data, name), value);
      },
    });
    return {
      data,
      cluster: record.description,
      format: charter.format,
      shards: charter.shards,
      rows,
      files: files.map(({ name }) => name),
      stopped: stop !== undefined,
    };
  });
}
