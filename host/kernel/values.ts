/** Small named texts that belong to no agent, such as the tokens: a data folder's files, or a cluster's shared values. */

import { join } from 'node:path';
import { readPrivate, writePrivate } from './private-file.ts';

export interface Values {
  /** Cheap enough for every request. A name is a path in the data folder, such as `tokens.json`. */
  get(name: string): string | undefined;
  /** Resolves once the new text is durable. `change` may run more than once, and may throw to refuse. */
  update(name: string, change: (text: string | undefined) => string): Promise<void>;
  /** For people: where the value is kept. */
  placeOf(name: string): string;
  /** Whether another host may have changed them long ago, without this one hearing of it. */
  isStale?(): boolean;
}

/** Each file is read once, as one host owns the folder. Without a folder, nothing outlasts the process. */
export function folderValues(folder: string | undefined): Values {
  const known = new Map<string, string | undefined>();
  const placeOf = (name: string): string => join(folder ?? '', name);

  function get(name: string): string | undefined {
    if (folder !== undefined && !known.has(name)) known.set(name, readPrivate(placeOf(name)));
    return known.get(name);
  }

  return {
    get,
    placeOf,
    async update(name, change) {
      const text = change(get(name));
      if (text === get(name)) return;
      if (folder !== undefined) writePrivate(placeOf(name), text);
      known.set(name, text);
    },
  };
}
