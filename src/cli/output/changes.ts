/** What a commitment changed, read from the diff that its verifier is shown. */

import { count, headline } from '../../../actors/kernel/text.ts';
import type { Operations } from '../../../host/operations/index.ts';
import type { Screen } from './screen.ts';

const FILES_SHOWN = 20;

/** A repository's own records. Its hooks and settings are named, since they can run programs. */
const IN_REPOSITORY = /(^|\/| in )\.(git|hg|svn)\//;
const CONTROLS_REPOSITORY =
  /\.(git|hg)\/(modules\/.*)?(hooks\/.+(?<!\.sample)|config(\.worktree)?|hgrc)$/;

export interface ChangedFile {
  name: string;
  how: string;
  /** Missing where the diff lacks some of the file's text. */
  lines?: { added: number; removed: number };
  patch?: string;
}

export interface Changes {
  files: ChangedFile[];
  /** What is only counted, or could not be compared. */
  notes: string[];
}

function linesIn(patch: string | undefined): ChangedFile['lines'] {
  const lines = patch?.split('\n').slice(2) ?? [];
  if (lines.length === 0 || lines.some((line) => line.startsWith('['))) return undefined;
  const starting = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { added: starting('+'), removed: starting('-') };
}

/** Nothing, if no baseline was taken. */
export async function changesOf(
  host: Pick<Operations, 'getChanges'>,
  id: string,
): Promise<Changes | undefined> {
  const { diff } = await host.getChanges({ id });
  if (diff === null) return undefined;

  const [summary = '', ...blocks] = diff.split('\n\n');
  const patches = blocks.filter((block) => block.startsWith('--- a/'));
  const byHeader = new Map(patches.map((patch) => [patch.split('\n', 1)[0], patch]));
  const changes: Changes = { files: [], notes: [] };
  for (const line of summary.split('\n')) {
    const [, how, name] = /^(added|changed|removed): (.*)$/s.exec(line) ?? [];
    if (!how || !name) {
      const isNote = line.startsWith('and ') && !IN_REPOSITORY.test(line);
      if (isNote || line.startsWith('[Not all')) changes.notes.push(line);
    } else if (!IN_REPOSITORY.test(name)) {
      const patch = byHeader.get(`--- a/${name}`);
      changes.files.push({ name, how, lines: linesIn(patch), patch });
    } else if (CONTROLS_REPOSITORY.test(name)) {
      // Without its text: a remote's address may hold a login.
      changes.files.push({ name, how });
    }
  }
  return changes;
}

export function showChanges(screen: Screen, changes: Changes | undefined): void {
  if (!changes) return;
  const { files, notes } = changes;
  screen.line(['bold', files.length + notes.length > 0 ? 'Changed files' : 'No file has changed.']);
  for (const { name, how, lines } of files.slice(0, FILES_SHOWN)) {
    screen.line(
      ['dim', `  ${how.padEnd(7)} `],
      headline(name),
      ['green', lines?.added ? ` +${lines.added}` : ''],
      ['red', lines?.removed ? ` -${lines.removed}` : ''],
    );
  }
  const rest =
    files.length > FILES_SHOWN ? [`and ${count(files.length - FILES_SHOWN, 'more file')}`] : [];
  for (const note of [...rest, ...notes]) screen.line(['dim', `  ${headline(note, 400)}`]);
}
