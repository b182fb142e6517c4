/**
 * The package as a few bundled files, for tests that start it. Loading its modules one by one takes
 * longer than most commands do. `check:package` tries the files that are published.
 */

import { readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** These find files beside their own, or are large and seldom loaded. */
const UNBUNDLED = ['better-sqlite3', 'pino', 'elkjs', 'grammy', '@slack/*', '@statelyai/inspect'];
/** The simulator starts `job.js` from the folder that its own code is in. */
const JOBS = 'src/cli/simulate';

export async function bundle(home) {
  const manifest = await readFile(join(CHECKOUT, 'package.json'), 'utf8');
  const { bin, exports } = JSON.parse(manifest);
  const entries = [bin.pinhold, ...Object.values(exports).flatMap((entry) => entry.default ?? [])];

  await build({
    absWorkingDir: CHECKOUT,
    entryPoints: [
      ...entries.map((file) => file.replace('dist/', '').replace(/js$/, 'ts')),
      `${JOBS}/job.ts`,
    ],
    outbase: '.',
    outdir: join(home, 'dist'),
    chunkNames: `${JOBS}/[name]-[hash]`,
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    format: 'esm',
    platform: 'node',
    external: UNBUNDLED,
    // For the CommonJS packages in it.
    banner: {
      js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
    },
    logLevel: 'error',
  });
  await writeFile(join(home, 'package.json'), manifest);
  await symlink(join(CHECKOUT, 'node_modules'), join(home, 'node_modules'), 'junction');
}
