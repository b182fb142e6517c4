/** Fetches a message's images and PDFs. One that cannot be had is named, so that the message still arrives. */

import type { Logger } from 'pino';
import {
  type AttachedFile,
  fitTogether,
  inMegabytes,
  MEDIA_TYPES,
} from '../../../actors/core/protocols/attachments.ts';
import { LIMITS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import type { Incoming } from '../../../host/adapters/connectors/port.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import { noAnswer, withTimeout } from './wire.ts';

/** For all of one message's files. The chat's later messages wait behind it. */
const DOWNLOAD_MS = 30 * SECOND_MS;
const TOO_LARGE = `over ${inMegabytes(LIMITS.attachmentBytes)}`;

/** Something that came with a message, as the platform describes it. */
export interface Listed {
  name: string;
  mediaType?: string | null | undefined;
  bytes?: number | null | undefined;
  /** Where the platform keeps it, if it does. */
  source?: string | null | undefined;
}

export type FetchFile = (source: string, signal: AbortSignal) => Promise<Response>;

function labelOf({ name, mediaType }: Listed, why?: string): string {
  const about = [mediaType, why].filter(Boolean).join(', ');
  return headline(about ? `${name} (${about})` : name, 500);
}

export function fetchFrom(platform: string, url: string, init: RequestInit): Promise<Response> {
  return fetch(url, init).catch((error: unknown) => {
    throw noAnswer(platform, error);
  });
}

/** Gives nothing once it is too large, whatever size the platform gave. */
async function bodyOf(response: Response): Promise<Buffer | undefined> {
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`It was answered with status ${response.status}.`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > LIMITS.attachmentBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function attachmentsFrom(
  listed: readonly Listed[],
  fetchFile: FetchFile,
  logger: Logger,
): Pick<Incoming, 'attachments' | 'download'> {
  const files = listed.slice(0, 100);

  async function download(): Promise<(string | AttachedFile)[]> {
    const signal = withTimeout(DOWNLOAD_MS);
    const kept: { bytes: number }[] = [];

    async function one(file: Listed): Promise<string | AttachedFile> {
      const mediaType = MEDIA_TYPES.find((type) => type === file.mediaType?.toLowerCase());
      const bytes = file.bytes ?? 0;
      if (!mediaType || !file.source) return labelOf(file);
      if (bytes > LIMITS.attachmentBytes) return labelOf(file, TOO_LARGE);
      if (!fitTogether([...kept, { bytes }])) return labelOf(file, 'too much at once');

      try {
        const data = await bodyOf(await fetchFile(file.source, signal));
        if (!data) return labelOf(file, TOO_LARGE);
        kept.push({ bytes: data.length });
        return { name: file.name, mediaType, data };
      } catch (error) {
        logger.warn({ problem: messageOf(error) }, 'attachment not fetched');
        return labelOf(file, 'could not be fetched');
      }
    }

    const all: (string | AttachedFile)[] = [];
    for (const file of files) all.push(await one(file));
    return all;
  }

  const attachments = files.map((file) => labelOf(file));
  return files.some(({ source }) => source) ? { attachments, download } : { attachments };
}
