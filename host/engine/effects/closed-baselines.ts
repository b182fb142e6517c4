/**
 * A baseline holds the workspace's text, which is of no use once its commitment has closed. The diff
 * is kept in its place. The commitment has no actor by then to ask for that, so it leaves a note.
 */

import { workspaceOf } from '../../../actors/core/protocols/workspace.ts';
import {
  dropBaseline,
  dropDiff,
  hasBaseline,
  keepBaseline,
} from '../../../actors/core/tables/baselines.ts';
import { readDocument, UNFINISHED, writeDocument } from '../../../actors/kernel/documents.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { pack, unpack } from '../../adapters/workspace/state.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Core } from '../core.ts';
import { actorsUnder } from '../expiry/forget.ts';
import { forgetSeen } from './authorship.ts';
import { predecessors } from './baseline.ts';

const OWNER = Symbol();

declare module '../../../actors/kernel/documents.ts' {
  interface Documents {
    /** The diff against the baseline when the commitment closed. */
    changes: Document<{ gzip: string }, typeof OWNER>;
  }
}

/** Against the workspace as it is now, or as it was when the commitment closed. */
export async function changesOf(core: Core, agent: string, id: string): Promise<string | null> {
  const view = core.loop.view(agent);
  const kept = readDocument(view, id, 'changes');
  if (kept) return unpack(kept.gzip);

  const { workspace } = core.agent(agent);
  const baseline = readDocument(view, id, 'baseline');
  const isDiscarded =
    workspace?.perCommitment && !view.peek('workspace', workspaceOf(id))?.matches({ held: 'kept' });
  if (!workspace || baseline === undefined || isDiscarded) return null;
  return (await workspace.of(id).compare(baseline, [])).diff;
}

async function releaseBaseline(core: Core, agent: string, id: string): Promise<void> {
  const { workspace } = core.agent(agent);
  const view = core.loop.view(agent);
  const hasChanges = view.count('documents', { owner: id, kind: 'changes' }) > 0;

  // Later work answers for what this left unverified, until one such has taken its own baseline.
  const isInherited = workspace?.perCommitment === false && predecessors(view).includes(id);
  if (isInherited && hasChanges) return;

  let gzip: string | undefined;
  let thinned: Json | undefined;
  if (!hasChanges) gzip = await pack(await changesOf(core, agent, id));
  const baseline = isInherited ? readDocument(view, id, 'baseline') : undefined;
  if (baseline !== undefined) thinned = await workspace?.thinned(baseline);

  await core.loop.submit({
    agent,
    cause: 'baseline.released',
    run(step) {
      const row = step.get('commitments', { id });
      // It may have been erased in the meantime.
      if (row && hasBaseline(step, id)) {
        if (gzip !== undefined) writeDocument(step, OWNER, row, 'changes', { gzip });
        for (const actor of actorsUnder(step, id)) dropDiff(step, actor.id);
        if (thinned !== undefined) return keepBaseline(step, row, thinned);
      }
      dropBaseline(step, id);
      forgetSeen(step, id);
    },
  });
}

/** Gives the way to stop, which resolves once the baseline in hand is seen to. */
export function releaseBaselines(core: Core): () => Promise<void> {
  const { store, loop, agents, logger } = core;
  let queue: string[] = [];
  let working: Promise<void> | undefined;
  let isStopped = false;

  async function work(): Promise<void> {
    for (let id = queue.pop(); id !== undefined && !isStopped; id = queue.pop()) {
      try {
        const agent = readDocument(store, id, 'closed_baseline')?.agent;
        if (agent !== undefined && agents.has(agent)) await releaseBaseline(core, agent, id);
      } catch (error) {
        logger.warn({ commitment: id, problem: messageOf(error) }, 'baseline not released');
      }
    }
  }

  /** Those that have just closed go first, while the workspace is as they left it. */
  function wake(closed: string[]): void {
    const all = store.find('documents', { origin: UNFINISHED, kind: 'closed_baseline' });
    queue = [...all.map(({ owner }) => owner).filter((id) => !closed.includes(id)), ...closed];
    if (queue.length > 0) working = (working ?? Promise.resolve()).then(work);
  }

  loop.onCommit((batch) => {
    const closed = batch
      .flatMap(({ transitions }) => transitions)
      .filter(({ actor }) => actor.kind === 'commitment' && actor.snapshot.hasTag('ended'))
      .map(({ actor }) => actor.id)
      .filter((id) => readDocument(store, id, 'closed_baseline'));
    if (closed.length > 0 && !isStopped) wake(closed);
  });
  wake([]);

  return async () => {
    isStopped = true;
    await working;
  };
}
