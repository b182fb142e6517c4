/** Which changes to a workspace are a commitment's own, and which are other people's. */

import { worksUnseen } from '../../../actors/core/protocols/feature.ts';
import {
  receiptsOf,
  type ShortReceipt,
  wholeReceipt,
} from '../../../actors/core/tables/commitment-turns.ts';
import { RUN_CHECK } from '../../../actors/core/tools/catalog.ts';
import {
  type Holder,
  readDocument,
  removeDocument,
  writeDocument,
} from '../../../actors/kernel/documents.ts';
import { atPointer } from '../../../actors/kernel/json.ts';
import type { AgentReader, AgentTransaction } from '../../../actors/kernel/transaction.ts';
import type { CheckRun } from '../../adapters/workspace/run-check.ts';
import {
  differences,
  type Fingerprints,
  mapOf,
  pack,
  unpack,
} from '../../adapters/workspace/state.ts';

/** The workspace as the host last saw it for a commitment. */
export interface SeenState {
  files: Fingerprints;
  /** What its checks write. */
  byproducts: Set<string>;
  /** What has changed since its baseline by no act of its own. */
  foreign: Set<string>;
  /** The ordinal up to which its calls had ended before the host looked. */
  ordinal: number;
  attempts: number;
}

interface Packed {
  files: [string, string][];
  byproducts: string[];
  foreign: string[];
}

type StoredState = Pick<SeenState, 'ordinal' | 'attempts'> & { gzip: string };

const OWNER = Symbol();

declare module '../../../actors/kernel/documents.ts' {
  interface Documents {
    workspace_state: Document<StoredState, typeof OWNER>;
  }
}

const FILE_WRITERS: readonly string[] = ['write_file', 'edit_file'];
const FILE_MOVERS: readonly string[] = ['move_file', 'delete_file'];

export function packSeen(
  files: Fingerprints,
  byproducts: Iterable<string> = [],
  foreign: Iterable<string> = [],
): Promise<string> {
  return pack({ files, byproducts: [...byproducts], foreign: [...foreign] });
}

/** `gzip` is the rest of the state, packed. */
export function keepSeen(tx: AgentTransaction, commitment: Holder, state: StoredState): void {
  writeDocument(tx, OWNER, commitment, 'workspace_state', state);
}

export function forgetSeen(tx: AgentTransaction, commitment: string): void {
  removeDocument(tx, OWNER, commitment, 'workspace_state');
}

export async function lastSeen(reader: AgentReader, id: string): Promise<SeenState | undefined> {
  const stored = readDocument(reader, id, 'workspace_state');
  if (!stored) return undefined;
  const { files, byproducts, foreign } = await unpack<Packed>(stored.gzip);
  return {
    ...stored,
    files: await mapOf(files),
    byproducts: new Set(byproducts),
    foreign: new Set(foreign),
  };
}

export async function movedNames(before: Fingerprints, after: Fingerprints): Promise<string[]> {
  return (await differences(before, after)).map(({ name }) => name);
}

/** A commitment's receipts, with the results of those tools whose results the host itself reads. */
export function callsOf(reader: AgentReader, id: string): ShortReceipt[] {
  const known = [...FILE_WRITERS, ...FILE_MOVERS, RUN_CHECK];
  return receiptsOf(reader, id).map((receipt) =>
    known.includes(receipt.tool) ? wholeReceipt(reader, receipt) : receipt,
  );
}

/** The calls that may have changed something, apart from runs of the checks. */
export function writesOf(reader: AgentReader, id: string): ShortReceipt[] {
  return callsOf(reader, id).filter(
    ({ tool, effect, status }) => effect !== 'read' && status !== 'refused' && tool !== RUN_CHECK,
  );
}

export function fileWrittenBy({ tool, result = null }: ShortReceipt): string | undefined {
  const path = FILE_WRITERS.includes(tool) && atPointer(result, '/path');
  return typeof path === 'string' ? path : undefined;
}

/** The files and folders that a file tool's result names. Nothing, for any other call. */
function placesOf(receipt: ShortReceipt): string[] {
  const { tool, result = null } = receipt;
  const isMove = FILE_MOVERS.includes(tool) && typeof atPointer(result, '/files') === 'number';
  const named = isMove
    ? ['/path', '/from', '/to'].map((pointer) => atPointer(result, pointer))
    : [fileWrittenBy(receipt)];
  return named.filter((place) => typeof place === 'string');
}

/** Whether one of these calls wrote, moved or deleted a file, or a folder that holds it. */
export function touchedBy(receipts: ShortReceipt[]): (name: string) => boolean {
  const places = new Set(receipts.flatMap(placesOf));
  return (name) =>
    name.split('/').some((_, index, parts) => places.has(parts.slice(0, index + 1).join('/')));
}

export function endedUpTo(reader: AgentReader, id: string): number {
  const receipts = receiptsOf(reader, id);
  const open = receipts.find(({ status }) => !['succeeded', 'failed', 'refused'].includes(status));
  return open ? open.ordinal - 1 : (receipts.at(-1)?.ordinal ?? 0);
}

function mayWriteAnything(receipt: ShortReceipt): boolean {
  const { tool, effect, status, result } = receipt;
  if (effect === 'read' || status === 'refused') return false;
  if (FILE_WRITERS.includes(tool) || FILE_MOVERS.includes(tool))
    return status !== 'failed' && placesOf(receipt).length === 0;
  const runs = tool === RUN_CHECK && (result as { checks?: CheckRun[] } | null)?.checks;
  return (
    !runs ||
    runs.some(
      ({ workspaceHashes }) => !workspaceHashes || workspaceHashes[0] !== workspaceHashes[1],
    )
  );
}

/** Whether the commitment's work may have written a file since the host last looked. */
export function mayHaveWritten(
  reader: AgentReader,
  id: string,
  since: SeenState | undefined,
): (name: string) => boolean {
  const receipts = callsOf(reader, id).filter(({ ordinal }) => ordinal > (since?.ordinal ?? 0));
  // An agent that runs elsewhere leaves no receipts of its own tools.
  const { attempts, turn } = reader.peek('commitment', id)?.context ?? {};
  const hasWorkedUnseen = worksUnseen(reader) && (attempts !== since?.attempts || turn);
  return hasWorkedUnseen || receipts.some(mayWriteAnything) ? () => true : touchedBy(receipts);
}

export async function foreignChanges(
  reader: AgentReader,
  id: string,
  since: SeenState,
  now: Fingerprints,
): Promise<Set<string>> {
  const isOwn = mayHaveWritten(reader, id, since);
  const foreign = new Set(since.foreign);
  for (const name of await movedNames(since.files, now)) {
    if (isOwn(name)) foreign.delete(name);
    else foreign.add(name);
  }
  return foreign;
}
