/** Gathers an operation's input from a request's path, query and body. The operation checks it. */

import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { inMegabytes } from '../../actors/core/protocols/attachments.ts';
import { isRecord } from '../../actors/kernel/json.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { invalidInput } from '../../host/kernel/check-input.ts';
import { decode } from '../../host/kernel/decode.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import { pacer } from '../../host/kernel/slices.ts';
import type { Fields } from '../../host/operations/define/command.ts';

/** A body that is too long is still read this much further, as many clients hear nothing until it is sent. */
const DISCARDED_BYTES = 7 * LIMITS.bodyBytes;

function tooLarge(most: number): PinholdError {
  const more = most > LIMITS.bodyBytes ? `, or ${inMegabytes(most)} with attachments` : '';
  return new PinholdError(
    'too_large',
    `body: must be at most ${inMegabytes(LIMITS.bodyBytes)}${more}; shorten it or send it in parts.`,
  );
}

export async function bytesOf(
  request: IncomingMessage,
  most: number = LIMITS.bodyBytes,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const declared = Number(request.headers['content-length'] ?? 0);
  let size = 0;
  try {
    if (declared <= most + DISCARDED_BYTES) {
      for await (const chunk of request.iterator({ destroyOnReturn: false })) {
        size += chunk.length;
        if (size <= most) chunks.push(chunk);
        if (size > most + DISCARDED_BYTES) break;
      }
    }
  } catch {
    throw invalidInput('body: it was cut off. Send it again.');
  }

  if (Math.max(size, declared) <= most) return Buffer.concat(chunks);
  throw tooLarge(most);
}

/** The content type is ignored. No cookie is a credential here, so a form post can do no harm. */
export async function bodyFields(request: IncomingMessage, most?: number): Promise<Fields> {
  return fieldsIn(await bytesOf(request, most), pacer());
}

/** Only attachments may make a message's body longer than any other. */
export async function messageFields(request: IncomingMessage): Promise<Fields> {
  const pace = pacer();
  const bytes = await bytesOf(request, LIMITS.uploadBytes);
  if (bytes.length > LIMITS.bodyBytes && !bytes.includes('"attachments"'))
    throw tooLarge(LIMITS.uploadBytes);
  return fieldsIn(bytes, pace);
}

async function fieldsIn(bytes: Buffer, pace: () => Promise<void>): Promise<Fields> {
  await pace();
  const { text, isGuess } = decode(bytes);
  await pace();
  if (isGuess) throw invalidInput('body: must be JSON in UTF-8 or UTF-16.');

  let body: unknown;
  try {
    body = text.trim() === '' ? {} : JSON.parse(text);
  } catch (error) {
    throw invalidInput(`body: must be JSON in UTF-8 or UTF-16 (${messageOf(error)}).`);
  }

  if (isRecord(body)) return body;
  throw invalidInput('body: must be a JSON object.');
}

export function describeInput(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io: 'input' });
  return described;
}

/** Text that is not of the field's type is left as it is, for the schema to refuse by name. */
function typed(text: string, type: unknown): unknown {
  if (type === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if ((type === 'integer' || type === 'number') && /^-?\d+(\.\d+)?$/.test(text))
    return Number(text);
  return text;
}

/** An empty value counts as left out, so that a paging loop can start with `after=`. */
export function queryReader(schema: z.ZodType): (query: Record<string, string[]>) => Fields {
  const { properties = {} } = describeInput(schema);
  return (query) =>
    Object.fromEntries(
      Object.entries(query).flatMap(([name, [text = '', ...more]]) => {
        if (more.length > 0) throw invalidInput(`${name}: must be given once.`);
        const field = properties[name];
        return text === '' ? [] : [[name, typed(text, typeof field === 'object' && field.type)]];
      }),
    );
}

export function withPath(fields: Fields, path: Record<string, string>): Fields {
  for (const [name, value] of Object.entries(path)) {
    if (fields[name] !== undefined && fields[name] !== value) {
      throw invalidInput(`${name}: differs from the one in the path. Leave it out.`);
    }
  }
  return { ...fields, ...path };
}
