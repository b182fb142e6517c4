import fc from 'fast-check';
import { expect, test } from 'vitest';
import { definitionSchema } from '../../actors/features/sources/definition.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { textSchema } from '../../actors/kernel/text.ts';
import { toolName } from '../../host/adapters/mcp/tool-name.ts';
import { scan } from '../../host/engine/features/sources-scan.ts';
import { eventIn } from '../../src/cli/mcp/hook-input.ts';
import { DEFINITION, issue, QUERY } from './support.ts';

const holds = (property) => fc.assert(property, { seed: 1, numRuns: 150 });

const scanOf = (query, page) =>
  scan(
    definitionSchema.parse({ ...DEFINITION, queries: [{ ...QUERY, ...query }] }),
    async (tool, args) =>
      tool === 'whoami' ? { login: 'bot', organisation: 'example' } : page(args),
  );

const answerIn = (bytes) => eventIn(bytes).answer;

test('a scan is complete exactly when it has read every page', () =>
  holds(
    fc.asyncProperty(
      fc.nat(12),
      fc.nat(3),
      fc.nat(8),
      fc.boolean(),
      async (size, extra, bad, byNumber) => {
        const issues = Array.from({ length: size }, (_, number) => issue(number));
        let hasFailed = false;
        const paging = byNumber ? { arg: 'page' } : { arg: 'page', next: '/next' };
        const result = await scanOf({ paging }, ({ page = 1 }) => {
          hasFailed ||= page === bad;
          if (hasFailed) throw new Error('Down');
          const end = page * (extra + 1);
          return { issues: issues.slice(end - extra - 1, end), next: end < size ? page + 1 : null };
        });
        expect(result.coverage).toBe(hasFailed ? 'partial' : 'complete');
        if (!hasFailed)
          expect(result.items.map(({ id }) => Number(id))).toEqual([...issues.keys()]);
      },
    ),
  ));

test('whatever a server answers, a scan gives only items with an id and a title', () =>
  holds(
    fc.asyncProperty(fc.jsonValue(), fc.jsonValue(), async (number, title) => {
      const { items, coverage } = await scanOf({}, () => ({ issues: [issue(number, { title })] }));
      expect(items.filter(({ id, title }) => id && title)).toHaveLength(
        coverage === 'complete' ? 1 : 0,
      );
      expect((await scanOf({}, () => number)).coverage).toBe('partial');
    }),
  ));

test.each([
  ['a page that repeats', { paging: { arg: 'page' } }, () => ({ issues: [issue(1)] }), /same page/],
  ['no last page', {}, ({ cursor = 0 }) => ({ issues: [], next: cursor + 1 }), /100 pages/],
  ['fewer than its total', { total: '/all' }, () => ({ issues: [issue(1)], all: 9 }), /total is 9/],
  ['no list', {}, () => ({ results: [] }), /no list at "\/issues". It has: results/],
  ['too many items', {}, () => ({ issues: [...Array(2_001).keys()].map((n) => issue(n)) }), /2000/],
])('a query with %s is partial, and says why', async (_, query, page, cause) => {
  expect(await scanOf(query, page)).toMatchObject({
    coverage: 'partial',
    problems: [expect.stringMatching(cause)],
  });
});

test('any tool name becomes one that providers take, and different names stay different', () => {
  holds(
    fc.property(fc.string({ maxLength: 128, size: 'max' }), (name) => {
      expect(toolName('tracker', name)).toMatch(/^tracker_[\w-]{0,56}$/);
      expect(toolName('tracker', `${name}.`)).not.toBe(toolName('tracker', `${name}_`));
    }),
  );
});

test("the gate finds the same answer in plain text and in each hook's event, however encoded", () => {
  holds(
    fc.property(
      fc.string({ unit: 'grapheme' }).map((text) => `Done ${text}.`),
      fc.constantFrom('last_assistant_message', 'prompt_response', undefined),
      fc.constantFrom('utf8', 'utf16le'),
      fc.constantFrom('', '\uFEFF'),
      (answer, field, encoding, mark) => {
        const text = field ? JSON.stringify({ cwd: '/', [field]: answer }) : answer;
        expect(answerIn(Buffer.from(`${mark}${text}\r\n`, encoding))).toBe(answer);
      },
    ),
  );
});

test('whatever the gate is given is no answer, or one that the host takes', () => {
  const taken = textSchema(LIMITS.messageBytes).optional();
  holds(fc.property(fc.uint8Array(), (bytes) => taken.safeParse(answerIn(bytes)).success));
  expect(taken.safeParse(answerIn(Buffer.from('語'.repeat(300_000)))).success).toBe(true);
  expect(answerIn(Buffer.from('{"stop_hook_active":true}'))).toBeUndefined();
});
