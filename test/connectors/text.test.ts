import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usesName, withBangs, withSlash } from '../../src/connectors/platform/addressing.ts';
import { spansOf, splitMarkdown } from '../../src/connectors/platform/markdown.ts';
import { splitText } from '../../src/connectors/platform/split.ts';
import { escaped, plainText, richText } from '../../src/connectors/slack/text.ts';
import { messageIn } from '../../src/connectors/telegram/updates.ts';
import { message } from './platforms/telegram.ts';

const PIECES = [
  'a',
  'word',
  ' ',
  '\n',
  '\r\n',
  '. ',
  '🙂',
  '👩‍👩‍👧',
  '**',
  '`',
  '\n```\n',
  '<',
  '>',
  '&',
  '&lt;',
  '|',
  '<!here>',
];
const texts = fc.array(fc.constantFrom(...PIECES), { size: 'large' }).map((all) => all.join(''));
const holds = (...property) => fc.assert(fc.property(...property), { seed: 5, numRuns: 150 });
const without = (pattern, text) => text.replace(pattern, '');

test('parts fit the limit, are never blank, break no character and lose nothing', () => {
  holds(texts, fc.integer({ min: 6, max: 80 }), (text, limit) => {
    const parts = splitText(text, limit);
    expect(without(/\s/g, parts.join(''))).toBe(without(/\s/g, text));
    const isBad = (part) => part.length > limit || /^\s*$|\p{Surrogate}/u.test(part);
    expect([...parts, ...splitMarkdown(text, limit)].filter(isBad)).toEqual([]);
  });
});

test('a cut falls between paragraphs, else words, else whole characters', () => {
  expect(splitText('one two\n\nthree four', 16)).toEqual(['one two\n\n', 'three four']);
  expect(splitText('one two three', 10)).toEqual(['one two ', 'three']);
  expect(splitText('abcd👩‍👩‍👧', 10)).toEqual(['abcd', '👩‍👩‍👧']);
});

test('a code block that is cut is a code block in each part', () => {
  const parts = splitMarkdown('```js\nfirst line\nsecond line\n```\nAfter', 26);
  expect(parts.map(spansOf)).toEqual([
    [{ style: 'block', text: 'first line' }],
    [
      { style: 'block', text: 'second line' },
      { style: 'plain', text: '\nAfter' },
    ],
  ]);
});

test('formatting takes away nothing but its own marks, and leaves no piece empty', () => {
  holds(
    texts.filter((text) => text.trim() !== ''),
    (text) => {
      const spans = spansOf(text);
      expect(without(/[\s*`]/g, spans.map((span) => span.text).join(''))).toBe(
        without(/[\s*`]/g, text),
      );
      expect(JSON.stringify(richText(text, 'id'))).not.toMatch(/"text":""|"elements":\[\]/);
    },
  );
});

test.each(['2**3**4', 'src/**/a/**/b', 'a_b_c *d*', '** loose **', '```'])(
  '%s is no formatting',
  (text) => {
    expect(spansOf(text)).toEqual([{ text, style: 'plain' }]);
  },
);

test('any text escaped for Slack has no markup, and reads back the same', () => {
  holds(texts, (text) => {
    expect(escaped(text)).not.toMatch(/[<>]/);
    expect(plainText(escaped(text))).toBe(text);
  });
});

test('a Telegram update with any field spoiled is read or ignored, and never throws', () => {
  const fields = fc.constantFrom(
    'text',
    'from',
    'chat',
    'entities',
    'document',
    'reply_to_message',
  );
  holds(fc.dictionary(fields, fc.jsonValue()), (spoiled) => {
    const read = messageIn(message(1, 'Hi', spoiled), 'telegram', {
      id: 1,
      username: 'b',
      names: [],
    });
    expect([undefined, 'telegram:42']).toContain(read?.message.from);
  });
});

test('only whole commands change their mark, and only a whole name is a use of it', () => {
  expect(['!Clear', '!approve r1', '!cleared', 'so !stop'].map(withSlash)).toEqual([
    '/Clear',
    '/approve r1',
    '!cleared',
    'so !stop',
  ]);
  expect(withBangs('Use /approve r1 or /deny. See /share/x, a/link')).toBe(
    'Use !approve r1 or !deny. See /share/x, a/link',
  );
  expect(
    ["ZOË's turn", 'ask ops-bot', 'Zoëtrope', '?'].map((text) =>
      usesName(text, ['Zoë', 'Ops Bot', '!']),
    ),
  ).toEqual([true, true, false, false]);
});
