/** Changes to the disk that a crash or a power cut leaves whole or not at all. */

import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';

export async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r');
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Some file systems cannot flush a folder. The rename has happened all the same. */
export async function flushFolder(path: string): Promise<void> {
  await flush(path).catch(() => {});
}

/** If it rejects, the file is as it was. */
export async function replaceFile(
  path: string,
  temporary: string,
  bytes: Buffer,
  old: { mode: number; uid: number; gid: number } | undefined,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(temporary, { force: true });
  try {
    const handle = await open(temporary, 'wx', old ? 0o600 : 0o666);
    try {
      await handle.writeFile(bytes);
      if (old) {
        // Only a privileged host can hand a file back to another owner.
        await handle.chown(old.uid, old.gid).catch(() => {});
        await handle.chmod(old.mode & 0o777);
      }
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await flushFolder(dirname(path));
}
