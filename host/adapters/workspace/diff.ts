/** Tells a verifier what changed, beginning with what could weaken a check. */

import { structuredPatch } from 'diff';
import { clip, count } from '../../../actors/kernel/text.ts';
import { BOUNDS } from './limits.ts';
import type { Difference } from './protect.ts';
import { pacer } from './walk.ts';

const CONFIGURATION =
  /(^|\/)(package\.json|makefile|justfile|dockerfile|go\.mod|pom\.xml|cmakelists\.txt|conftest\.py|setup\.py|\.[^/]+|[^/]*config[^/]*|[^/]+\.(toml|ini|cfg|gradle|mk|sh))$/i;
const TESTS_AND_SCRIPTS =
  /(^|[/._-])(tests?|specs?|e2e|fixtures?|snapshots?|checks?|scripts?|bin|ci|github)([/._-]|$)|(test|spec)s?\.\w+$|\.ya?ml$/i;
const LOCK_FILES = /(\.lock|-lock\.(json|yaml)|go\.sum)$/;

/** Lower comes first, both for a place in the baseline and for a place in the diff. */
function rankOf(name: string): number {
  if (LOCK_FILES.test(name)) return 3;
  if (CONFIGURATION.test(name)) return 0;
  return TESTS_AND_SCRIPTS.test(name) ? 1 : 2;
}

export function byImportance<T extends { name: string }>(files: T[]): T[] {
  return files
    .map((file) => ({ file, rank: rankOf(file.name) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ file }) => file);
}

/** A name with a line break in it must not pass for lines of the diff. */
export function shown(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

function summaryOf(changes: Difference[]): string {
  const lines: string[] = [];
  const rest = new Map<string, number>();
  let room: number = BOUNDS.diffNameCharacters;

  for (const { name, how } of changes) {
    const line = `${how}: ${shown(name)}`;
    room -= line.length + 1;
    const folder = name.includes('/') ? name.slice(0, name.indexOf('/')) : '.';
    if (room >= 0) lines.push(line);
    else rest.set(folder, (rest.get(folder) ?? 0) + 1);
  }

  const counted = [...rest].map(
    ([folder, files]) => `and ${count(files, 'more file')} in ${shown(folder)}/`,
  );
  return [...lines, clip(counted.join('\n'), 4_000)].join('\n').trimEnd();
}

function patchOf(name: string, before: string | undefined, after: string | undefined): string {
  const header = `--- a/${name}\n+++ b/${name}`;
  if (after === undefined) return `${header}\n[Not shown: it is binary, large or unreadable.]`;

  const patch =
    before === undefined
      ? undefined
      : structuredPatch(name, name, before, after, '', '', { context: 3, timeout: BOUNDS.patchMs });
  if (!patch) {
    const why = before === undefined ? 'Its earlier text was not kept' : 'Too much of it changed';
    return `${header}\n[${why}. It now reads:]\n${after.replace(/^/gm, ' ')}`;
  }
  if (patch.hunks.length === 0) return `${header}\n[No line differs; its mode or encoding may.]`;

  const hunks = patch.hunks.map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}`,
  );
  return [header, ...hunks].join('\n');
}

type TextOf = (name: string) => string | undefined;

export async function renderDiff(
  unordered: Difference[],
  textBefore: TextOf,
  textNow: TextOf,
): Promise<string> {
  if (unordered.length === 0) return '';
  // Within a rank new files come last, so that a flood of them cannot bury an edit.
  const changes = byImportance(
    unordered.toSorted((a, b) => Number(a.how === 'added') - Number(b.how === 'added')),
  );

  const pace = pacer();
  const deadline = performance.now() + BOUNDS.diffMs;
  const patches: string[] = [];
  let room: number = BOUNDS.diffCharacters;

  for (const { name, how } of changes) {
    await pace();
    if (room <= 0 || performance.now() > deadline) break;
    const before = how === 'added' ? '' : textBefore(name);
    const after = how === 'removed' ? '' : textNow(name);
    const patch = clip(patchOf(shown(name), before, after), BOUNDS.patchCharacters);
    patches.push(patch);
    room -= patch.length;
  }

  const left = changes.length - patches.length;
  if (left > 0) patches.push(`[There is no room for the text of the last ${count(left, 'file')}.]`);
  return [summaryOf(changes), ...patches].join('\n\n');
}
