/** What things are called where a person reads of them. */

import { askFeatures } from '../../../actors/core/protocols/feature.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { composition } from '../../../actors/features/composition.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import type { Reads } from '../../../actors/kernel/tables.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { requestOf } from '../../../actors/pins/stored.ts';
import type { StoreReader } from '../../record/port.ts';
import type { ActorRow } from '../../record/tables.ts';

/** Scheduled and assigned work has dates and links for the model after its first line. */
export function workTitle(reads: Reads, id: string): string {
  const description = readDocument(reads, id, 'request')?.description.trim() ?? '';
  const [first = ''] = description.split('\n', 1);
  return headline(/[,:]\s*$/.test(first) ? description : first);
}

export function titleFor(reads: Reads, id: string, isPlain = false): string {
  return isPlain ? workTitle(reads, id) : headline(requestOf(reads, id).description);
}

export function featureTitle(reads: Reads, kind: string, id: string): string | null | undefined {
  return askFeatures({ composition }, (one) => one.titleOf?.(reads, kind, id));
}

type Actor = Pick<ActorRow, 'id' | 'agent' | 'kind' | 'parent'>;

function ownTitle(reads: Reads, { id, agent, kind }: Actor): string | null | undefined {
  switch (kind) {
    case 'agent':
      return agent;
    case 'commitment':
      return workTitle(reads, id);
    case 'conversation':
      return reads.get('conversations', { id })?.name ?? reads.get('subagents', { id })?.label;
    case 'call':
      return reads.get('receipts', { id })?.tool;
    case 'delivery': {
      const { conversation, ordinal } = reads.get('deliveries', { id }) ?? {};
      const message = conversation && reads.get('messages', { conversation, ordinal });
      return message ? shownText(message) : '';
    }
    default:
      return featureTitle(reads, kind, id);
  }
}

/** One that has no words of its own, such as a turn, goes by those of what it is part of. */
export function actorTitle(store: StoreReader, actor: Actor): string {
  const own = ownTitle(store, actor);
  if (own !== undefined) return headline(own ?? '');
  const parent = actor.parent && store.get('actors', { id: actor.parent });
  return parent ? actorTitle(store, parent) : '';
}
