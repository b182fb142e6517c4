/** `npm run manual` brings the manual's generated tables up to date. A test fails while one is stale. */

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, readPages } from './pages.ts';
import { withCurrentTables } from './tables.ts';

for (const { path, text } of await withCurrentTables(readPages()))
  writeFileSync(join(ROOT, path), text);
