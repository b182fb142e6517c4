import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, traceOf, unpack } from '../../host/record/packed.ts';
import { WORDS } from '../../host/record/packed-words.ts';

const IDS = [
  'c_1',
  'c_1.w1',
  'c_1.v1.1',
  'c_12',
  'c_.',
  'v_1/0',
  'agent',
  'a"b',
  `c_${'x'.repeat(99)}.1`,
];
const text = fc.oneof(
  fc.constantFrom(...WORDS),
  fc.constantFrom(...IDS, '__proto__', '\ud800', '\\', 'true', '#!', ''),
  fc.string({ unit: 'binary' }),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.double(), fc.integer(), fc.constantFrom(null, undefined, true, false, 0, 1)),
    fc.array(tie('value')),
    fc.array(fc.tuple(text, tie('value'))).map(Object.fromEntries),
  ),
}));

test('what is packed comes back as it would from JSON, and JSON itself can be unpacked', () => {
  const many = Array.from({ length: 200 }, (_, index) => `c_${index}.1`);
  fc.assert(
    fc.property(fc.array(value), (values) => {
      const json = JSON.stringify(values);
      expect(JSON.stringify(unpack(pack(values)))).toBe(json);
      expect(JSON.stringify(unpack(json))).toBe(json);
      expect(pack(values).isWellFormed()).toBe(true);
    }),
    { seed: 1, numRuns: 200, examples: [[[...WORDS]], [[many, many]]] },
  );
});

test('an id can be searched for in packed text', () => {
  for (const id of IDS) expect(pack([...IDS, id])).toContain(traceOf(id));
  expect(pack(['c_1.w1'])).not.toContain(traceOf('c_2.w1'));
});

test('packed text that is cut short is refused', () => {
  const packed = pack({
    value: 'idle',
    context: { id: 'c_1.1', at: 12, text: 'a "b"', of: 'c_1' },
  });
  for (let end = 0; end < packed.length; end++)
    expect(() => unpack(packed.slice(0, end))).toThrow(SyntaxError);
});

test('the codes that stored data uses keep their meaning', () => {
  const stored = pack([null, false, true, 0, 1, ...WORDS.slice(0, 352)]);
  expect(createHash('sha256').update(stored).digest('hex').slice(0, 16)).toBe('e6ae1940f9ae42a0');
});
