/** What the host reads from commands, files, the wire and other people's services. */

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { headers } from '@nats-io/transport-node';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { z } from 'zod';
import { commandIn } from '../actors/core/conversation/commands.ts';
import { composition } from '../actors/features/composition.ts';
import { headingOf } from '../actors/features/ledger/note/heading.ts';
import { fence, hostNote } from '../actors/kernel/fence.ts';
import { DAY_MS } from '../actors/kernel/limits.ts';
import { commitmentKey, freeKey, keyFromWords } from '../actors/pins/keys.ts';
import { deliveryOf } from '../host/adapters/bus/nats/link.ts';
import * as parts from '../host/adapters/bus/nats/parts.ts';
import { natsSettingSchema, parseAddresses } from '../host/adapters/bus/options.ts';
import { asModelError } from '../host/adapters/models/failures.ts';
import { splitCommand } from '../host/adapters/workspace/argv.ts';
import { splice } from '../host/adapters/workspace/contents.ts';
import { isPass, issuePass } from '../host/control/pass.ts';
import { decode } from '../host/kernel/decode.ts';
import { PinholdError } from '../host/kernel/errors.ts';
import { bodyFields, queryReader } from '../src/api/input.ts';
import { originProblem } from '../src/api/origins.ts';
import { REPLAY_FORMAT, readSavedRun } from '../src/charts/saved-run.ts';
import { checkFlags, sharedFlagsSchema } from '../src/config/flags.ts';
import { loadConfig } from '../src/config/load.ts';
import { fillReferences } from '../src/config/references.ts';
import { SlackEvents } from '../src/connectors/slack/events.ts';
import { asMessage, textIn } from '../src/connectors/sms/texts.ts';
import { loadTasks } from '../src/eval/load.ts';
import { anyText, check, holds, one } from './support/check.ts';

const holdsAsync = (...args) => check(fc.asyncProperty(...args), 100);
/** Text made of the pieces that a reader looks for, which chance alone would seldom give. */
const madeOf = (...pieces) => fc.string({ unit: one(...pieces) });
const json = fc
  .jsonValue({ stringUnit: 'binary' })
  .map((value) => JSON.parse(JSON.stringify(value)));

