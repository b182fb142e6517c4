/**
 * Messages between a cluster's hosts, on plain NATS subjects. Workers use the same server and must
 * not be able to read them or act as a host, so each is sealed for the one host that it is sent to.
 */

import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import type { Msg } from '@nats-io/transport-node';
import { messageOf } from '../../../kernel/errors.ts';
import { Recent } from '../../../kernel/recent.ts';
import type { PeerOptions, Peers } from '../../peers/port.ts';
import type { Link } from './link.ts';
import { placeIn } from './parts.ts';

const CIPHER = 'aes-256-gcm';
const [NONCE_BYTES, TAG_BYTES] = [12, 16];
/** Each host sends a message's parts in a row, so few are ever unfinished at once. */
const UNFINISHED = 32;

function keyFor(secret: string, host: string): Buffer {
  return createHash('sha256').update(`${secret}\n${host}`).digest();
}

function seal(key: Buffer, message: unknown): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const sealed = [cipher.update(serialize(message)), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...sealed]);
}

function unseal(key: Buffer, data: Buffer): unknown {
  const start = NONCE_BYTES + TAG_BYTES;
  const decipher = createDecipheriv(CIPHER, key, data.subarray(0, NONCE_BYTES), {
    authTagLength: TAG_BYTES,
  }).setAuthTag(data.subarray(NONCE_BYTES, start));
  return deserialize(Buffer.concat([decipher.update(data.subarray(start)), decipher.final()]));
}

export async function openPeers(
  link: Link,
  { self, secret, onMessage }: PeerOptions,
): Promise<Peers> {
  const ownKey = keyFor(secret, self);
  const unfinished = new Recent<Uint8Array[]>(UNFINISHED);

  /** The whole message, once this part completes it. */
  function assembled(part: Msg): Buffer | undefined {
    const place = placeIn(part);
    if (!place) return Buffer.from(part.data);
    const parts = [...(unfinished.get(place.id) ?? []), part.data];
    unfinished.set(place.id, parts);
    if (place.number < place.count) return undefined;
    unfinished.delete(place.id);
    return Buffer.concat(parts);
  }

  const unlisten = link.listen(link.layout.peer(self), (part) => {
    let message: unknown;
    try {
      const data = assembled(part);
      if (!data) return;
      message = unseal(ownKey, data);
    } catch (error) {
      return link.logDropped(part.subject, messageOf(error));
    }
    onMessage(message);
  });
  await link.flush();

  return {
    get isUp() {
      return link.isUp;
    },
    send: (host, message) =>
      link.publish(link.layout.peer(host), seal(keyFor(secret, host), message)),
    async close() {
      unlisten();
      await link.flush();
    },
  };
}
