import { createHash } from 'node:crypto';
import { MEDIA_TYPES } from '../../actors/core/protocols/attachments.ts';
import { rig } from '../support/rig.ts';
import { scripted } from '../support/script.ts';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const MB = 1024 ** 2;

const file = (name, mediaType, head, size) => ({
  name,
  mediaType,
  data: Buffer.concat([head, Buffer.from(name)], size),
});

/** Each name gives other bytes. */
export const png = (name = 'photo.png', size?) =>
  file(name, 'image/png', Buffer.from(PIXEL, 'base64'), size);
export const pdf = (name = 'bill.pdf', size?) =>
  file(name, 'application/pdf', Buffer.from('%PDF-1.7\n\0'), size);
export const gif = (name = 'loop.gif') =>
  file(name, 'image/gif', Buffer.from('GIF89a\0'), undefined);

export const base64 = ({ data }) => data.toString('base64');
export const hashOf = ({ data }) => createHash('sha256').update(data).digest('hex');

export const filesIn = ({ messages }) => messages.flatMap(({ attachments = [] }) => attachments);
export const namesIn = (request) => filesIn(request).map(({ name }) => name);

export const seeing = (script?) => Object.assign(scripted(script), { mediaTypes: MEDIA_TYPES });

/** A rig whose model can see. */
export const seeingRig = ({ script = undefined, ...rest } = {}) =>
  rig({ model: seeing(script), ...rest });
