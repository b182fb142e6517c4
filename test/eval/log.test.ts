import { expect, test } from 'vitest';
import { effectsOf } from '../../src/eval/replay/effects.ts';
import { loadLabels, loadLog } from '../../src/eval/replay/log.ts';
import { agent, calling, jsonl, LIBRARY, result, saved, user } from './logs.ts';

const entriesOf = (...messages) => loadLog(saved(jsonl({ messages })))[0].entries;
const pretty = (value) => JSON.stringify(value, null, 2);

test.each([
  ['a bare array on a line', jsonl(LIBRARY), 'log.jsonl'],
  ['a message on each line', jsonl(...LIBRARY), 'log.jsonl'],
  ['JSONL under another name', jsonl(...LIBRARY), 'log.json'],
  ['a bare array', pretty(LIBRARY), 'log.json'],
  ['a request body', pretty({ model: 'm', messages: LIBRARY }), 'log.json'],
  ['a list of arrays', pretty([LIBRARY]), 'log.json'],
  ['a wrapped list', pretty({ data: [{ messages: LIBRARY }] }), 'log.json'],
  [
    'a BOM, CRLF and blank lines',
    `\uFEFF\n${jsonl(...LIBRARY)}\n`.replaceAll('\n', '\r\n'),
    'LOG.JSONL',
  ],
])('a log may be %s', (_, text, name) => {
  const log = loadLog(saved(text, name));
  expect(log).toEqual(loadLog(saved(jsonl({ messages: LIBRARY }))));
  expect(log).toMatchObject([{ id: '1', rules: 'Renew a loan at most twice.' }]);
  expect(log[0].entries).toHaveLength(10);
});

test('content parts, refusals and the developer and function roles are read', () => {
  const messages = [
    { role: 'developer', content: [{ type: 'text', text: 'Be brief.' }] },
    {
      role: 'User',
      content: [
        { type: 'text', text: 'This one' },
        { type: 'image_url', image_url: { url: 'data:,' } },
      ],
    },
    { role: 'assistant', function_call: { name: 'find', arguments: '' } },
    { role: 'function', name: 'find', content: [{ id: 1 }] },
    { role: 'assistant', content: null, refusal: 'I may not.' },
  ];
  expect(loadLog(saved(jsonl({ run: 4, created: 1_700_000_000, messages })))).toMatchObject([
    {
      id: '4',
      at: 1_700_000_000_000,
      rules: 'Be brief.',
      entries: [
        { kind: 'person', text: 'This one\n[image_url, not shown]' },
        { name: 'find', args: {}, result: '[{"id":1}]' },
        { kind: 'agent', text: 'I may not.' },
      ],
    },
  ]);
});

test('results find their calls when they are out of order, missing, or share an id', () => {
  const entries = entriesOf(
    calling(['x', 'lost']),
    calling(['x', 'first'], ['y', 'second'], ['x', 'third']),
    result('y', 'Error: full'),
    result('x', '{"error":null}'),
    result('x', '{"error":"no"}'),
  );
  expect(entries).toMatchObject([
    { name: 'lost', result: null },
    { name: 'first', result: '{"error":null}', isError: false },
    { name: 'second', result: 'Error: full', isError: true },
    { name: 'third', result: '{"error":"no"}', isError: true },
  ]);
});

test("each of the agent's requests holds the tools and all that came before", () => {
  const [ask, answer, tools] = [user('a'), agent('b'), [{ name: 'find' }]];
  const [one, two, base] = [ask, answer, tools].map((value) => JSON.stringify(value).length);
  const [{ requests }] = loadLog(saved(jsonl({ tools, messages: [ask, answer, ask, answer] })));
  expect(requests).toEqual([base + one, base + 2 * one + two]);
});

test.each([
  [`${jsonl(LIBRARY)}\n{"messages": [`, 'a.jsonl', ':3: is not valid JSON'],
  [jsonl(LIBRARY, [{ role: 'robot' }]), 'a.jsonl', ':2: messages[0].role: must be one of'],
  [jsonl(LIBRARY, { turns: [] }), 'a.jsonl', ':2: messages: is missing'],
  [jsonl(user('a'), result('z', '')), 'a.jsonl', ':2: messages[1]: answers no earlier tool call'],
  [
    jsonl({ id: 'a', messages: [] }, { id: 'A', messages: [] }),
    'a.jsonl',
    ':2: id: "A" is already used',
  ],
  [jsonl([agent([{ type: 'tool_use' }])]), 'a.jsonl', "another provider's format"],
  [pretty([user('a'), { role: 'robot' }]), 'a.json', ':7: messages[1].role'],
  ['[\n{"role": "user"}\n{"role": "user"}\n]', 'a.json', 'a.json:3:'],
  ['\n', 'a.jsonl', 'holds no conversation'],
])('a mistake is named with its line: %#', (text, name, message) => {
  expect(() => loadLog(saved(text, name))).toThrow(message);
});

test('labels must be true or false, and fit the log', () => {
  const log = loadLog(saved(jsonl({ id: 'One', messages: LIBRARY })));
  const load = (text) => loadLabels(saved(text, 'labels.json'), log);
  expect(load('{"ONE": false}').get('one')).toBe(false);
  expect(() => load('{\n"one": "maybe"}')).toThrow(':2: one: must be true or false');
  expect(() => load('{"two": true}')).toThrow('whose first id is "One"');
});

test('a tool writes unless its name or a flag says that it reads', () => {
  const reads = ['crm__listDeals', 'get_loan', 'weather'];
  const writes = ['check_in', 'get_or_create', 'listen', 'search_log'];
  const log = loadLog(
    saved(jsonl([calling(...[...reads, ...writes].map((name) => [name, name]))])),
  );

  const effects = effectsOf(log, { read: ['Weather'], write: ['search_log'] });
  expect([...effects.keys()].filter((name) => effects.get(name) === 'read')).toEqual(reads);
  expect(() => effectsOf(log, { read: ['wether'], write: [] })).toThrow(/--read: .*weather/);
});