const utf16be = (text) => Buffer.from(text, 'utf16le').swap16();
const encodings = one(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text}`),
  (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  (text) => utf16be(`\uFEFF${text}`),
);

/** Gives what was read, or nothing for a refusal. Any other error is the reader's own fault. */
async function unlessRefused(read) {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof PinholdError)) throw error;
  }
}

describe('commands', () => {
  const word = anyText.filter((text) => !text.includes('\0'));
  const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

  test('any arguments, once quoted, are split back into themselves', () =>
    holds(fc.array(word), one(' ', '\t', '  '), (args, gap) => {
      expect(splitCommand(['run', ...args.map(quoted)].join(gap))).toEqual(['run', ...args]);
    }));

  test('a line is refused, or split as sh splits it', () => {
    const line = madeOf('a', 'b', ' ', ' ', "'", '"', '""', "''", '\\', '\\\\', '\\\n', '=', '-');
    return holdsAsync(line, async (rest) => {
      const command = `printf '%s|' first ${rest}.`;
      const words = await unlessRefused(() => splitCommand(command));
      fc.pre(words !== undefined);
      const printed = words.slice(2).map((given) => `${given}|`);
      expect(printed.join('')).toBe(execFileSync('sh', ['-c', command], { encoding: 'utf8' }));
    });
  });

  test('a chat command counts in any case and spacing, and only at the start of a message', () => {
    const name = fc.mixedCase(one('clear', 'stop', 'confirm', 'approve', 'link', 'unshare'));
    holds(name, one('', ' ', '\n'), anyText, (said, gap, rest) => {
      expect(commandIn({ composition }, `${gap}/${said} ${rest}`)).toBeDefined();
      expect(commandIn({ composition }, `${gap}/${said}x${rest}`)).toBeUndefined();
      expect(commandIn({ composition }, `Do not /${said} ${rest}`)).toBeUndefined();
    });
  });

  test('a key made from any words is a key, and stays one when it must be numbered', () =>
    holds(anyText, fc.nat(20), (text, taken) => {
      const used = new Set();
      for (let count = 0; count <= taken; count++) {
        const key = freeKey(keyFromWords(text), (wanted) => used.has(wanted));
        expect(commitmentKey(key)).toBe(key);
        used.add(key);
      }
      expect(used.size).toBe(taken + 1);
    }));

  test('an accent does not split a word of a key', () => {
    expect(keyFromWords('Übersetze mein Résumé')).toBe('commitment:ubersetze-mein-resume');
  });

  test('no text can close its fence or speak as the host', () =>
    holds(madeOf('<', '/', '>', ' ', '\n', 'note', 'HOST', 'host', '</note>', '<host>'), (text) => {
      const fenced = fence('note', text);
      const [, name] = /^<(note(?:-\d+)?)[ >]/.exec(fenced);
      const tags = hostNote(fenced).match(new RegExp(`<[\\s/]*(${name}|host)(?=[\\s/>])`, 'gi'));
      expect(tags).toEqual(['<host', `<${name}`, `</${name}`, '</host']);
      expect(fenced.endsWith(`\n</${name}>`)).toBe(true);
    }));

  test('numbers and prices on the command line read back, and any other text is refused by flag', () =>
    holds(fc.nat(4_096), fc.nat(99_999), one('', ' '), anyText, (workers, cents, gap, text) => {
      const given = { workers: `${gap}${workers}`, price: `${cents / 100}${gap},${gap}${workers}` };
      expect(checkFlags(sharedFlagsSchema, given)).toEqual({
        workers,
        price: { input: cents / 100, output: workers },
      });
      expect(checkFlags(sharedFlagsSchema, { price: `${given.price},${gap}.3,0` }).price).toEqual({
        input: cents / 100,
        output: workers,
        cachedInput: 0.3,
        cacheWrite: 0,
      });
      expect(() => checkFlags(sharedFlagsSchema, { price: `${given.price},1,2,3` })).toThrow(
        /^--price: /,
      );
      expect(() => checkFlags(sharedFlagsSchema, { port: `${workers}x${text}` })).toThrow(
        /^--port: /,
      );
    }));
});

describe('files', () => {
  const folder = mkdtempSync(join(tmpdir(), 'pinhold-readers-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const saved = (bytes) => {
    const file = join(folder, 'saved.yaml');
    writeFileSync(file, bytes);
    return file;
  };

  const prose = fc.string({ unit: 'grapheme', minLength: 1 }).map((text) => `Be ${text}.`);
  const writers = one(stringify, (value) => JSON.stringify(value, null, 2));
  const saving = fc.tuple(writers, one('\n', '\r\n', '\r'), encodings);
  const save = (value, [write, ending, encode]) =>
    saved(encode(write(value).replaceAll('\n', ending)));
  const yamlLike = madeOf(
    ...['agents', 'id', 'prompt', 'checks', 'files', 'model', 'nats', 'connectors', '__proto__'],
    ...[': ', ':\n  ', '\n', '- ', '[', ']', '{', '}', ',', '&a ', '*a', '<<', '!!', '"', '1', '~'],
  );

  test('a config reads the same as YAML or JSON, however it was saved and its values spelled', () => {
    const spelled = one([true, true], [true, 'Yes'], [true, 'ON'], [false, 'off'], [false, 'No']);
    const persona = prose.filter((text) => !text.includes('${'));
    return holdsAsync(
      persona,
      fc.integer({ min: 2, max: 120 }),
      spelled,
      saving,
      async (...given) => {
        const [text, calls, [meant, spelling], how] = given;
        const agent = {
          id: 'a',
          persona: text,
          commitments: spelling,
          turn: { calls: `${calls}` },
        };
        const { config } = await loadConfig(save({ agents: [agent] }, how), {});
        expect(config.agents).toMatchObject([
          { persona: text, commitments: meant, turn: { calls } },
        ]);
      },
    );
  });

  test("an eval task's prompt and files read back, however it was saved", () =>
    holdsAsync(prose, prose, saving, async (prompt, content, how) => {
      const task = {
        prompt,
        files: { 'a.txt': content },
        checks: [{ name: 'It is there', file: 'a.txt', contains: 'Be' }],
      };
      expect(loadTasks(save(task, how))).toMatchObject([{ prompt, files: task.files }]);
    }));

  test('any file is a config or a list of tasks, or is refused by name', () =>
    check(
      fc.asyncProperty(fc.oneof(yamlLike, fc.uint8Array()), async (content) => {
        const file = saved(content);
        for (const load of [() => loadConfig(file, {}), async () => loadTasks(file)]) {
          await load().catch((error) => {
            expect(error).toBeInstanceOf(PinholdError);
            expect(error.message).toContain(file);
          });
        }
      }),
    ));

  test("a note's front matter reads the same among comments and nested fields", () => {
    const noise = one('', '# A remark\n', 'review:\n  date: 2031-01-01\n  title: Later\n');
    const parts = fc.tuple(noise, one('', ' # checked', '\t# date: 2032-02-02'));
    holds(one('Plan', 'C# talk', '"Sprint #4"'), parts, parts, parts, (title, ...around) => {
      const fields = [`title: ${title}`, 'date: 2027-03-14', 'tz: Europe/Berlin'];
      const lines = around.map(([before, after], index) => before + fields[index] + after);
      expect(headingOf(`---\n${lines.join('\n')}\n---\n# Minutes`)).toEqual({
        title: title.replaceAll('"', ''),
        date: '2027-03-14',
        timeZone: 'Europe/Berlin',
      });
    });
  });

  test("a variable's value is put in as it is, and is never read as a reference itself", () => {
    const reference = (inside) => `$\{${inside}}`;
    const values = madeOf(reference('B'), '$&', '$1', '$$', 'x', '\n').filter(Boolean);
    holds(values, madeOf('a', ' ', ':', '-'), (value, text) => {
      const document = [
        reference('A'),
        reference(`UNSET:-${text}`),
        `$${reference('A')}`,
        reference('valueOf'),
      ];
      const filled = fillReferences(document, { A: value, B: 'a secret' }, () => false);
      expect(filled.value.slice(0, 3)).toEqual([value, text, reference('A')]);
      expect(filled.problems).toMatchObject([{ path: [3] }]);
    });
  });

  test("a workspace's file reads back, and an edit changes no byte but its own", () => {
    const text = anyText.filter((given) => !/\0|^\uFEFF|@/.test(given));
    holds(text, text, encodings, (before, after, encode) => {
      const bytes = encode(`${before}@${after}`);
      expect(decode(bytes)).toMatchObject({ text: `${before}@${after}`, isGuess: false });
      expect(splice(bytes, decode(bytes), '@', 'é')).toEqual(encode(`${before}é${after}`));
    });
    const side = fc.array(fc.integer({ min: 1, max: 253 }).filter((byte) => byte !== 64));
    holds(side, side, (before, after) => {
      const bytes = Buffer.from([...before, 64, ...after]);
      expect(splice(bytes, decode(bytes), '@', 'A')).toEqual(
        Buffer.from([...before, 65, ...after]),
      );
    });
  });

  test('a saved run reads back, and one with a spoiled part gives a reason', () =>
    holds(anyText, json, (id, other) => {
      const read = (actors) => readSavedRun(JSON.stringify({ format: REPLAY_FORMAT, actors }));
      const actor = {
        id,
        kind: 'turn',
        moves: [{ at: '2030-01-01T09:00:00Z', event: id, value: { a: id } }],
      };
      expect(read([actor])).toEqual({ actors: [actor] });
      expect(read([{ ...actor, moves: [[other]] }])).toMatch(/^actors\.0\.moves\.0 is damaged/);
      expect(readSavedRun(JSON.stringify(other))).toMatch(/^It is not/);
    }));
});

