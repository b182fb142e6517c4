import Database from 'better-sqlite3';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStore } from '../../host/record/open.ts';

function open() {
  const store = openStore(':memory:');
  onTestFinished(() => store.close());
  return store;
}

/** Its buffers are emptied before each use, so that SQLite alone answers. */
function forgetful(store) {
  return (use) => {
    const forget = () => {
      throw new Error('forget');
    };
    attempt(() => store.transaction(forget));
    return use(store);
  };
}

function attempt(work) {
  try {
    return work();
  } catch (error) {
    return error.code ?? error.message;
  }
}

// `@` stands for the newest id. There are keys whose parts run together alike, text that JavaScript
// and SQLite put in different orders, and values that SQLite changes or refuses.
const id = fc.constantFrom('@', '@', '@.1', '@/0', 'a', 'ab', '1 a');
const word = fc.constantFrom('b', '', 'ab', '😀', '\uffee');
const number = fc.integer({ min: 0, max: 3 });
const rarely = (usual, ...odd) =>
  fc.oneof({ arbitrary: usual, weight: 30 }, { arbitrary: fc.constantFrom(...odd), weight: 1 });
const TABLES = {
  documents: {
    fields: {
      agent: fc.constantFrom('a', 'a', 'b'),
      owner: id,
      kind: word,
      origin: rarely(word, null, 7, '\ud800', undefined),
      body: fc.constantFrom(null, 0, '', false, { list: [1] }),
    },
    filters: [
      ['owner'],
      ['owner', 'kind'],
      ['owner', 'kind', 'origin'],
      ['origin'],
      ['owner', 'agent'],
      ['owner', 'kind', 'agent'],
    ],
  },
  subagents: {
    fields: {
      id,
      agent: fc.constant('a'),
      ordinal: rarely(number, 1.5, '2'),
      conversation: id,
      role: word,
      label: word,
      commitments: fc.constant([]),
      outcome: fc.constantFrom(null, null, 'result'),
    },
    filters: [['id'], ['id', 'outcome'], ['conversation', 'outcome'], ['conversation']],
  },
};

function actsOn([table, { fields, filters }]) {
  const only = (names) => fc.record(Object.fromEntries(names.map((name) => [name, fields[name]])));
  const where = fc.oneof(...filters.map(only));
  const range = fc.record(
    { after: number, before: number, limit: number, newestFirst: fc.boolean() },
    { requiredKeys: [] },
  );
  const changed = fc.subarray(Object.keys(fields), { minLength: 1, maxLength: 2 }).chain(only);
  const act = (op, more) => fc.record({ op: fc.constant(op), table: fc.constant(table), ...more });
  return fc.oneof(
    { arbitrary: act('put', { row: fc.record(fields) }), weight: 4 },
    { arbitrary: act('patch', { where, fields: changed }), weight: 2 },
    { arbitrary: act('find', { where, range }), weight: 3 },
    ...['remove', 'get', 'count'].map((op) => ({ arbitrary: act(op, { where }), weight: 1 })),
  );
}

const transaction = fc.record({
  acts: fc.oneof(
    ...Object.entries(TABLES).map((table) =>
      fc.array(actsOn(table), { maxLength: 30, size: 'max' }),
    ),
  ),
  hasNewId: fc.boolean(),
  fails: rarely(fc.constant(false), true),
});

function perform(store, act, newest) {
  const named = (fields = {}) =>
    Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [
        name,
        value?.[0] === '@' ? newest + value.slice(1) : value,
      ]),
    );
  const [row, where, fields] = [act.row, act.where, act.fields].map(named);
  return attempt(() =>
    act.op in store
      ? store[act.op](act.table, where, act.range)
      : store.apply({ ...act, row, where, fields }),
  );
}

