/** Gathers a streamed reply into the shape of one that came whole. */

import { isRecord } from '../../../actors/kernel/json.ts';
import { messageOf } from '../../kernel/errors.ts';
import { holdsRefusal } from './reply.ts';
import type { Content, Metadata, Step, StreamPart } from './sdk-types.ts';

interface Block {
  type: 'text' | 'reasoning';
  text: string;
  providerMetadata?: Metadata;
}

export interface Gathered {
  content: Content[];
  /** Missing when the stream ended before the provider said why it had stopped. */
  ending?: Omit<Step, 'content'>;
  error?: unknown;
  isRefusal?: boolean;
}

/** Some providers make up a finish of their own when the connection closes early. */
function isRealFinish(reason: Step['finishReason']): boolean {
  if (typeof reason === 'string') return reason !== 'unknown';
  return !['other', 'error'].includes(reason.unified) || reason.raw !== undefined;
}

/** In Chat Completions, a chunk with usage and no choices is the last of a whole reply. */
function isClosingChunk(raw: unknown): boolean {
  return (
    isRecord(raw) && isRecord(raw.usage) && Array.isArray(raw.choices) && raw.choices.length === 0
  );
}

export async function gather(
  stream: ReadableStream<StreamPart>,
  { onText, heard }: { onText(text: string): void; heard(isOutput: boolean): void },
): Promise<Gathered> {
  const gathered: Gathered = { content: [] };
  const open = new Map<string, Block>();
  let isClosed = false;

  function extend(type: Block['type'], part: Extract<StreamPart, { id: string }>): void {
    const key = `${type}:${part.id}`;
    let block = open.get(key);
    if (!block) {
      block = { type, text: '' };
      open.set(key, block);
      gathered.content.push(block);
    }

    if ('delta' in part) block.text += part.delta;
    if (part.providerMetadata) block.providerMetadata = part.providerMetadata;
    if (part.type.endsWith('-end')) open.delete(key);
  }

  try {
    for await (const part of stream) {
      heard('delta' in part && part.delta !== '' && part.type !== 'reasoning-delta');
      switch (part.type) {
        case 'raw':
          gathered.isRefusal ||= holdsRefusal(part.rawValue);
          isClosed = isClosingChunk(part.rawValue);
          break;
        case 'text-start':
        case 'text-delta':
        case 'text-end':
          extend('text', part);
          if (part.type === 'text-delta' && part.delta) onText(part.delta);
          break;
        case 'reasoning-start':
        case 'reasoning-delta':
        case 'reasoning-end':
          extend('reasoning', part);
          break;
        case 'tool-call':
        case 'tool-result':
          gathered.content.push(part);
          break;
        case 'finish':
          if (isRealFinish(part.finishReason)) gathered.ending = part;
          else if (isClosed) gathered.ending = { ...part, finishReason: 'stop' };
          break;
        case 'error':
          if (isClosed && /without a finish reason/.test(messageOf(part.error))) break;
          throw part.error ?? 'the stream reported an error';
      }
    }
  } catch (error) {
    gathered.error = error;
  }
  return gathered;
}
