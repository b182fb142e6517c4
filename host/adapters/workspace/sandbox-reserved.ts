/** No mount can hold a link, or a name that does not exist. Those are put right after the command. */

import { randomUUID } from 'node:crypto';
import { lstatSync, renameSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { linkTarget, type Walls } from './sandbox-walls.ts';
import { attempt } from './tree.ts';

/** Call the result once the command has ended. It says what it undid. */
export function watchReserved({ root, reserved }: Walls): () => string[] {
  const before = reserved.map((path) => ({ path, target: linkTarget(path) }));

  return () =>
    before.flatMap(({ path, target }) => {
      const exists = attempt(() => lstatSync(path)) !== undefined;
      if (target === undefined ? !exists : linkTarget(path) === target) return [];

      // Not deleted: a person may have made it while the command ran.
      const aside = `${path}.refused-${randomUUID().slice(0, 8)}`;
      if (exists) renameSync(path, aside);
      if (target !== undefined) symlinkSync(target, path);
      const kept = exists ? ` What was there is now ${relative(root, aside)}.` : '';
      return `No command may make or change ${relative(root, path)}, so that was undone.${kept}`;
    });
}
