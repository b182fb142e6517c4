/** What a stop hook is given on standard input. */

import type { Readable } from 'node:stream';
import { z } from 'zod';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { clip } from '../../../actors/kernel/text.ts';
import { decode } from '../../../host/kernel/decode.ts';

/** A caller may leave the pipe open and write nothing. */
const QUIET_MS = 500;
/** A character is at most three bytes of the limit, and clipping adds a line. */
const ANSWER_CHARACTERS = Math.floor(LIMITS.messageBytes / 3) - 100;

const eventSchema = z.object({
  last_assistant_message: z.string().nullish().catch(undefined),
  prompt_response: z.string().nullish().catch(undefined),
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

function answerText(text: string): string {
  try {
    const event = eventSchema.parse(JSON.parse(text));
    return event.last_assistant_message ?? event.prompt_response ?? '';
  } catch {
    return text;
  }
}

/** The agent's final answer, from a hook's JSON event or from plain text. */
export function answerIn(bytes: Uint8Array): string | undefined {
  const { text } = decode(bytes);
  return clip(answerText(text.trim()).trim(), ANSWER_CHARACTERS) || undefined;
}