describe('HTTP', () => {
  const request = (bytes, cut) =>
    Object.assign(Readable.from([bytes.subarray(0, cut), bytes.subarray(cut)]), { headers: {} });

  test('a body reads back in any encoding, wherever its chunks are cut', () => {
    // Without a mark, UTF-16 shows only where much of the text is ASCII.
    const unmarked = one((text) => Buffer.from(text, 'utf16le'), utf16be);
    return holdsAsync(
      fc.oneof(fc.tuple(json, encodings), fc.tuple(fc.string(), unmarked)),
      fc.nat(40),
      async ([value, encode], cut) => {
        expect(await bodyFields(request(encode(JSON.stringify({ value })), cut))).toEqual({
          value,
        });
      },
    );
  });

  test('any other body gives an object or a refusal', () =>
    holdsAsync(fc.oneof(fc.uint8Array(), fc.json()), async (bytes) => {
      const fields = (await unlessRefused(() => bodyFields(request(Buffer.from(bytes), 1)))) ?? {};
      expect(Object.getPrototypeOf(fields)).toBe(Object.prototype);
    }));

  test("a query's values get their field's type, and text stays text whatever it spells", () => {
    const read = queryReader(z.object({ limit: z.int(), open: z.boolean(), search: z.string() }));
    const texts = fc.oneof(anyText.filter(Boolean), one('1', 'true', 'null'));
    holds(fc.integer(), fc.boolean(), texts, (limit, open, search) => {
      const query = { limit: [`${limit}`], open: [`${open}`.toUpperCase()], search: [search] };
      expect(read({ ...query, after: [''] })).toEqual({ limit, open, search });
    });
  });

  test('a pass holds for a day under its own token, and not with any character changed', () =>
    holds(anyText, fc.nat(), fc.nat(), one(...'0aZ_-é '), (token, now, place, character) => {
      const pass = issuePass(token, now);
      const changed = [...pass].with(place % pass.length, character).join('');
      expect(isPass(token, pass, now + DAY_MS - 1)).toBe(true);
      expect(isPass(token, pass, now + DAY_MS)).toBe(false);
      expect(isPass(`${token}x`, pass, now)).toBe(false);
      expect(isPass(token, changed, now)).toBe(changed === pass);
    }));

  test("another site's name is no name of the host, whatever of the host's it begins with", () => {
    const reach = { hostname: '127.0.0.1', origins: ['https://agents.example'] };
    holds(
      one('localhost', '127.0.0.1', 'agents.example'),
      fc.domain(),
      fc.nat(65_535),
      (own, other, port) => {
        const host = `${own}:${port}`;
        expect(originProblem(reach, { host })).toBeUndefined();
        expect(originProblem(reach, { host: `${own}.${other}.test:${port}` })).toMatch(/^Host: /);
        expect(originProblem(reach, { host, origin: `http://${own}.${other}.test` })).toMatch(
          /^Origin: /,
        );
      },
    );
  });
});

