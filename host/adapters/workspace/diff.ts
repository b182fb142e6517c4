/** Tells a verifier what changed, beginning with what could weaken a check. */

import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { type StructuredPatch, structuredPatch } from 'diff';
import { GENERATED } from '../../../actors/core/prompts/evidence.ts';
import { clip, count } from '../../../actors/kernel/text.ts';
import { pacer } from '../../kernel/slices.ts';
import { BOUNDS } from './limits.ts';
import type { Difference } from './state.ts';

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

export async function byImportance<T extends { name: string }>(files: T[]): Promise<T[]> {
  const pace = pacer();
  const ranks: T[][] = [[], [], [], []];
  for (const file of files) {
    ranks[rankOf(file.name)]?.push(file);
    await pace();
  }
  return ranks.flat();
}

/** A name with a line break in it must not pass for lines of the diff. */
export function shown(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

/** A change, and the package or build folder that it is in, if any. */
export type Change = Difference & { bulk: string | undefined; isByproduct: boolean };

/** A check could rewrite a source, so of what the checks write only a new file counts. */
function isGenerated({ name, how, bulk, isByproduct }: Change): boolean {
  if (bulk !== undefined || LOCK_FILES.test(name) || name.endsWith('.log')) return true;
  return isByproduct && how === 'added';
}

function lineOf({ name, how }: Difference): string {
  return `${how}: ${shown(name)}`;
}

function countBy(changes: Change[], folderOf: (change: Change) => string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const folder of changes.map(folderOf)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  return counts;
}

function topFolder({ name }: Difference): string {
  return name.includes('/') ? name.slice(0, name.indexOf('/')) : '.';
}

/** Every change is named or counted. Gives those that were only counted, too. */
function summaryOf(single: Change[], many: Change[]): { summary: string; unnamed: Change[] } {
  let room: number = BOUNDS.summaryCharacters;
  const fitting = single.filter((change) => {
    room -= lineOf(change).length + 1;
    return room >= 0;
  });
  const unnamed = [...single.slice(fitting.length), ...many];

  const byPackage = countBy(unnamed, (change) => change.bulk ?? topFolder(change));
  const counted = [...(byPackage.size > 40 ? countBy(unnamed, topFolder) : byPackage)].map(
    ([folder, files]) => `and ${count(files, 'more file')} in ${shown(folder)}/`,
  );
  const lines = [...fitting.map(lineOf), clip(counted.join('\n'), 4_000)];
  if (unnamed.length > 0)
    lines.push('[Those are named at the end, and their text may not be here.]');
  return { summary: lines.join('\n').trimEnd(), unnamed };
}

/** A file's text with what must be said of it, or only why there is none. */
export interface Version {
  text?: string;
  note?: string;
}

const PROGRAM = `
const { parentPort, workerData: { library, args } } = require('node:worker_threads');
const patch = require(library).structuredPatch(...args);
for (const hunk of patch?.hunks ?? []) hunk.lines = [hunk.lines.join('\\n')];
parentPort.postMessage(patch);
`;

/**
 * A long comparison goes to another thread. The library's async mode would spend its time limit on
 * other agents' work, and a busy host would then show a verifier less.
 */
async function compared(before: string, after: string): Promise<StructuredPatch | undefined> {
  const within = (timeout: number) =>
    ['', '', before, after, '', '', { context: 3, timeout }] as const;
  const isShort = before.length + after.length <= BOUNDS.keptFileBytes;
  const quick = isShort && structuredPatch(...within(BOUNDS.quickPatchMs));
  if (quick) return quick;

  const library = createRequire(import.meta.url).resolve('diff');
  const workerData = { library, args: within(BOUNDS.patchMs) };
  return (await once(new Worker(PROGRAM, { eval: true, execArgv: [], workerData }), 'message'))[0];
}

async function patchOf(name: string, before: Version, after: Version): Promise<string> {
  const notes = [...new Set([before.note, after.note])].flatMap((note) =>
    note ? `[${note}.]` : [],
  );
  const header = [`--- a/${name}`, `+++ b/${name}`, ...notes].join('\n');
  if (after.text === undefined) return header;

  const patch = before.text === undefined ? undefined : await compared(before.text, after.text);
  if (!patch) {
    const why =
      before.text === undefined ? 'Its earlier text was not kept' : 'Too much of it changed';
    // Indenting all of a long file would take long, and only its ends are shown.
    const ends = clip(after.text, BOUNDS.patchCharacters);
    const text = `${header}\n[${why}. It now reads:]\n${ends.replace(/^/gm, ' ')}`;
    return clip(text, BOUNDS.patchCharacters, text.length + after.text.length - ends.length);
  }
  if (patch.hunks.length === 0) return `${header}\n[No line differs; its mode or encoding may.]`;

  const hunks = patch.hunks.map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}`,
  );
  return clip([header, ...hunks].join('\n'), BOUNDS.patchCharacters);
}

const BULK =
  '[Installs, builds, git and the checks themselves write to dependency, build and history folders. ' +
  'There, "changed" means written to, perhaps with the same content. Look for edits by hand.]';

/** The summary, the patches, and last the names that the summary only counted. */
export async function renderDiff(
  unordered: Change[],
  versionBefore: (name: string) => Version,
  versionNow: (name: string) => Version,
): Promise<string> {
  if (unordered.length === 0) return '';
  // Within a rank new files come last, so that a flood of them cannot bury an edit.
  const changes = await byImportance(
    unordered.toSorted((a, b) => Number(a.how === 'added') - Number(b.how === 'added')),
  );
  const bulk = changes.filter((change) => change.bulk !== undefined);
  const sizes = countBy(bulk, (change) => change.bulk ?? '');
  // An edit by hand is likelier in a file that was there, and in a package where little else changed.
  const oddness = ({ how, bulk: folder = '' }: Change): number =>
    (how === 'added' ? bulk.length : 0) + (sizes.get(folder) ?? 0);
  bulk.sort((a, b) => oddness(a) - oddness(b));
  const single = [
    ...changes.filter((change) => !isGenerated(change)),
    ...changes.filter((change) => isGenerated(change) && change.bulk === undefined),
    ...bulk.slice(0, BOUNDS.bulkShown),
  ];
  const { summary, unnamed } = summaryOf(single, bulk.slice(BOUNDS.bulkShown));

  const pace = pacer();
  const deadline = performance.now() + BOUNDS.diffMs;
  const files = single.filter(({ name }) => !name.endsWith('/'));
  const patches: string[] = [];
  let room: number = BOUNDS.diffCharacters;

  for (const { name, how } of files) {
    await pace();
    if (room <= 0 || performance.now() > deadline) break;
    const before = how === 'added' ? { text: '' } : versionBefore(name);
    const after = how === 'removed' ? { text: '' } : versionNow(name);
    await pace();
    const patch = await patchOf(shown(name), before, after);
    patches.push(patch);
    room -= patch.length;
  }

  const left = files.length - patches.length;
  const written = files.filter((change) => !isGenerated(change)).length;
  return [
    summary,
    left > 0 && `[There is no room for the text of the last ${count(left, 'file')}.]`,
    bulk.length > 0 && BULK,
    ...patches.slice(0, written),
    patches.length > written && GENERATED,
    ...patches.slice(written),
    clip(unnamed.map(lineOf).join('\n'), BOUNDS.patchCharacters),
  ]
    .filter(Boolean)
    .join('\n\n');
}
