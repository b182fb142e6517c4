/** A message is UTF-8 JSON. One that is too big for the server goes as numbered parts. */

import { randomUUID } from 'node:crypto';
import { headers, type Msg, type MsgHdrs } from '@nats-io/transport-node';

/** Its value is `<id> <number>/<count>`, numbered from 1. A whole message needs none. */
const PART_HEADER = 'Pinhold-Part';
/** Headers count towards the server's limit. */
const HEADER_BYTES = 256;

export interface Part {
  data: Uint8Array;
  headers?: MsgHdrs;
}

export interface Place {
  id: string;
  number: number;
  count: number;
}

const decoder = new TextDecoder('utf-8', { fatal: true });

export function split(message: unknown, maxPayload: number): Part[] {
  const data = message instanceof Uint8Array ? message : Buffer.from(JSON.stringify(message));
  if (data.length <= maxPayload) return [{ data }];

  const id = randomUUID();
  const size = Math.max(1, maxPayload - HEADER_BYTES);
  const count = Math.ceil(data.length / size);
  return Array.from({ length: count }, (_, index) => {
    const header = headers();
    header.set(PART_HEADER, `${id} ${index + 1}/${count}`);
    return { data: data.subarray(index * size, (index + 1) * size), headers: header };
  });
}

/** `undefined` for a whole message. Throws if the header is malformed. */
export function placeIn(part: Pick<Msg, 'headers'>): Place | undefined {
  const value = part.headers?.get(PART_HEADER);
  if (!value) return undefined;

  const [, id, number, count] = /^(\S{1,128}) ([1-9]\d{0,5})\/([1-9]\d{0,5})$/.exec(value) ?? [];
  if (id === undefined || Number(number) > Number(count))
    throw new Error(`${PART_HEADER} must be "<id> <number>/<count>", numbered from 1`);
  return { id, number: Number(number), count: Number(count) };
}

/** Throws if the parts, in this order, are not JSON. */
export function join(parts: readonly Pick<Msg, 'data'>[]): unknown {
  try {
    return JSON.parse(decoder.decode(Buffer.concat(parts.map(({ data }) => data))));
  } catch {
    // The parser's own message quotes the text, which is not for logs.
    throw new Error('it is not JSON in UTF-8');
  }
}
