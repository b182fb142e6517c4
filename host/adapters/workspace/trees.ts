/** One tree for each commitment, with a checkpoint to restore it from. */

import { randomUUID } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hashOf } from './contents.ts';
import { flush, flushFolder } from './durable.ts';
import { withPathLock } from './path-lock.ts';
import type { Workspace } from './port.ts';
import { type HostFiles, Tree } from './tree.ts';

const COPIES_AT_ONCE = 16;

/** Work may go on in a tree while it is copied, and remove a file that has been listed. */
function unlessGone(error: NodeJS.ErrnoException): void {
  if (error.code !== 'ENOENT' || existsSync(error.path ?? '')) throw error;
}

/** Unlike `fs.cp`, it flushes what it writes and passes over the sockets and pipes of dead runs. */
async function copyFolder(
  from: string,
  to: string,
  source: Tree,
  signal?: AbortSignal,
): Promise<void> {
  signal?.throwIfAborted();
  await fs.mkdir(to, { recursive: true });
  const entries = (await fs.readdir(from, { withFileTypes: true })).filter(
    ({ name }) => !source.isHidden(join(from, name)),
  );

  const files = entries.filter((entry) => entry.isFile());
  for (let at = 0; at < files.length; at += COPIES_AT_ONCE) {
    const batch = files.slice(at, at + COPIES_AT_ONCE);
    // All must have ended before a failed copy is cleared away.
    const copies = await Promise.allSettled(
      batch.map(({ name }) => copyFile(join(from, name), join(to, name), source).catch(unlessGone)),
    );
    for (const copy of copies) if (copy.status === 'rejected') throw copy.reason;
    signal?.throwIfAborted();
  }

  for (const entry of entries) {
    const [path, copy] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) await copyFolder(path, copy, source, signal).catch(unlessGone);
    if (entry.isSymbolicLink())
      await fs.readlink(path).then((target) => fs.symlink(target, copy), unlessGone);
  }
  await flushFolder(to);
}

export function copyTree(source: Tree, to: string): Promise<void> {
  return copyFolder(source.root, to, source);
}

async function copyFile(from: string, to: string, source: Tree): Promise<void> {
  const stats = await fs.lstat(from);
  if (source.isHardLinkToHidden(stats)) return;
  await fs.copyFile(from, to, constants.COPYFILE_FICLONE);
  await fs.utimes(to, stats.atimeMs / 1_000, stats.mtimeMs / 1_000);
  await flush(to);
}

function remove(path: string): Promise<void> {
  return fs.rm(path, { recursive: true, force: true });
}

/** Copies the source to `draft`, and has `place` move that to where it belongs. */
async function copyVia(
  draft: string,
  source: Tree,
  place: () => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  await remove(draft);
  try {
    await copyFolder(source.root, draft, source, signal);
    signal?.throwIfAborted();
    await place();
  } catch (error) {
    await remove(draft);
    throw error;
  }
}

/** Whatever cuts this short, a whole copy is at `to`, or failing that at `to`.old. */
async function replaceFolder(to: string, draft: string): Promise<void> {
  const old = `${to}.old`;
  if (existsSync(to)) {
    await remove(old);
    await fs.rename(to, old);
  }
  await fs.rename(draft, to);
  await flushFolder(dirname(to));
  // The new copy is in place; what cannot be removed now goes with the next one.
  await remove(old).catch(() => {});
}

export interface Trees extends Pick<Workspace, 'checkpoint' | 'discard'> {
  /** The tree that work for this commitment, or for none, is done in. */
  open(commitment: string | undefined, access: 'read' | 'write'): Promise<Tree>;
}

/** `assertShared` is set where a cluster's hosts share the home. */
export function treesIn(
  home: string,
  template: string | undefined,
  host: HostFiles,
  assertShared?: () => void,
): Trees {
  /** A host that was frozen may go on with a copy that the next one has begun again. */
  function draftOf(path: string): string {
    return assertShared ? join(`${path}.new`, randomUUID()) : `${path}.new`;
  }

  function placesOf(commitment: string): { live: string; saved: string } {
    assertShared?.();
    const name = /^[\w-]{1,100}$/.test(commitment) ? commitment : hashOf(Buffer.from(commitment));
    return { live: join(home, 'workspaces', name), saved: join(home, 'checkpoints', name) };
  }

  /** What every tree starts as. */
  async function blank(): Promise<Tree> {
    if (template !== undefined) return new Tree(template, host);
    assertShared?.();
    const empty = join(home, 'workspaces', '.empty');
    await fs.mkdir(empty, { recursive: true });
    return new Tree(empty, host);
  }

  return {
    /** Made on first use, and restored from the checkpoint if it has been lost. */
    async open(commitment, access) {
      if (commitment === undefined) {
        if (access === 'read') return blank();
        throw new Error('Each commitment has its own workspace, and this has none. Commit first.');
      }
      const { live, saved } = placesOf(commitment);
      return withPathLock(live, async () => {
        if (!existsSync(live)) {
          const last = [saved, `${saved}.old`].find((path) => existsSync(path));
          const draft = draftOf(live);
          // A rename replaces no folder that has files in it, so a tree that has come meanwhile stays.
          const place = (): Promise<void> => fs.rename(draft, live);
          await copyVia(draft, last ? new Tree(last, host) : await blank(), place);
          await flushFolder(dirname(live));
        }
        return new Tree(live, host);
      });
    },

    async checkpoint(commitment, signal) {
      const { live, saved } = placesOf(commitment);
      return withPathLock(live, async () => {
        // With no live tree, the last checkpoint is the best that there is.
        if (!existsSync(live)) return;
        const draft = draftOf(saved);
        const place = (): Promise<void> => {
          assertShared?.();
          return replaceFolder(saved, draft);
        };
        await copyVia(draft, new Tree(live, host), place, signal);
      });
    },

    async discard(commitment) {
      const { live, saved } = placesOf(commitment);
      return withPathLock(live, async () => {
        for (const path of [saved, live]) {
          for (const suffix of ['.old', '.new', '']) await remove(path + suffix);
        }
      });
    },
  };
}
