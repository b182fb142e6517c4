/** Turns committed transitions into XState's own inspection events, which stepping by hand does not emit. */

import type { AnyActorRef, InspectionEvent, Observer } from 'xstate';
import type { Core } from './core.ts';
import type { Actor } from './loop/actor-cache.ts';

export type Inspector = Observer<InspectionEvent> | ((event: InspectionEvent) => void);

/** Past this many, actors that have been introduced are forgotten, and introduced again when next seen. */
const REMEMBERED_ACTORS = 10_000;

export function attachInspector({ loop, logger, store }: Core, inspector: Inspector): void {
  const refs = new Map<string, { ref: AnyActorRef; actor: Actor }>();

  function emit(event: InspectionEvent): void {
    try {
      if (typeof inspector === 'function') inspector(event);
      else inspector.next?.(event);
    } catch (error) {
      logger.warn({ err: error }, 'the inspector threw');
    }
  }

  /** Introduces an actor, after its ancestors, the first time that it is seen. */
  function refOf(actor: Actor): AnyActorRef {
    const known = refs.get(actor.id);
    if (known) {
      known.actor = actor;
      return known.ref;
    }

    const parent = actor.parent === null ? undefined : loop.actor(actor.parent);
    const _parent = parent && (refs.get(parent.id)?.ref ?? refOf(parent));
    const entry = { actor, ref: {} as AnyActorRef };
    const { id, agent, snapshot } = actor;
    Object.assign(entry.ref, {
      id,
      sessionId: id,
      logic: snapshot.machine,
      _parent,
      getSnapshot: () => entry.actor.snapshot,
    });

    refs.set(id, entry);
    emit({ type: '@xstate.actor', rootId: agent, actorRef: entry.ref });
    return entry.ref;
  }

  // Work that is waiting may not move for weeks, so what was restored is shown as it stands.
  for (const { id } of store.find('actors', { endedAt: null }, { limit: REMEMBERED_ACTORS / 2 })) {
    const actor = loop.actor(id);
    if (!actor) continue;
    const about = { rootId: actor.agent, actorRef: refOf(actor), event: { type: 'xstate.init' } };
    emit({ type: '@xstate.snapshot', snapshot: actor.snapshot, ...about });
  }

  loop.onCommit((batch) => {
    if (refs.size > REMEMBERED_ACTORS) refs.clear();
    for (const { actor, event } of batch.flatMap(({ transitions }) => transitions)) {
      const about = { rootId: actor.agent, actorRef: refOf(actor), event };
      emit({ type: '@xstate.event', sourceRef: undefined, ...about });
      emit({ type: '@xstate.snapshot', snapshot: actor.snapshot, ...about });
    }
  });
}
