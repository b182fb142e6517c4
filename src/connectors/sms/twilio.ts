/** Twilio's REST API, and the signature on its webhooks. */

import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { jsonIn } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { failureOf, isSameSecret, noAnswer } from '../platform/wire.ts';

const failureSchema = z.object({ code: z.number().nullish(), message: z.string() });

function failure({ status, headers }: Response, body: unknown): Error {
  const { code, message = 'no reason given' } = failureSchema.safeParse(body).data ?? {};
  const problem = `Twilio answered ${code ?? status}: ${message.replace(/\.?$/, '.')}`;
  return failureOf(status, problem, Number(headers.get('retry-after')) * SECOND_MS);
}

/** Calls once. Throws a `SendRefused` if Twilio certainly did nothing. */
export type TwilioCall = <T>(
  route: `${'GET' | 'POST'} ${string}`,
  fields: Record<string, string>,
  answer: z.ZodType<T>,
  signal: AbortSignal,
) => Promise<T>;

export function twilioApi(
  accountSid: string,
  authToken: string,
  apiUrl: string = 'https://api.twilio.com',
): TwilioCall {
  const credentials = Buffer.from(`${accountSid}:${authToken}`).toString('base64');
  return async (route, fields, answer, signal) => {
    const [method, resource] = route.split(' ');
    const form = new URLSearchParams(fields);
    const url = `${apiUrl}/2010-04-01/Accounts/${encodeURIComponent(accountSid)}/${resource}.json`;

    const [response, body] = await fetch(method === 'GET' ? `${url}?${form}` : url, {
      method,
      headers: { authorization: `Basic ${credentials}` },
      body: method === 'GET' ? undefined : form,
      redirect: 'manual',
      signal,
    })
      .then(async (got) => [got, jsonIn(await got.text())] as const)
      .catch((error: unknown) => {
        throw noAnswer('Twilio', error);
      });
    if (!response.ok) throw failure(response, body);

    const parsed = answer.safeParse(body);
    if (parsed.success) return parsed.data;
    throw new Error("Twilio's answer could not be read.");
  };
}

/** Twilio signs the address without its credentials and fragment, and with or without the port. */
function signedForms(webhookUrl: string): string[] {
  const { protocol, hostname, port, pathname, search } = new URL(webhookUrl);
  const ports = ['', `:${port || (protocol === 'https:' ? 443 : 80)}`];
  return ports.map((shown) => `${protocol}//${hostname}${shown}${pathname}${search}`);
}

export function isSigned(
  authToken: string,
  webhookUrl: string,
  form: URLSearchParams,
  signature: string | null,
): boolean {
  const sorted = new URLSearchParams(form);
  sorted.sort();
  const fields = [...sorted].flat().join('');
  return signedForms(webhookUrl).some((url) =>
    isSameSecret(
      signature,
      createHmac('sha1', authToken)
        .update(url + fields)
        .digest('base64'),
    ),
  );
}
