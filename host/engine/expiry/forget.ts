/** Removes actors that have ended, with what they kept. Erasure and retention both do. */

import { threadOf } from '../../../actors/core/protocols/conversation.ts';
import { removeEntries } from '../../../actors/core/tables/transcript.ts';
import { removeDocumentsOf } from '../../../actors/kernel/documents.ts';
import { paged, type Sliced } from '../../../actors/kernel/slices.ts';
import type { Reads } from '../../../actors/kernel/tables.ts';
import type { ActorRow, AllTables } from '../../record/tables.ts';
import type { Step } from '../loop/step.ts';

/** An actor's id begins with that of the one that it works for. A workspace keeps its own time. */
export function* actorsUnder(reads: Reads<AllTables>, id: string): Generator<ActorRow> {
  const range = { after: `${id}.`, before: `${id}/` };
  for (const page of paged((rest) => reads.find('actors', {}, rest), 'id', range))
    yield* page.filter(({ kind }) => kind !== 'workspace');
}

export function* forgetThread(step: Step, thread: string): Sliced {
  yield* removeEntries(step, thread);
  removeDocumentsOf(step, thread);
}

/** A sub-agent's thread has the id of its turn, and a helper has only its first. */
export function* forgetActor(step: Step, { id, kind }: Pick<ActorRow, 'id' | 'kind'>): Sliced {
  if (kind === 'conversation') yield* forgetThread(step, threadOf({ id, resets: 0 }));
  yield* forgetThread(step, id);
  step.forget(id);
}
