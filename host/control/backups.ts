/** What a backup may hold beside the database, and putting one back. */

import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { HOST, type Stop } from '../../actors/core/agent/block.ts';
import { checkOptions } from '../kernel/check-input.ts';
import { PinholdError } from '../kernel/errors.ts';
import { systemIds } from '../kernel/ports.ts';
import { readPrivate, writePrivate } from '../kernel/private-file.ts';
import type { Agent } from './agents.ts';
import { TOKEN_FILES } from './tokens.ts';

/** In the data folder: the trees that commitments have to themselves. */
export const OWN_TREES = ['workspaces', 'checkpoints'];
/** In a backup: a folder for each agent whose workspace lies elsewhere. */
const SHARED = 'shared-workspaces';

async function copyFolder(from: string, to: string): Promise<void> {
  const { Tree } = await import('../adapters/workspace/tree.ts');
  const { copyTree } = await import('../adapters/workspace/trees.ts');
  await copyTree(new Tree(from, { data: undefined, secrets: [] }), to);
}

const present = (folder: string | undefined, names: readonly string[]): string[] =>
  folder === undefined ? [] : names.filter((name) => existsSync(join(folder, name)));

/** Fills these names in a folder that has none of them, and leaves none if that fails. */
async function filling(folder: string, names: string[], fill: () => Promise<void>): Promise<void> {
  const [taken] = present(folder, names);
  if (taken !== undefined)
    throw new PinholdError('not_allowed', `${folder} already holds ${taken}. Choose a new folder.`);
  try {
    await fill();
  } catch (error) {
    for (const name of names) await rm(join(folder, name), { recursive: true, force: true });
    throw error;
  }
}

async function copyData(from: string, to: string, names: readonly string[]): Promise<void> {
  for (const name of present(from, names)) {
    if (OWN_TREES.includes(name)) await copyFolder(join(from, name), join(to, name));
    else writePrivate(join(to, name), readPrivate(join(from, name)) ?? '');
  }
}

export function copyIntoBackup(
  { data, agents }: { data: string | undefined; agents: ReadonlyMap<string, Agent> },
  backup: string,
  { tokens, workspaces }: { tokens: boolean; workspaces: boolean },
): Promise<void> {
  const names = [...(tokens ? TOKEN_FILES : []), ...(workspaces ? [...OWN_TREES, SHARED] : [])];
  return filling(backup, names, async () => {
    if (data !== undefined)
      await copyData(
        data,
        backup,
        names.filter((name) => name !== SHARED),
      );

    const copied = new Set<string>();
    for (const { id, workspace } of workspaces ? [...agents.values()] : []) {
      const root = await workspace?.folder?.();
      if (root === undefined || copied.has(root)) continue;
      copied.add(root);
      await workspace?.copyTo?.(join(backup, SHARED, id), backup);
    }
  });
}

const restoreSchema = z.strictObject({
  /** A folder that `backup` made. It is only read. */
  backup: z.string().min(1),
  /** The data folder to make. Default `.pinhold`. */
  data: z.string().min(1).default('.pinhold'),
  /** By agent: where its shared workspace goes, if that folder is missing or empty. */
  workspaces: z.record(z.string(), z.string().min(1)).default({}),
});

export type RestoreOptions = z.input<typeof restoreSchema>;

export interface Restored {
  data: string;
  /** Whether the backup held tokens. */
  tokens: boolean;
  /** The shared workspaces that it holds. One that was not `restored` is at `path` in the backup. */
  workspaces: { agent: string; path: string; restored: boolean }[];
}

/** For a copy of the records that is behind what its agents have done. */
export function newStop(by: string, reason: string): Stop {
  return { id: systemIds.id('s'), at: Date.now(), by, reason };
}

const namesIn = (folder: string): Promise<string[]> | string[] =>
  existsSync(folder) ? readdir(folder) : [];

/**
 * Makes a data folder from a backup, and replaces nothing. Its agents are stopped until `resumeHost`,
 * since they would do again what they did after the backup was taken.
 */
export async function restore(options: RestoreOptions): Promise<Restored> {
  const given = checkOptions(restoreSchema, options);
  const [backup, data] = [resolve(given.backup), resolve(given.data)];

  // Looked at first, since the data folder may lie inside one.
  const workspaces: Restored['workspaces'] = [];
  for (const agent of await namesIn(join(backup, SHARED))) {
    const wanted = Object.hasOwn(given.workspaces, agent) ? given.workspaces[agent] : undefined;
    const restored = wanted !== undefined && (await namesIn(wanted)).length === 0;
    const path = restored ? resolve(wanted) : join(backup, SHARED, agent);
    workspaces.push({ agent, path, restored });
  }

  const stop = newStop('restore', 'it was restored from a backup');
  const { restoreDatabase } = await import('../record/restore.ts');
  await restoreDatabase(backup, data, {
    rows: [{ agent: HOST, owner: HOST, kind: 'stop', origin: HOST, body: stop }],
    alongside: () =>
      filling(data, present(backup, [...TOKEN_FILES, ...OWN_TREES]), async () => {
        await copyData(backup, data, [...TOKEN_FILES, ...OWN_TREES]);
        for (const { agent, path, restored } of workspaces)
          if (restored) await copyFolder(join(backup, SHARED, agent), path);
      }),
  });
  return { data, tokens: present(backup, TOKEN_FILES).length > 0, workspaces };
}
