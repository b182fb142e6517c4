import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nextUtcMidnight } from '../actors/core/tables/accounts.ts';
import { atPointer, canonical, isTooDeep, jsonSchema } from '../actors/kernel/json.ts';
import { DAY_MS, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from '../actors/kernel/limits.ts';
import { commitmentKey } from '../actors/pins/keys.ts';
import { pin, unpin } from '../actors/pins/register.ts';
import { parseDuration } from '../actors/time/duration.ts';
import { futureTime } from '../actors/time/future.ts';
import { anyText, holds, one } from './support/check.ts';

describe('time', () => {
  const NOW = Date.UTC(2030, 0, 1, 9);
  const UNITS = {
    ms: 1,
    s: SECOND_MS,
    seconds: SECOND_MS,
    m: MINUTE_MS,
    Min: MINUTE_MS,
    H: HOUR_MS,
    hours: HOUR_MS,
    d: DAY_MS,
    weeks: 7 * DAY_MS,
  };
  const part = fc.tuple(fc.nat(999), one('', ' '), one(...Object.keys(UNITS)), one('', ' '));
  const instants = fc.integer({ min: Date.UTC(1971, 0), max: Date.UTC(9998, 0) });
  const twoDigits = (number) => String(number).padStart(2, '0');

  test('a duration is the sum of its parts, however it is spaced and cased', () =>
    holds(one('', 'in ', ' IN  '), fc.array(part, { minLength: 1 }), (lead, parts) => {
      const total = parts.reduce((sum, [amount, , unit]) => sum + amount * UNITS[unit], 0);
      expect(parseDuration(lead + parts.flat().join(''))).toBe(total);
    }));

  test('a duration followed by anything else is not a duration', () =>
    holds(part, one('!', ' 5', ' ago', '-1s', ' 2 fortnights'), (first, rest) => {
      expect(parseDuration(first.join('') + rest)).toBeUndefined();
    }));

  test('an instant written at any offset reads back as itself', () =>
    holds(
      instants,
      fc.integer({ min: -1_439, max: 1_439 }),
      one('T', 't', ' '),
      (at, offset, gap) => {
        const local = new Date(at + offset * MINUTE_MS)
          .toISOString()
          .slice(0, -1)
          .replace('T', gap);
        const size = Math.abs(offset);
        const zone = `${offset < 0 ? '-' : '+'}${twoDigits(Math.floor(size / 60))}:${twoDigits(size % 60)}`;
        expect(futureTime('due', local + zone, 0)).toMatchObject({ at });
      },
    ));

  test('a date lasts until its last millisecond, and one that no calendar has is refused', () =>
    holds(fc.integer({ min: 2031, max: 2400 }), fc.nat(14), fc.nat(99), (year, month, day) => {
      const text = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
      const end = new Date(`${text}T23:59:59.999Z`);
      const exists = end.toJSON()?.startsWith(text);
      expect(futureTime('due', text, NOW)).toMatchObject(
        exists ? { at: end.getTime() } : { error: { code: 'invalid_input' } },
      );
    }));

  test('any text gives a whole instant in the future, or a refusal that names the field', () => {
    const nearMiss = fc.string({ unit: one(...'0199-/:.+ TZdhms', '2031-01-', '9'.repeat(200)) });
    const past = instants.map((at) => new Date(at % NOW).toISOString());
    return holds(fc.oneof(anyText, nearMiss, past), (text) => {
      const { at, error } = futureTime('due', text, NOW);
      if (error) expect(error.message).toMatch(/^due: /);
      else expect(Number.isSafeInteger(at) && at > NOW).toBe(true);
    });
  });

  test('the next midnight is a midnight, and at most a day away', () =>
    holds(
      fc.oneof(
        instants,
        fc.nat(99_999).map((days) => days * DAY_MS),
      ),
      (now) => {
        const midnight = nextUtcMidnight(now);
        expect(new Date(midnight).toISOString()).toMatch(/T00:00:00.000Z$/);
        expect(midnight > now && midnight - now <= DAY_MS).toBe(true);
      },
    ));
});

describe('JSON', () => {
  const json = fc.json({ maxDepth: 4 }).map((text) => JSON.parse(text));
  const key = fc.oneof(one('~', '/', '~1', '~01', '', '__proto__', 'length'), fc.string());
  const nest = (path, leaf) =>
    path.reduceRight((inner, step) => (step === 0 ? [inner] : { [step]: inner }), leaf);
  const pointerTo = (path) =>
    path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

  function reversed(value) {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(reversed);
    const fields = Object.entries(value).map(([name, field]) => [name, reversed(field)]);
    return Object.fromEntries(fields.reverse());
  }

  test('the canonical text keeps the value and forgets the order of its keys', () =>
    holds(json, (value) => {
      expect(JSON.parse(canonical(value))).toEqual(value);
      expect(canonical(reversed(value))).toBe(canonical(value));
    }));

  test('a pointer finds what is at its path, and nothing that a value only inherits', () =>
    holds(fc.array(fc.oneof(key, one(0))), json, one({}, [], 'text'), (path, leaf, empty) => {
      expect(atPointer(nest(path, leaf), pointerTo(path))).toBe(leaf);
      for (const name of ['length', 'constructor', '__proto__', '0'])
        expect(atPointer(nest(path, empty), pointerTo([...path, name]))).toBeUndefined();
    }));

  test('nesting is refused exactly past the limit, however deep it goes', () =>
    holds(
      fc.oneof(fc.nat(2 * LIMITS.jsonDepth), one(LIMITS.jsonDepth, LIMITS.jsonDepth + 1, 20_000)),
      one(0, 'a'),
      (depth, step) => {
        const value = nest(Array(depth).fill(step), 1);
        expect(isTooDeep(value)).toBe(depth > LIMITS.jsonDepth);
        expect(jsonSchema.safeParse(value).success).toBe(depth <= LIMITS.jsonDepth);
      },
    ));

  test('JSON is accepted, and is refused once it holds anything that JSON cannot keep', () =>
    holds(
      json,
      fc.array(key),
      one(Number.NaN, Infinity, 1n, new Date(0), new Map(), () => {}, [undefined]),
      (value, path, alien) => {
        expect(jsonSchema.safeParse(value).success).toBe(true);
        expect(jsonSchema.safeParse([value, nest(path, alien)]).success).toBe(false);
      },
    ));
});

describe('pin keys', () => {
  /** A register in which every key is taken, and which notes each change. */
  function register() {
    const changes = [];
    const note = (row) => changes.push(row);
    return { changes, get: () => ({}), count: () => 0, table: () => ({ put: note, remove: note }) };
  }

  const fullWidth = (letter) => String.fromCodePoint(letter.codePointAt(0) + 0xfee0);
  const padding = one(
    '',
    '',
    ' ',
    '\t',
    '\u200b',
    '\u00ad',
    '\u0301',
    '\ufeff',
    '\u2060',
    '\u3164',
    '\u202e',
  );
  const disguised = (word) =>
    fc
      .tuple(
        padding,
        ...[...word].flatMap((letter) => [
          one(letter, letter.toUpperCase(), fullWidth(letter)),
          padding,
        ]),
      )
      .map((pieces) => pieces.join(''));
  const reserved = fc.oneof(
    fc.tuple(disguised('commitment:'), anyText).map((pieces) => pieces.join('')),
    disguised('services'),
  );

  test("no spelling of the host's keys can be pinned or unpinned", () =>
    holds(reserved, (key) => {
      const world = register();
      const refusal = { error: { code: 'protected_pin' } };
      expect(pin(world, 'main', key, 'done')).toMatchObject(refusal);
      expect(unpin(world, 'main', key)).toMatchObject(refusal);
      expect(world.changes).toEqual([]);
    }));

  test('any other key is refused with no change, or pinned as one ordinary line', () =>
    holds(fc.oneof(anyText, fc.string({ maxLength: 200, size: 'max' })), (key) => {
      const world = register();
      const { key: pinned, error } = pin(world, 'main', key, 'note');
      expect(world.changes).toMatchObject(error ? [] : [{ key: key.trim(), kind: 'ordinary' }]);
      if (!error) expect(pinned).toMatch(/^[^\n\r]{1,128}$/);
    }));

  test("a commitment's key gets its prefix once, and is then beyond the reach of pin", () =>
    holds(
      fc.stringMatching(/^[\w.-]{1,117}$/),
      one('', 'commitment:', ' Commitment: '),
      (name, prefix) => {
        const key = commitmentKey(prefix + name);
        expect(key).toBe(`commitment:${name}`);
        expect(commitmentKey(key)).toBe(key);
        expect(pin(register(), 'main', key, '')).toMatchObject({
          error: { code: 'protected_pin' },
        });
      },
    ));

  test("any text gives a plain commitment's key or a refusal", () =>
    holds(fc.oneof(anyText, fc.stringMatching(/^\w{110,125}$/)), (text) => {
      const key = commitmentKey(text);
      if (typeof key === 'string') expect(key).toMatch(/^commitment:[\w.-]{1,117}$/);
      else expect(key.error.message).toMatch(/^key: /);
    }));
});
