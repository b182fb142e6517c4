/** An MCP tool's result: the data that exact checks point into, and all that a model should read. */

import type { CallToolResult } from '@modelcontextprotocol/client';
import { type AttachedFile, PDF } from '../../../actors/core/protocols/attachments.ts';
import { canonical, isRecord, isTooDeep, type Json } from '../../../actors/kernel/json.ts';
import { Presented } from '../tools/port.ts';
import { parseExactly } from './long-numbers.ts';

type Block = CallToolResult['content'][number];

const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)\b/i;

function asText(block: Block): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return block.uri;
  if (block.type !== 'resource') return `[${block.type} (${block.mimeType}) left out]`;
  return 'text' in block.resource ? block.resource.text : `[${block.resource.uri} left out]`;
}

function fileIn(block: Block): AttachedFile | undefined {
  if (block.type === 'image')
    return { name: block.mimeType, mediaType: block.mimeType, data: block.data };
  if (block.type !== 'resource' || !('blob' in block.resource)) return undefined;

  const { uri, mimeType: mediaType = '', blob: data } = block.resource;
  const isForEyes = /^image\//i.test(mediaType) ? !TEXT_TYPE.test(mediaType) : mediaType === PDF;
  return isForEyes ? { name: uri.slice(0, 200), mediaType, data } : undefined;
}

/** The same, with what a link or a resource says of itself. */
function inFull(block: Block): string {
  if (block.type === 'resource_link') {
    const { uri, name, title = name, mimeType, description } = block;
    return `[link ${[uri, title, mimeType, description].filter(Boolean).join(' | ')}]`;
  }
  if (block.type !== 'resource') return asText(block);

  const { resource } = block;
  const label = [resource.uri, resource.mimeType].filter(Boolean).join(' | ');
  if ('text' in resource) return `[resource ${label}]\n${resource.text}`;
  return TEXT_TYPE.test(resource.mimeType ?? '')
    ? `[resource ${label}]\n${Buffer.from(resource.blob, 'base64')}`
    : `[resource ${label} left out]`;
}

function jsonIn(text: string): Json | undefined {
  try {
    return parseExactly(text) as Json;
  } catch {
    return undefined;
  }
}

function partsOf(value: Json): Json[] {
  return typeof value === 'object' && value !== null ? Object.values(value) : [];
}

/** Servers repeat their data as text, whole or item by item, for clients that read only text. */
function echoes(data: Json): (block: Block) => boolean {
  const fields = partsOf(data);
  const known = new Set([data, ...fields, ...fields.filter(Array.isArray).flat()].map(canonical));
  return (block) =>
    block.type === 'text' &&
    [block.text, jsonIn(block.text)].some(
      (said) => said !== undefined && !isTooDeep(said) && known.has(canonical(said)),
    );
}

/** Some also repeat the base64 of their media, which is of no use to a model as text. */
function withoutMedia(data: Json, content: readonly Block[]): Json {
  const media = new Set<unknown>(
    content.map((block) => {
      if (block.type === 'resource') return 'blob' in block.resource && block.resource.blob;
      return 'data' in block && block.data;
    }),
  );
  return JSON.parse(JSON.stringify(data), (_, value) =>
    typeof value === 'string' && value !== '' && media.has(value) ? '[left out]' : value,
  );
}

/** The data's own fields stay where they are, so that a pointer means the same in both views. */
function beside(data: Json, text: string): Json {
  if (text === '') return data;
  if (!isRecord(data)) return { data, text };

  let name = 'text';
  while (Object.hasOwn(data, name)) name = `_${name}`;
  return { [name]: text, ...data };
}

export function resultOf({ content = [], structuredContent, isError }: CallToolResult): unknown {
  const structured = structuredContent as Json | undefined;
  if (isTooDeep(structured) && !isError) return structured;

  const isEcho = structured === undefined ? () => false : echoes(structured);
  const files = isError ? [] : content.map(fileIn);
  const attachments = files.filter((file) => file !== undefined);
  const told = content
    .flatMap((block, at) => {
      if (files[at]) return `[attachment: ${files[at].name}]`;
      return isEcho(block) ? [] : inFull(block);
    })
    .join('\n');
  if (isError) {
    const reason = [told, JSON.stringify(structured)].filter(Boolean).join('\n');
    throw new Error(reason || 'The server gave no reason.');
  }
  if (structured !== undefined)
    return new Presented(
      structured,
      beside(withoutMedia(structured, content), told),
      [],
      attachments,
    );

  const text = content.map(asText).join('\n');
  const data = /^\s*[[{]/.test(text) ? jsonIn(text) : undefined;
  return data ?? new Presented({ text }, { text: told }, [], attachments);
}