test('the buffer answers as SQLite does, and refuses what it does, after any writes and rollbacks', () => {
  const [store, plain] = [open(), forgetful(open())];
  let ids = 0;

  function play({ acts, hasNewId, fails }) {
    if (hasNewId) store.introduce(`n${++ids}`);
    const answers = attempt(() =>
      store.transaction(() => {
        const given = acts.map((act) => perform(store, act, `n${ids}`));
        if (fails) throw new Error('rolled back');
        return given;
      }),
    );
    if (fails) return;
    expect(answers).toEqual(acts.map((act) => plain((other) => perform(other, act, `n${ids}`))));
  }

  fc.assert(
    fc.property(fc.array(transaction, { minLength: 6 }), (transactions) => {
      transactions.forEach(play);
      for (const table of Object.keys(TABLES)) {
        const all = (one) => one.find(table, {}).map(JSON.stringify).sort();
        expect(all(store)).toEqual(plain(all));
        for (const clear of [(use) => use(store), plain])
          clear((one) => one.apply({ op: 'remove', table, where: {} }));
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a row is written once however often it changes, and not at all if it comes and goes', () => {
  const store = open();
  const run = vi.spyOn(Object.getPrototypeOf(new Database().prepare('SELECT 1')), 'run');
  onTestFinished(() => run.mockRestore());
  const [table, card, draft] = [
    'documents',
    { owner: 'c', kind: 'card' },
    { owner: 'c', kind: 'x' },
  ];

  store.introduce('c');
  store.transaction(() => {
    for (const key of [card, draft])
      store.apply({ op: 'put', table, row: { ...key, agent: 'a', origin: 'v' } });
    for (let body = 1; body <= 10; body++) {
      store.apply({ op: 'patch', table, where: card, fields: { body } });
      expect(store.get(table, card).body).toBe(body);
    }
    store.apply({ op: 'remove', table, where: draft });
  });

  expect(run.mock.calls.filter((values) => values.length > 0)).toEqual([
    ['a', 'c', 'card', 'v', '10'],
  ]);
});

test.each([
  ['many', 70, 1],
  ['long', 6, 500_000],
])('rows that are too %s to keep in memory are still all found', (_, count, length) => {
  const store = open();
  store.introduce('t');
  for (let offset = 0; offset < count; offset++) {
    const row = {
      agent: 'a',
      thread: 't',
      offset,
      size: 1,
      origin: 'x'.repeat(length),
      entry: offset,
    };
    store.apply({ op: 'put', table: 'transcript', row });
    expect(store.count('transcript', { thread: 't' })).toBe(offset + 1);
  }
});

test('changing a row that was written or read does not change what the next reader gets', () => {
  const store = open();
  const key = { owner: 'a', kind: 'card' };
  const row = { ...key, agent: 'a', origin: 'x', body: [1] };
  store.apply({ op: 'put', table: 'documents', row });

  row.body.push(2);
  store.get('documents', key).body.push(3);

  expect(store.get('documents', key).body).toEqual([1]);
});

test("a thread's last entry is right after an append, a change, a removal and a rollback", () => {
  const store = open();
  const table = 'transcript';
  const last = () => store.find(table, { thread: 't' }, { newestFirst: true, limit: 1 })[0]?.entry;
  const append = (offset, entry) =>
    store.apply({
      op: 'put',
      table,
      row: { agent: 'a', thread: 't', offset, size: 1, origin: 'x', entry },
    });
  const seen = [last()];

  append(0, 'first');
  append(1, 'second');
  seen.push(last());
  store.apply({ op: 'patch', table, where: { offset: 1 }, fields: { entry: 'changed' } });
  seen.push(last());
  store.apply({ op: 'remove', table, where: { thread: 't', offset: 1 } });
  seen.push(last());
  const failing = () => {
    append(1, 'lost');
    throw new Error('rolled back');
  };
  expect(() => store.transaction(failing)).toThrow('rolled back');

  expect([...seen, last()]).toEqual([undefined, 'second', 'changed', 'first', 'first']);
});

test('journal entries keep their order, can be read before the commit, and go with a rollback', () => {
  const store = open();
  const entry = { id: null, agent: 'a', at: 0, cause: 'test', moves: [], announcements: [] };
  const append = (seq) => store.apply({ op: 'put', table: 'journal', row: { ...entry, seq } });
  const places = () => store.find('journal', {}).map(({ id, seq }) => [id, seq]);

  store.transaction(() => {
    append(7);
    expect(places()).toEqual([[1, 7]]);
    append(8);
  });
  const rolledBack = () => {
    append(9);
    throw new Error('rolled back');
  };
  expect(() => store.transaction(rolledBack)).toThrow('rolled back');
  append(10);

  expect(places()).toEqual([
    [1, 7],
    [2, 8],
    [3, 10],
  ]);
});

test('a reader that wants only some fields gets no others', () => {
  const store = open();
  const rest = { agent: 'a', thread: 't', offset: 0, size: 1, origin: 'x' };
  store.apply({ op: 'put', table: 'transcript', row: { ...rest, entry: { role: 'user' } } });

  const only = Object.keys(rest);
  expect(store.find('transcript', { thread: 't' }, { only })).toEqual([rest]);
});
