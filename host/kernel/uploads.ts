/** Makes files ready for the store. The bytes say what a file is: providers refuse a wrong label. */

import { createHash } from 'node:crypto';
import {
  type AttachedFile,
  firstThatFit,
  inMegabytes,
  type MEDIA_TYPES,
  type Upload,
  withoutDataUrl,
} from '../../actors/core/protocols/attachments.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { headline, wellFormed } from '../../actors/kernel/text.ts';

const SIGNATURES: Record<(typeof MEDIA_TYPES)[number], RegExp> = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
  'application/pdf': /^(\xef\xbb\xbf)?\s*%PDF-\d/,
};

export function mediaTypeOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 32);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(head))?.[0];
}

function bytesOf(data: AttachedFile['data']): Buffer {
  if (typeof data === 'string') return Buffer.from(withoutDataUrl(data), 'base64');
  return 'buffer' in data
    ? Buffer.from(data.buffer, data.byteOffset, data.byteLength)
    : Buffer.from(data);
}

/** Gives a name, with the reason, for a file that no model is to be shown. */
function uploadOf(file: AttachedFile): Upload | string {
  const name = wellFormed(headline(file.name)) || 'unnamed';
  const bytes = bytesOf(file.data);
  const mediaType = mediaTypeOf(bytes);
  if (!mediaType) {
    const label = wellFormed(headline(file.mediaType, 100));
    return `${name} (${label}${Object.hasOwn(SIGNATURES, label) ? ', but damaged or of another type' : ''})`;
  }
  if (bytes.length > LIMITS.attachmentBytes)
    return `${name} (${mediaType}, over ${inMegabytes(LIMITS.attachmentBytes)})`;

  const hash = createHash('sha256').update(bytes).digest('hex');
  return { name, mediaType, hash, bytes: bytes.length, data: bytes.toString('base64') };
}

export function uploadsOf(given: readonly (string | AttachedFile)[]): (string | Upload)[] {
  const all = given.map((one) => (typeof one === 'string' ? one : uploadOf(one)));
  const kept = firstThatFit(all.filter((one) => typeof one !== 'string'));
  return all.map((one) =>
    typeof one === 'string' || kept.includes(one)
      ? one
      : `${one.name} (${one.mediaType}, too much at once)`,
  );
}

/** A message that has been checked, as `acceptMessage` takes it. */
export function withUploads<M extends { attachments?: (string | AttachedFile)[] }>(
  message: M,
): Omit<M, 'attachments'> & { attachments?: (string | Upload)[] } {
  return { ...message, attachments: message.attachments && uploadsOf(message.attachments) };
}
