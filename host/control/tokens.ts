/** Who may call the API: the operator, and the holders of named tokens. */

import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { jsonIn } from '../../actors/kernel/json.ts';
import { must } from '../../actors/kernel/tables.ts';
import { instant } from '../../actors/kernel/text.ts';
import { PinholdError } from '../kernel/errors.ts';
import type { Values } from '../kernel/values.ts';
import { isPass } from './pass.ts';

export const OPERATOR_TOKEN_FILE = 'operator-token';
const TOKENS_FILE = 'tokens.json';
export const TOKEN_FILES = [OPERATOR_TOKEN_FILE, TOKENS_FILE];

/** Every request is compared with each of them. */
const MOST_TOKENS = 1_000;

export const callerSchema = z.object({
  name: z.string(),
  isOperator: z.boolean(),
  readOnly: z.boolean(),
  /** The only agent that it may see, if it is so limited. */
  agent: z.string().nullable(),
});

export type Caller = z.output<typeof callerSchema>;

const OPERATOR: Caller = { name: 'operator', isOperator: true, readOnly: false, agent: null };

export const secretSchema = z
  .string()
  .trim()
  .regex(/^[ -~]+$/, { error: 'must be printable ASCII, to fit in a header' });

export const rightsSchema = z.strictObject({
  name: z
    .string()
    .regex(/^\w[\w.@:+-]{0,127}$/, {
      error: 'must be up to 128 letters, digits and _ . @ : + -, starting with a letter or digit',
    })
    .refine((name) => name.toLowerCase() !== OPERATOR.name, {
      error: 'is taken by the operator; choose another',
    }),
  readOnly: z.boolean().default(false),
  agent: z.string().min(1).optional(),
});

export const configuredTokenSchema = rightsSchema.extend({ token: secretSchema });

export const tokenItemSchema = z.object({
  name: z.string(),
  readOnly: z.boolean(),
  agent: z.string().nullable(),
  createdAt: z.iso.datetime().nullable().describe('Null for a token from the configuration'),
});

export type TokenItem = z.output<typeof tokenItemSchema>;

const storedSchema = z.array(tokenItemSchema.extend({ sha256: z.hash('sha256') }));

type Entry = z.output<typeof storedSchema>[number];

export function newSecret(): string {
  return `ph_${randomBytes(32).toString('base64url')}`;
}

/** The tokens that are stored are 256 random bits, so a slow or salted hash would add nothing. */
function digest(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

function checked(secret: string, source: string): string {
  const { data, error } = secretSchema.safeParse(secret);
  if (error) throw new PinholdError('bad_config', `${source}: ${error.issues[0]?.message}.`);
  return data;
}

/** The token that was given, or the environment's, or the one that is kept, made on first use. */
export async function operatorToken(
  given: string | undefined,
  values: Values,
): Promise<{ token: string; isKept: boolean }> {
  const chosen = given ?? (process.env.PINHOLD_TOKEN?.trim() || undefined);
  if (chosen !== undefined) return { token: checked(chosen, 'PINHOLD_TOKEN'), isKept: false };

  if (!values.get(OPERATOR_TOKEN_FILE))
    await values.update(OPERATOR_TOKEN_FILE, (kept) => kept || newSecret());
  const kept = values.get(OPERATOR_TOKEN_FILE) ?? '';
  return { token: checked(kept, values.placeOf(OPERATOR_TOKEN_FILE)), isKept: true };
}

function parsed(text: string, place: string): Entry[] {
  const entries = storedSchema.safeParse(jsonIn(text)).data;
  if (entries) return entries;
  throw new PinholdError(
    'data_damaged',
    `${place} is damaged. It is untouched. Restore it, or delete it and make the tokens again.`,
  );
}

function itemOf({ sha256: _, ...item }: Entry): TokenItem {
  return item;
}

export class Tokens {
  readonly #values: Values;
  readonly #token: string;
  readonly #operator: string[];
  readonly #configured: Entry[] = [];
  #lastRead: { text: string; entries: Entry[] } | undefined;

  constructor(
    values: Values,
    operatorSecrets: [token: string, ...others: string[]],
    configured: z.output<typeof configuredTokenSchema>[],
  ) {
    this.#values = values;
    [this.#token] = operatorSecrets;
    this.#operator = operatorSecrets.map(digest);
    // A damaged file is reported at the start, and not at the first request.
    this.#stored();

    for (const { name, readOnly, agent = null, token } of configured) {
      if (this.#named(name) || this.identify(token)) {
        throw new PinholdError(
          'bad_config',
          `tokens: "${name}" has the name or the secret of another token. Give each its own.`,
        );
      }
      this.#configured.push({ name, readOnly, agent, createdAt: null, sha256: digest(token) });
    }
  }

  #stored(): Entry[] {
    const text = this.#values.get(TOKENS_FILE) ?? '[]';
    if (text !== this.#lastRead?.text)
      this.#lastRead = { text, entries: parsed(text, this.#values.placeOf(TOKENS_FILE)) };
    return this.#lastRead.entries;
  }

  get #entries(): Entry[] {
    return [...this.#configured, ...this.#stored()];
  }

  #named(name: string): Entry | undefined {
    return this.#entries.find((entry) => entry.name === name);
  }

  /** `change` reads the tokens as they then are, since another host may have changed them. */
  #store(change: () => Entry[]): Promise<void> {
    return this.#values.update(TOKENS_FILE, () => JSON.stringify(change(), null, 2));
  }

  /** A stored token may then have been revoked at another host, so none is accepted. */
  get isStale(): boolean {
    return this.#values.isStale?.() ?? false;
  }

  identify(secret: string): Caller | undefined {
    const offered = Buffer.from(digest(secret));
    const matches = (sha256: string): boolean => timingSafeEqual(offered, Buffer.from(sha256));
    if (this.#operator.some(matches) || isPass(this.#token, secret, Date.now())) return OPERATOR;

    const trusted = this.isStale ? this.#configured : this.#entries;
    const entry = trusted.find(({ sha256 }) => matches(sha256));
    return (
      entry && { name: entry.name, isOperator: false, readOnly: entry.readOnly, agent: entry.agent }
    );
  }

  /** In order of name. */
  list(): TokenItem[] {
    return this.#entries.map(itemOf).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async create({
    name,
    readOnly,
    agent,
  }: z.output<typeof rightsSchema>): Promise<TokenItem & { token: string }> {
    const token = newSecret();
    const item = { name, readOnly, agent: agent ?? null, createdAt: instant(Date.now()) };
    await this.#store(() => {
      if (this.#named(name)) {
        throw new PinholdError(
          'not_allowed',
          `name: there is already a token "${name}". Revoke it, or choose another name.`,
        );
      }
      if (this.#stored().length >= MOST_TOKENS)
        throw new PinholdError(
          'unprocessable',
          `There are ${MOST_TOKENS} tokens. Revoke one first.`,
        );
      return [...this.#stored(), { ...item, sha256: digest(token) }];
    });
    return { ...item, token };
  }

  async revoke(name: string): Promise<TokenItem> {
    let revoked: Entry | undefined;
    await this.#store(() => {
      revoked = this.#named(name);
      if (!revoked) {
        throw new PinholdError(
          'not_found',
          `name: there is no token "${name}". List the tokens to find it.`,
        );
      }
      if (this.#configured.includes(revoked)) {
        throw new PinholdError(
          'not_allowed',
          `name: "${name}" comes from the configuration. Remove it there, and restart the host.`,
        );
      }
      return this.#stored().filter((other) => other !== revoked);
    });
    return itemOf(must(revoked, 'The token'));
  }
}
