/** Images and PDFs: as they come in, as they are referred to, and as a model is given them. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';

export const PDF = 'application/pdf';

/** What the host keeps and shows. Any other file is only named to the model. */
export const MEDIA_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp', PDF] as const;

export const referenceSchema = z.object({
  name: z.string(),
  mediaType: z.string(),
  /** The SHA-256 of its bytes, in hex. */
  hash: z.string(),
  bytes: z.int(),
});

/** What rows and threads hold in place of the bytes. */
export type Attachment = z.output<typeof referenceSchema>;

/** An attachment on its way into the store, with its bytes in base64. */
export type Upload = Attachment & { data: string };

export const modelAttachmentSchema = referenceSchema.omit({ bytes: true }).extend({
  /** Base64. */
  data: z.string(),
});

export type ModelAttachment = z.output<typeof modelAttachmentSchema>;

type FileData = string | Uint8Array | ArrayBuffer;

const DATA_URL = /^data:[^,]{0,200};base64,/i;

export function withoutDataUrl(text: string): string {
  return text.replace(DATA_URL, '');
}

function isFileData(data: unknown): boolean {
  if (typeof data !== 'string') return data instanceof Uint8Array || data instanceof ArrayBuffer;
  return !/[^\w+/=\s-]/.test(withoutDataUrl(data));
}

function bytesIn(data: FileData): number {
  if (typeof data !== 'string') return data.byteLength;
  const text = withoutDataUrl(data);
  // Looking for a character is many times faster than a pattern, and most base64 is on one line.
  const isWrapped = [...' \t\r\n'].some((space) => text.includes(space));
  const packed = isWrapped ? text.replace(/\s+/g, '') : text;
  const padding = packed.slice(-2).split('=').length - 1;
  return Math.floor(((packed.length - padding) * 3) / 4);
}

export function inMegabytes(bytes: number): string {
  return `${bytes / 1024 ** 2} MB`;
}

const TOO_LARGE = { code: 'too_large' };

const fileDataSchema = (z.unknown() as z.ZodType<FileData, FileData>)
  .refine(isFileData, { error: 'must be bytes, base64, or a data: URL in base64' })
  .meta({ type: 'string', contentEncoding: 'base64' });

export const fileSchema = z.strictObject({
  name: z.string().max(512),
  mediaType: z.string().max(256),
  data: fileDataSchema,
});

export type AttachedFile = z.output<typeof fileSchema>;

function sizeOf(given: string | AttachedFile): number {
  if (typeof given === 'string') return 0;
  return typeof given.data === 'string' || isFileData(given.data) ? bytesIn(given.data) : 0;
}

/** Each is a file, or only the name of one that the agent cannot read. */
export const attachmentsSchema = z
  .array(
    z
      .union([z.string().max(512), fileSchema], {
        error: 'must be a name, or {name, mediaType, data}',
      })
      .refine((given) => sizeOf(given) <= LIMITS.attachmentBytes, {
        error: `must be at most ${inMegabytes(LIMITS.attachmentBytes)}; send a smaller file`,
        params: TOO_LARGE,
      }),
  )
  .max(100)
  .refine((all) => fitTogether(all.flatMap((one) => (sizeOf(one) ? { bytes: sizeOf(one) } : []))), {
    error: `must be at most ${LIMITS.attachments} files and ${inMegabytes(LIMITS.attachmentsBytes)} in all; send them in several messages`,
    params: TOO_LARGE,
  });

/** Whether one message or model request may hold these, within a `share` of the limits. */
export function fitTogether(files: readonly { bytes: number }[], share: number = 1): boolean {
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  return files.length <= LIMITS.attachments * share && bytes <= LIMITS.attachmentsBytes * share;
}

/** Those that fit together, when the earlier have the first claim. */
export function firstThatFit<T extends { bytes: number }>(files: readonly T[]): T[] {
  const kept: T[] = [];
  for (const file of files) if (fitTogether([...kept, file])) kept.push(file);
  return kept;
}

export function eachOnce<T extends Attachment>(files: readonly T[]): T[] {
  return files.filter(({ hash }, at) => files.findIndex((one) => one.hash === hash) === at);
}

export function namesOf(files: readonly { name: string }[]): string {
  return JSON.stringify(files.map(({ name }) => name));
}
