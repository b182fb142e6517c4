/** Text messages, through one Twilio number. */

import { z } from 'zod';
import { MINUTE_MS } from '../../../actors/kernel/limits.ts';
import { type Connector, type Inbox, SendRefused } from '../../../host/adapters/connectors/port.ts';
import { checkOptions } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import {
  type Env,
  phoneNumber,
  required,
  type SmsOptions,
  smsOptions,
} from '../platform/options.ts';
import { splitText } from '../platform/split.ts';
import { blaming, CALL_MS, placeIn, unauthorized, withTimeout } from '../platform/wire.ts';
import { asMessage, type Text, textIn, textsSince } from './texts.ts';
import { isSigned, type TwilioCall, twilioApi } from './twilio.ts';

const PART_CHARACTERS = 1_600;
/** How far this machine's clock may be ahead of Twilio's. */
const SKEW_MS = MINUTE_MS;
const NOT_SENT = ['failed', 'undelivered', 'canceled'];

const sentSchema = z.object({
  sid: z.string(),
  status: z.string(),
  body: z.string().nullish(),
  date_created: z.string().nullish(),
});
const listSchema = z.object({ messages: z.array(sentSchema) });
const numbersSchema = z.object({ incoming_phone_numbers: z.array(z.unknown()) });

async function checkAccount(call: TwilioCall, number: string, signal: AbortSignal): Promise<void> {
  const { incoming_phone_numbers: owned } = await call(
    'GET IncomingPhoneNumbers',
    { PhoneNumber: number },
    numbersSchema,
    signal,
  ).catch(blaming('accountSid or authToken', 'Copy both from the Twilio console.'));
  if (owned.length > 0) return;
  throw new PinholdError(
    'bad_config',
    `number: this Twilio account does not own ${number}. Give one of its active numbers.`,
  );
}

/** Settings that `options` lacks are read from `env`. */
export function sms(options: SmsOptions = {}, env: Env = process.env): Connector {
  const {
    name = 'sms',
    agent,
    allow,
    webhookUrl,
    ...given
  } = checkOptions(smsOptions, options, 'SMS');
  const accountSid = required('SMS', env, 'accountSid', 'TWILIO_ACCOUNT_SID', given.accountSid);
  const authToken = required('SMS', env, 'authToken', 'TWILIO_AUTH_TOKEN', given.authToken);
  const call = twilioApi(accountSid, authToken, given.apiUrl);
  const written = required('SMS', env, 'number', 'TWILIO_PHONE_NUMBER', given.number);
  const number = phoneNumber(written) ?? written;
  if (!webhookUrl) {
    throw new PinholdError(
      'bad_config',
      `SMS: webhookUrl is missing. Twilio signs it, so give the public address of /webhooks/${name} as Twilio has it.`,
    );
  }

  const endsOf = (conversation: string): { From: string; To: string } => {
    const [To = ''] = placeIn(conversation, name, /^(\+\d+)$/, '+NUMBER');
    return { From: number, To };
  };

  async function take(text: Text | undefined, inbox: Inbox): Promise<void> {
    const message = text && asMessage(text, name);
    if (message) await inbox.receive(message);
  }

  return {
    name,
    agent,
    allow,

    async connect(inbox, { signal }) {
      await checkAccount(call, number, withTimeout(CALL_MS, signal));

      // Twilio gives up on a webhook within seconds. The host drops the texts that it already has.
      const since = inbox.firstHeardAt();
      if (since === undefined) return;
      const recent = await textsSince(call, number, since, withTimeout(CALL_MS, signal));
      for (const text of recent) await take(text, inbox);
    },

    async webhook(request, inbox) {
      const form = new URLSearchParams(await request.text());
      if (!isSigned(authToken, webhookUrl, form, request.headers.get('x-twilio-signature')))
        return unauthorized(
          'X-Twilio-Signature does not match. Check authToken, and that webhookUrl is the address that Twilio calls.',
        );

      await take(textIn(form, number), inbox);
      return new Response('<Response/>', { headers: { 'content-type': 'text/xml' } });
    },

    split: (text) => splitText(text, PART_CHARACTERS),

    async send({ conversation, text }, signal) {
      const fields = { ...endsOf(conversation), Body: text };
      const { sid, status } = await call('POST Messages', fields, sentSchema, signal);
      if (NOT_SENT.includes(status)) throw new SendRefused(`Twilio marked ${sid} as ${status}.`);
      return { messageId: sid };
    },

    // Sends to one person go one at a time, so only the newest can be this one. Twilio does not
    // promise that its list is up to date, so absence from it proves nothing.
    async lookup({ conversation, text, at }, signal) {
      const fields = { ...endsOf(conversation), PageSize: '1' };
      const { messages } = await call('GET Messages', fields, listSchema, signal);
      const [newest] = messages;
      const isIt =
        newest?.body?.trim() === text.trim() &&
        Date.parse(newest.date_created ?? '') >= at - SKEW_MS &&
        !NOT_SENT.includes(newest.status);
      return isIt ? { messageId: newest.sid } : undefined;
    },
  };
}
