/** Bundles the dashboard. */

import { dirname, join } from 'node:path';
import { build } from 'vite';
import { operations } from '../host/operations/index.ts';

export async function buildDashboard(outDir: string): Promise<void> {
  const routes = Object.entries(operations).map(([name, { method, path, input }]) => [
    name,
    { method, path, hasPlainWording: 'plain' in input.shape },
  ]);
  await build({
    configFile: false,
    root: join(dirname(import.meta.dirname), 'src', 'dashboard'),
    // So that it also works under a proxy's path.
    base: './',
    logLevel: 'warn',
    // The routes alone: importing the table would bring the host into the page.
    define: { ROUTES: JSON.stringify(Object.fromEntries(routes)) },
    build: {
      outDir,
      emptyOutDir: true,
      // The content security policy allows no `data:` address.
      assetsInlineLimit: 0,
      // The layout engine of the statechart view is large, and loads only there.
      chunkSizeWarningLimit: 2_000,
      license: { fileName: 'licenses.md' },
    },
  });
}
