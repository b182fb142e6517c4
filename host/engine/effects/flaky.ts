/** A check that both fails and passes while nothing changes proves nothing. */

import { RUN_CHECK } from '../../../actors/core/tools/catalog.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { type Check, describeCheck, isCommand } from '../../../actors/pins/checks.ts';
import type { CheckRun } from '../../adapters/workspace/run-check.ts';
import { digestOf, type Fingerprints } from '../../adapters/workspace/state.ts';
import { callsOf, fileWrittenBy, writesOf } from './authorship.ts';

/** A run, or something after which the world outside may have moved on: a write, a wait or a word. */
type Happening = { ordinal: number } & (CheckRun | { isPause: true });

/** How many commitments back to look for a failure on the same files. */
const EARLIER_COMMITMENTS = 20;

function runsOf(reader: AgentReader, id: string): Happening[] {
  const agentsRuns = callsOf(reader, id)
    .filter(({ tool, status }) => tool === RUN_CHECK && status === 'succeeded')
    .flatMap(({ ordinal, result }) =>
      ((result as { checks?: CheckRun[] } | null)?.checks ?? []).map((run) => ({
        ...run,
        ordinal,
      })),
    );
  return [...(readDocument(reader, id, 'check_runs') ?? []), ...agentsRuns];
}

/** A new key is no new chance for a command that has failed on the same files. */
function earlierRuns(reader: AgentReader, before: number): Happening[] {
  const range = { before, newestFirst: true, limit: EARLIER_COMMITMENTS };
  return reader
    .find('commitments', { agent: reader.agent }, range)
    .flatMap(({ id }) => runsOf(reader, id))
    .filter(({ ordinal }) => ordinal < before);
}

function pausesOf(reader: AgentReader, id: string, files?: Fingerprints): Happening[] {
  const commitment = must(reader.get('commitments', { id }), `Commitment ${id}`);
  const { ordinal: after, origin: conversation, requester: sender } = commitment;
  return [
    commitment,
    ...reader
      .find('history', { commitment: id })
      .filter(({ status, by }) => by !== null || status === 'waiting' || status === 'escalated'),
    ...reader.find('messages', { conversation, role: 'user', sender }, { after }),
    // Where a file is fingerprinted, the digest tells whether a write really changed it.
    ...writesOf(reader, id).filter((write) => !files?.has(fileWrittenBy(write) ?? '')),
  ].map(({ ordinal }) => ({ ordinal, isPause: true }));
}

/**
 * What to make of a pass that began on these files, which are given where the card has a command.
 * `flaky`: it has failed since the last pause. `suspect`: it failed before that, on the same files.
 */
export async function standingOf(
  reader: AgentReader,
  id: string,
  check: Check,
  files: Fingerprints | undefined,
): Promise<'sound' | 'flaky' | 'suspect'> {
  let expected = files ? await digestOf(files) : '';
  const { ordinal: opened } = must(reader.get('commitments', { id }), `Commitment ${id}`);
  const happenings = [
    ...(isCommand(check) ? earlierRuns(reader, opened) : []),
    ...runsOf(reader, id),
    ...pausesOf(reader, id, isCommand(check) ? files : undefined),
  ].sort((a, b) => a.ordinal - b.ordinal);

  // A tool reads the world outside, which the last write changed. That may take a while to show.
  const lastWrite = isCommand(check) ? undefined : writesOf(reader, id).at(-1)?.ordinal;
  // A function may judge the answer, which each attempt gives anew.
  let hasPaused = lastWrite !== undefined || 'function' in check;

  for (const happening of happenings.toReversed()) {
    if (happening.ordinal === lastWrite) break;
    if ('isPause' in happening) {
      hasPaused = true;
      continue;
    }
    // From one run back to the one before, so that what the checks write is no change.
    const [before, after] = happening.workspaceHashes ?? [];
    if (after !== expected) break;
    expected = before;
    if (happening.check === describeCheck(check) && !happening.passed)
      return hasPaused ? 'suspect' : 'flaky';
  }
  return 'sound';
}
