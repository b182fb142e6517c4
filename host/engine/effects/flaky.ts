/** A check that both fails and passes while nothing changes proves nothing. */

import { receiptsOf } from '../../../actors/core/tables/commitment-turns.ts';
import { RUN_CHECK } from '../../../actors/core/tools/catalog.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { type Check, describeCheck, isCommand } from '../../../actors/pins/checks.ts';
import type { CheckRun } from '../../adapters/workspace/run-check.ts';
import { FILE_MOVERS, FILE_WRITERS, writesOf } from './authorship.ts';

declare module '../../../actors/kernel/documents.ts' {
  interface Documents {
    /** The host's latest runs of a commitment's checks. The agent's own are in its receipts. */
    check_runs: (CheckRun & { ordinal: number })[];
  }
}

/** A run, or something after which the world outside may have moved on: a write, a wait or a word. */
type Happening = { ordinal: number } & (CheckRun | { isPause: true });

function happenings(reader: AgentReader, id: string, check: Check): Happening[] {
  const { ordinal: after = 0, origin, requester } = reader.get('commitments', { id }) ?? {};
  const pauses = [
    ...reader
      .find('history', { commitment: id })
      .filter(({ status, by }) => by !== null || status === 'waiting' || status === 'escalated'),
    ...reader.find(
      'messages',
      { conversation: origin, role: 'user', sender: requester },
      { after },
    ),
  ];
  // The workspace's digest tells whether a file tool really changed anything that a command sees.
  const writes = writesOf(reader, id).filter(
    ({ tool }) => !isCommand(check) || ![...FILE_WRITERS, ...FILE_MOVERS].includes(tool),
  );
  const agentsRuns = receiptsOf(reader, id)
    .filter(({ tool, status }) => tool === RUN_CHECK && status === 'succeeded')
    .flatMap(({ ordinal, result }) =>
      ((result as { checks?: CheckRun[] } | null)?.checks ?? []).map((run) => ({
        ...run,
        ordinal,
      })),
    );

  return [
    ...(readDocument(reader, id, 'check_runs') ?? []),
    ...agentsRuns,
    ...[...writes, ...pauses].map(({ ordinal }) => ({ ordinal, isPause: true as const })),
  ].sort((a, b) => a.ordinal - b.ordinal);
}

/**
 * What to make of a pass that began in this state of the workspace. `flaky`: it has failed since
 * the last pause. `suspect`: it failed before that pause, on the same files.
 */
export function standingOf(
  reader: AgentReader,
  id: string,
  check: Check,
  state: string,
): 'sound' | 'flaky' | 'suspect' {
  // What a write sets going outside may take a while to show.
  if (!isCommand(check) && writesOf(reader, id).length > 0) return 'sound';

  const name = describeCheck(check);
  let hasPaused = false;
  let expected = state;

  for (const happening of happenings(reader, id, check).toReversed()) {
    if ('isPause' in happening) {
      hasPaused = true;
      continue;
    }
    // From one run back to the one before, so that what the checks write is no change.
    const [before, after] = happening.workspaceHashes ?? [];
    if (after !== expected) break;
    expected = before;
    if (happening.check === name && !happening.passed) return hasPaused ? 'suspect' : 'flaky';
  }
  return 'sound';
}
