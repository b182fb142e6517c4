import { expect, test } from 'vitest';
import { ofFeature } from '../../host/operations/define/operation.ts';
import { pathFields } from '../../host/operations/define/route.ts';
import { operations } from '../../host/operations/index.ts';
import { parametersOf } from '../../src/cli/operate/input.ts';

const rows = Object.values(operations);
const commands = rows.flatMap((row) =>
  Object.entries(row.commands ?? {}).map(([words, command]) => ({ row, words, command })),
);

test('no two operations share a route or a command', () => {
  const names = [
    ...rows.map(({ method, path }) => `${method} ${path.replace(/\{\w+\}/g, '{}')}`),
    ...commands.map(({ words }) => words),
  ];
  expect(names).toEqual([...new Set(names)]);
});

test("each field of a path is one of its operation's input", () => {
  for (const row of rows)
    expect(Object.keys(row.input.shape), row.path).toEqual(expect.arrayContaining(pathFields(row)));
});

test('each argument and flag fills a field, but for those that their command reads itself', () => {
  const others = commands.flatMap(({ row, words, command }) =>
    parametersOf(command)
      .filter(({ field }) => !(field in row.input.shape))
      .map(({ name }) => `${words}: ${name}`),
  );
  expect(others).toEqual([
    ...['attempts', 'calls', 'tokens', 'cost'].map((name) => `commitments raise: ${name}`),
    'commitments record-result: notHappened',
    'sources save: file',
    'obligations list: all',
    'obligations note add: file',
    'obligations note add: wait',
  ]);
});

test('the rows of a feature that the host is built without are left out', () => {
  const group = { listDue: operations.listDue };
  expect(ofFeature('ledger', group)).toEqual(group);
  expect(ofFeature('absent', group)).toEqual({});
});
