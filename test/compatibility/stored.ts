/** The stored data folders, one of each format. */

import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../host/fixtures.ts';

export const FIXTURES = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.tar.gz'));

export function unpacked(fixture) {
  const data = tempFolder();
  execFileSync('tar', ['-xzf', join(import.meta.dirname, fixture), '-C', data]);
  return data;
}
