/** What a stop hook is given on standard input. */

import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { isRecord, jsonIn } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { clip } from '../../../actors/kernel/text.ts';
import { decode } from '../../../host/kernel/decode.ts';

/** A caller may leave the pipe open and write nothing. */
const QUIET_MS = 500;
/** A character is at most three bytes of the limit, and clipping adds a line. */
const ANSWER_CHARACTERS = Math.floor(LIMITS.messageBytes / 3) - 100;

const ENDED = ['completed', 'failed', 'killed', 'stopped', 'cancelled'];

const eventSchema = z
  .object({
    hook_event_name: z.string().optional().catch(undefined),
    session_id: nameSchema.optional().catch(undefined),
    transcript_path: z.string().optional().catch(undefined),
    last_assistant_message: z.string().nullish().catch(undefined),
    prompt_response: z.string().nullish().catch(undefined),
    background_tasks: z
      .array(z.object({ id: z.coerce.string().catch(''), status: z.string().catch('running') }))
      .catch([]),
  })
  .transform((event) => {
    const answer = event.last_assistant_message ?? event.prompt_response ?? '';
    return {
      answer: clip(answer.trim(), ANSWER_CHARACTERS) || undefined,
      transcript: event.transcript_path,
      session: event.session_id,
      /** The ids of those that still run in the background. */
      tasks: event.background_tasks
        .filter(({ status }) => !ENDED.includes(status))
        .slice(0, LIMITS.pageItems)
        .map(({ id }) => id.slice(0, LIMITS.idCharacters) || 'unnamed'),
      isOver: event.hook_event_name === 'SessionEnd',
    };
  });

export function readInput(stream: Readable): Promise<Buffer> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    const finish = (): void => {
      clearTimeout(quiet);
      stream.destroy();
      resolve(Buffer.concat(chunks));
    };
    const quiet = setTimeout(finish, QUIET_MS);
    let size = 0;
    stream.on('end', finish).on('error', finish);
    stream.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > LIMITS.bodyBytes) finish();
      else quiet.refresh();
    });
  });
}

/** From a hook's JSON event, or from the agent's final answer as plain text. */
export function eventIn(bytes: Uint8Array): z.output<typeof eventSchema> {
  const text = decode(bytes).text.trim();
  const event = jsonIn(text);
  return eventSchema.parse(isRecord(event) ? event : { last_assistant_message: text });
}

/** The latest commitment keys in a transcript of any format. Nothing, if it cannot be read. */
export async function keysIn(transcript: string | undefined): Promise<string[] | undefined> {
  const keys = new Set<string>();
  try {
    const stats = transcript === undefined ? undefined : statSync(transcript);
    if (transcript === undefined || !stats?.isFile() || stats.size === 0) return undefined;

    for await (const line of createInterface({ input: createReadStream(transcript) })) {
      for (const [key] of line.matchAll(/commitment:[\p{L}\p{N}._-]{1,256}/gu)) {
        keys.delete(key);
        keys.add(key);
      }
    }
  } catch {
    return undefined;
  }
  return [...keys].slice(-LIMITS.pageItems);
}
