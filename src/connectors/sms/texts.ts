/** Texts that people send: as Twilio's webhook brings them, and as its list shows those it missed. */

import { z } from 'zod';
import { DAY_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { count, headline, instant } from '../../../actors/kernel/text.ts';
import type { Incoming } from '../../../host/adapters/connectors/port.ts';
import { withSlash } from '../platform/addressing.ts';
import type { TwilioCall } from './twilio.ts';

/** An older text would be answered out of the blue. */
const CATCH_UP_MS = DAY_MS;
const CATCH_UP_TEXTS = 1_000;

export interface Text {
  sid: string;
  sender: string;
  body: string;
  attachments: string[];
}

const listSchema = z.object({
  messages: z.array(
    z.object({
      sid: z.string(),
      direction: z.string(),
      from: z.string().nullish(),
      body: z.string().nullish(),
      num_media: z.coerce.number().catch(0),
      date_created: z.string().nullish(),
    }),
  ),
});

/** Gives nothing for what is not a text to this number, such as a report on one that it sent. */
export function textIn(form: URLSearchParams, number: string): Text | undefined {
  const sid = form.get('MessageSid');
  const isText = (form.get('SmsStatus') ?? 'received') === 'received' && form.get('To') === number;
  if (!sid || !isText) return undefined;

  const attachments = [...form]
    .filter(([field]) => /^MediaContentType\d\d?$/.test(field))
    .map(([, type]) => headline(`an MMS attachment (${type})`));
  return { sid, sender: form.get('From') ?? '', body: form.get('Body') ?? '', attachments };
}

/** The recent texts to this number that came after `since`, oldest first. */
export async function textsSince(
  call: TwilioCall,
  number: string,
  since: number,
  signal: AbortSignal,
): Promise<Text[]> {
  // Twilio's times are in whole seconds.
  const start = Math.floor(Math.max(since, Date.now() - CATCH_UP_MS) / SECOND_MS) * SECOND_MS;
  const query = {
    To: number,
    'DateSent>': instant(start).slice(0, 10),
    PageSize: String(CATCH_UP_TEXTS),
  };
  const { messages } = await call('GET Messages', query, listSchema, signal);

  return messages
    .filter((one) => one.direction === 'inbound' && Date.parse(one.date_created ?? '') >= start)
    .reverse()
    .map(({ sid, from, body, num_media: media }) => ({
      sid,
      sender: from ?? '',
      body: body ?? '',
      attachments: media > 0 ? [count(media, 'MMS attachment')] : [],
    }));
}

/** Gives nothing for a short code or a named sender, which is no person and takes no reply. */
export function asMessage(
  { sid, sender, body, attachments }: Text,
  name: string,
): Incoming | undefined {
  if (!/^\+\d+$/.test(sender)) return undefined;
  const from = `sms:${sender}`;
  const text = withSlash(body.trim());
  return {
    id: sid,
    conversation: `${name}:${sender}`,
    from,
    text,
    addressed: 'yes',
    members: [from],
    attachments,
  };
}