describe('the bus', () => {
  test('a login of any characters comes out of a NATS URL whole, and is not in what is shown', () => {
    const secret = anyText.filter(Boolean);
    holds(
      one('nats', 'tls'),
      secret,
      secret,
      fc.domain(),
      fc.integer({ min: 1, max: 65_535 }),
      (...given) => {
        const [scheme, user, password, name, port] = given;
        const full = `${scheme}://${encodeURIComponent(user)}:${encodeURIComponent(password)}@${name}:${port}`;
        const address = { url: `${scheme}://${name}:${port}`, login: { user, password } };
        expect(parseAddresses(`${full} , ${full}`)).toEqual([address, address]);
      },
    );
  });

  test('a password that was not encoded is never shown, in an address or a refusal', () =>
    holds(madeOf('hunter', '/', '?', '#', '@', ':', ',', '%', '1', ' '), (password) => {
      const url = `nats://ann:${password}@server:4222`;
      const { error } = natsSettingSchema.safeParse(url);
      expect(
        error?.message ??
          parseAddresses(url)
            .map((address) => address.url)
            .join(),
      ).not.toContain('hunter');
    }));

  test('a message of any size is cut into parts that fit, say their place, and add up to it', () =>
    holds(json, fc.nat(600), fc.integer({ min: 257, max: 500 }), (value, length, most) => {
      const message = { value, padding: '€'.repeat(length) };
      const pieces = parts.split(message, most);
      expect(parts.join(pieces)).toEqual(message);
      for (const [index, piece] of pieces.entries()) {
        expect(piece.data.length + (piece.headers?.encode().length ?? 0)).toBeLessThanOrEqual(most);
        expect(parts.placeIn(piece) ?? { number: 1, count: 1 }).toMatchObject({
          number: index + 1,
          count: pieces.length,
        });
      }
    }));

  test("a part's header is taken exactly when its number lies within its count", () =>
    holds(fc.integer({ min: -1, max: 9 }), fc.integer({ min: -1, max: 9 }), (number, count) => {
      const part = { headers: headers() };
      part.headers.set('Pinhold-Part', `id ${number}/${count}`);
      if (number >= 1 && number <= count)
        expect(parts.placeIn(part)).toEqual({ id: 'id', number, count });
      else expect(() => parts.placeIn(part)).toThrow(/must be/);
    }));

  test('a delivery reads the same from the old and the new form of its subject', () =>
    holds(
      fc.array(fc.nat(), { minLength: 5, maxLength: 5 }),
      one('', '.random'),
      (numbers, extra) => {
        const [, sequence, , time, behind] = numbers;
        const tail = `stream.consumer.${numbers.join('.')}`;
        for (const reply of [`$JS.ACK.${tail}`, `$JS.ACK._.account.${tail}${extra}`])
          expect(deliveryOf({ reply })).toEqual({ id: `${sequence} ${time}`, behind });
      },
    ));
});

