/** Which of a thread's attachments a model is given, and what it is told of the others. */

import { hostNote } from '../../kernel/fence.ts';
import { isRecord, type Json } from '../../kernel/json.ts';
import { type Attachment, fitTogether, namesOf } from '../protocols/attachments.ts';
import type { ModelMessage } from '../protocols/model.ts';
import type { Said } from '../protocols/rows.ts';

type Named = readonly { name: string }[];

export function cannotSee(files: Named): string {
  return `You cannot see these attachments: ${namesOf(files)}. Say so if they matter, and never guess what they show.`;
}

function crowdedOut(files: Named): string {
  return `There is no room here for these attachments: ${namesOf(files)}. Ask for one again, or fetch it, if you need to see it.`;
}

/** The result's own fields stay where they are, so that a pointer into it means the same. */
export function notedResult(result: Json, note: string): Json {
  return isRecord(result) && !('note' in result) ? { ...result, note } : { result, note };
}

function noted<M extends ModelMessage>(message: M, note: string): M {
  if (message.role === 'tool') return { ...message, result: notedResult(message.result, note) };
  return { ...message, text: `${message.text}\n${hostNote(note)}` };
}

/** The message with words in place of some of its attachments. */
export function leaveOut(
  message: ModelMessage,
  isLeftOut: (file: { hash: string; mediaType: string; data: string }) => boolean,
): ModelMessage {
  if (message.role === 'assistant' || !message.attachments?.some(isLeftOut)) return message;

  const { attachments, ...rest } = message;
  const kept = attachments.filter((file) => !isLeftOut(file));
  const told = noted(rest, cannotSee(attachments.filter(isLeftOut)));
  return kept.length > 0 ? { ...told, attachments: kept } : told;
}

/**
 * The attachments that one request has room for. When one more would be too many, the oldest give up
 * half of the room at once, so that the requests after it only grow again.
 */
function withinRequest(entries: readonly Said[]): Set<Attachment> {
  let answered: Attachment[] = [];
  let fresh: Attachment[] = [];
  for (const { role, attached = [] } of entries) {
    if (role === 'assistant') [answered, fresh] = [[...answered, ...fresh], []];

    for (const file of attached) {
      if (!fitTogether([...fresh, file])) continue;
      fresh.push(file);
      if (fitTogether([...answered, ...fresh])) continue;
      while (answered.length > 0 && !fitTogether([...answered, ...fresh], 1 / 2)) answered.shift();
    }
  }
  return new Set([...answered, ...fresh]);
}

/** Leaves in `attached` only what a model that takes these types is to be given. */
export function asSeenBy(entries: readonly Said[], mediaTypes: readonly string[]): Said[] {
  const fitting = withinRequest(entries);
  return entries.map((entry) => {
    if (!entry.attached) return entry;

    const { attached, ...bare } = entry;
    const foreign = attached.filter(({ mediaType }) => !mediaTypes.includes(mediaType));
    const taken = attached.filter((file) => !foreign.includes(file));
    const crowded = taken.filter((file) => !fitting.has(file));
    // Last, where the call that found them refused put the same words.
    const refused = taken.filter((file) => fitting.has(file) && file.isRefused);

    let told: Said = bare;
    if (foreign.length > 0) told = noted(told, cannotSee(foreign));
    if (crowded.length > 0) told = noted(told, crowdedOut(crowded));
    if (refused.length > 0) told = noted(told, cannotSee(refused));
    const given = taken.filter((file) => fitting.has(file) && !file.isRefused);
    return given.length > 0 ? { ...told, attached: given } : told;
  });
}
