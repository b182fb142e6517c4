/** Loads a config that is code. */

import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';

/** Older versions of Node read TypeScript only through a loader, which the project must bring. */
async function enableTypeScript(file: string): Promise<void> {
  if ((process.features as { typescript?: unknown }).typescript) return;

  for (const base of [file, import.meta.url]) {
    let loader: string;
    try {
      loader = createRequire(base).resolve('tsx');
    } catch {
      continue;
    }
    return void (await import(pathToFileURL(loader).href));
  }
  throw new Error(
    'this version of Node cannot read TypeScript. Run `npm install --save-dev tsx`, or use Node 22.18 or later',
  );
}

export function isModule(file: string): boolean {
  return /\.[cm]?[jt]s$/i.test(file);
}

export async function importConfig(file: string): Promise<unknown> {
  let exported: { default?: unknown } | undefined;
  try {
    if (/\.[cm]?ts$/i.test(file)) await enableTypeScript(file);
    exported = (await import(pathToFileURL(file).href)).default;
  } catch (error) {
    throw new PinholdError('bad_config', `${file}: cannot be loaded: ${messageOf(error)}`);
  }
  if (exported === undefined) {
    throw new PinholdError(
      'bad_config',
      `${file}: has no default export. End it with "export default { agents: [...] }".`,
    );
  }
  // A module that was compiled to CommonJS has its default export one level down.
  return exported?.default ?? exported;
}
