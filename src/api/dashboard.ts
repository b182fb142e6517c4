/** Serves the dashboard's files. They hold no data, so they need no token. */

import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { errorResponse } from '../library/host/error-response.ts';
import type { AppParts, Env } from './app.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** A name with no way out of its folder. */
const ASSET = /^\w[\w.-]*$/;

function shippedFolder(): string {
  const manifest = createRequire(import.meta.url).resolve('pinhold/package.json');
  return join(dirname(manifest), 'dist', 'dashboard');
}

async function fileResponse(path: string, caching: string): Promise<Response | undefined> {
  const type = getMimeType(path);
  const bytes = type && (await readFile(path).catch(() => undefined));
  if (!type || !bytes) return undefined;
  return new Response(new Uint8Array(bytes), {
    headers: {
      'Content-Type': type,
      'Cache-Control': caching,
      'Content-Security-Policy': POLICY,
      'Cross-Origin-Opener-Policy': 'same-origin',
      'Cross-Origin-Resource-Policy': 'same-origin',
      'Referrer-Policy': 'same-origin',
    },
  });
}

export function mountDashboard(app: Hono<Env>, { dashboard }: AppParts): void {
  const folder = (): string => dashboard ?? shippedFolder();

  app.get(
    '/',
    async () =>
      (await fileResponse(join(folder(), 'index.html'), 'no-cache')) ??
      errorResponse('not_found', 'The dashboard has not been built. Run `npm run build`.'),
  );
  app.get('/assets/:name', async (c) => {
    const name = c.req.param('name');
    // Each name has a hash of its contents in it.
    const response =
      ASSET.test(name) &&
      (await fileResponse(join(folder(), 'assets', name), 'max-age=31536000, immutable'));
    return response || c.notFound();
  });
}