describe('other services', () => {
  test('whatever a provider throws becomes a short failure without the key, and with a usable delay', () => {
    const secret = 'the-key-in-use';
    const quoting = fc.tuple(anyText, anyText).map((around) => around.join(secret));
    const delay = fc.oneof(anyText, fc.double().map(String), fc.date().map(String));
    const fields = {
      message: fc.oneof(quoting, fc.anything()),
      responseBody: quoting,
      statusCode: fc.oneof(fc.integer({ min: 100, max: 599 }), fc.anything()),
      responseHeaders: fc.dictionary(one('retry-after', 'retry-after-ms'), delay),
    };
    const thrown = fc.oneof(fc.record(fields, { requiredKeys: [] }), fc.anything());
    holds(thrown, (error) => {
      const { message, retryAfterMs = 0 } = asModelError(error, { secret });
      expect(message).not.toContain(secret);
      expect(message.length).toBeLessThanOrEqual(300);
      expect(Number.isFinite(retryAfterMs) && retryAfterMs >= 0).toBe(true);
    });
  });

  test('a Slack event with any field spoiled is read or ignored, and never throws', () => {
    const bot = { team: 'T1', user: 'UBOT', names: ['pinhold'] };
    const event = { type: 'message', channel: 'D1', user: 'U1', ts: '1.000001', text: 'Hello' };
    const field = one(...Object.keys(event), 'thread_ts', 'files', 'attachments', 'channel_type');
    const readers = { of: async () => ({ users: [], isWhole: true }) };

    async function received(given) {
      const messages = [];
      const inbox = { receive: (message) => messages.push(message), recall() {} };
      await new SlackEvents('slack', readers).take(
        { type: 'event_callback', event: given },
        bot,
        inbox,
      );
      return messages;
    }
    return holdsAsync(field, json, async (name, value) => {
      expect(await received(event)).toMatchObject([{ text: 'Hello' }]);
      for (const message of await received({ ...event, [name]: value }))
        expect(message).toMatchObject({
          text: expect.any(String),
          from: expect.stringMatching(/^slack:T1:/),
        });
    });
  });

  test("a text's words come through the form whole, from a number and to this number only", () =>
    holds(
      anyText,
      fc.nat(),
      one('+15550100', '+15550101'),
      one('+', ''),
      (words, digits, To, plus) => {
        const Body = `Say ${words}.`;
        const form = `${new URLSearchParams({ MessageSid: 'SM1', From: plus + digits, To, Body })}`;
        const text = textIn(new URLSearchParams(form), '+15550100');
        expect((text && asMessage(text, 'sms'))?.text).toBe(
          plus && To === '+15550100' ? Body : undefined,
        );
      },
    ));
});
