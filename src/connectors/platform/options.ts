/** The settings of the built-in connectors, in code and in a config file alike. */

import { z } from 'zod';
import { PinholdError } from '../../../host/kernel/errors.ts';

export type Env = Record<string, string | undefined>;

const secret = z.string().trim().min(1).optional();
const url = z
  .string()
  .trim()
  .pipe(z.url({ protocol: /^https?$/, error: 'must be an http or https address' }));
const apiUrl = url.transform((given) => given.replace(/\/+$/, '')).optional();

/** A list, or text with commas, as a variable from the environment would give. */
function listOf(entry: z.ZodType<string, string>): z.ZodType<string[], Listed> {
  const item = z.union([z.string(), z.number()]);
  return z
    .union([item, z.array(item)], { error: 'must be a list' })
    .transform((given) => [given].flat().flatMap((text) => String(text).split(',')))
    .transform((texts) => texts.map((text) => text.trim()).filter((text) => text !== ''))
    .pipe(z.array(entry));
}
type Listed = string | number | (string | number)[];

/** An id as people write it, or the whole identity. Gives the pattern for the allow-list. */
function person(
  read: (text: string) => string | undefined,
  error: string,
): z.ZodType<string, string> {
  return z.string().transform((text, context) => {
    const identity = text === '*' ? text : read(text);
    if (!identity) context.addIssue({ code: 'custom', message: `${error}, or "*" for anyone` });
    return identity ?? '';
  });
}

const slackMember = person((text) => {
  const [, team = '*', user] =
    /^(?:SLACK:(\w+|\*):)?@?([UW][A-Z0-9]+|\*)$/.exec(text.toUpperCase()) ?? [];
  // A handle can begin as an id does, but it has small letters and seldom a digit.
  const isHandle = user !== '*' && /^\D*[a-z]\D*$/.test(text);
  return user && !isHandle ? `slack:${team}:${user}` : undefined;
}, 'must be a member id such as U012AB3CD (profile, "Copy member ID")');

const telegramUser = person((text) => {
  const [, user] = /^(?:telegram:)?(\d+|\*)$/i.exec(text) ?? [];
  return user && `telegram:${user}`;
}, "must be a user's number such as 123456789, since a @username can change hands");

/** The plus may be missing, because YAML reads +15550100 as a number. */
export function phoneNumber(text: string): string | undefined {
  const [, digits] =
    /^(?:sms:)?(?:\+|00)?([1-9]\d{6,14})$/i.exec(text.replace(/[\s().\p{Pd}]/gu, '')) ?? [];
  return digits && `+${digits}`;
}

const PHONE = 'must be a number with its country code, such as +15555550100';
const phoneOwner = person((text) => phoneNumber(text)?.replace(/^/, 'sms:'), PHONE);

const common = {
  /** Also the start of its conversations' names, and the end of its webhook's path. */
  name: z
    .string()
    .regex(/^[\w-]{1,64}$/, { error: 'must be up to 64 letters, digits, "-" or "_"' })
    .optional(),
  agent: z.string().min(1).optional(),
  apiUrl,
};
const names = listOf(z.string()).optional();

export const slackOptions = z.strictObject({
  ...common,
  allow: listOf(slackMember).optional(),
  names,
  botToken: secret,
  appToken: secret,
  signingSecret: secret,
});

export const telegramOptions = z.strictObject({
  ...common,
  allow: listOf(telegramUser).optional(),
  names,
  botToken: secret,
  webhookUrl: url.optional(),
});

export const smsOptions = z.strictObject({
  ...common,
  allow: listOf(phoneOwner).optional(),
  accountSid: secret,
  authToken: secret,
  number: z
    .union([z.string(), z.number()])
    .transform((given) => phoneNumber(String(given)))
    .pipe(z.string({ error: PHONE }))
    .optional(),
  webhookUrl: url.optional(),
});

export type SlackOptions = z.input<typeof slackOptions>;
export type TelegramOptions = z.input<typeof telegramOptions>;
export type SmsOptions = z.input<typeof smsOptions>;

export function fromEnv(env: Env, variable: string): string | undefined {
  return env[variable]?.trim() || undefined;
}

/** A setting that may be left to a variable of the environment, but must be in one or the other. */
export function required(
  platform: string,
  env: Env,
  field: string,
  variable: string,
  given: string | undefined,
): string {
  const value = given ?? fromEnv(env, variable);
  if (value) return value;
  throw new PinholdError(
    'bad_config',
    `${platform}: ${field} is missing. Set ${variable} in the environment.`,
  );
}
