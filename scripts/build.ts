/** Compiles to `dist`, drops what no longer has a source, bundles the dashboard, and makes the command executable. */

import { spawnSync } from 'node:child_process';
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { buildDashboard } from './dashboard.ts';

const root = dirname(import.meta.dirname);
const dist = join(root, 'dist');
const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'));

const tsc = [join(typescript, 'bin', 'tsc'), '--project', root];
const { status } = spawnSync(process.execPath, tsc, { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

// Pruned and not emptied first, so that a host running from `dist` can still load its lazy parts.
for (const path of readdirSync(dist, { recursive: true, encoding: 'utf8' })) {
  if (path.startsWith('dashboard')) continue;
  const source = join(root, path.replace(/\.(d\.ts|js)$/, '.ts'));
  if (!existsSync(source)) rmSync(join(dist, path), { recursive: true, force: true });
}

// Charts add their events, roles and settings to the kernel's types from their own files. Nothing
// need import those, so each entry point's declarations are made to.
const additions = readdirSync(dist, { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.d.ts'))
  .map((path) => join(dist, path))
  .filter((file) => /^declare module '\./m.test(readFileSync(file, 'utf8')));
const { bin, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
for (const { types } of Object.values<{ types?: string }>(exports)) {
  if (!types) continue;
  const entry = join(root, types);
  const paths = additions.map((file) => relative(dirname(entry), file).replaceAll(sep, '/'));
  appendFileSync(
    entry,
    paths.map((path) => `import './${path.replace(/d\.ts$/, 'js')}';\n`).join(''),
  );
}

await buildDashboard(join(dist, 'dashboard'));

chmodSync(join(root, bin.pinhold), 0o755);
