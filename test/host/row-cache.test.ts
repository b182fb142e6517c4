import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../host/record/open.ts';

// Keys whose parts run together alike, and a body too long to be remembered.
const owner = fc.constantFrom('a', 'ab', '1 a');
const kind = fc.constantFrom('b', '', 'ab');
const origin = fc.constantFrom('x', 'y');
const body = fc.constantFrom(null, 0, '', false, { list: [1] }, 'long'.repeat(2_000));
const where = fc.oneof(
  fc.record({ owner, kind }),
  fc.record({ owner, kind, origin }, { requiredKeys: [] }),
);
const table = fc.constant('documents');

const change = fc.oneof(
  fc.record({ op: fc.constant('put'), table, row: fc.record({ owner, kind, origin, body }) }),
  fc.record({ op: fc.constant('remove'), table, where }),
  fc.record({
    op: fc.constant('patch'),
    table,
    where,
    fields: fc.oneof(fc.record({ body }), fc.record({ origin, body }), fc.record({ owner })),
  }),
);
const transaction = fc.record({
  acts: fc.array(fc.tuple(change, fc.array(where, { maxLength: 4 })), { maxLength: 8 }),
  fails: fc.boolean(),
});

function open() {
  const store = openStore(':memory:');
  onTestFinished(() => store.close());
  return store;
}

test('a row read by its key is the one that SQLite holds, after any writes and rollbacks', () => {
  const store = open();
  const wrong = [];

  function act([change, reads]) {
    const matching = change.op === 'put' ? 1 : store.count('documents', change.where);
    if (store.apply(change) !== matching) wrong.push(change);
    for (const where of reads.filter((where) => 'owner' in where && 'kind' in where)) {
      const [stored] = store.find('documents', where);
      if (JSON.stringify(store.get('documents', where)) !== JSON.stringify(stored))
        wrong.push(where);
    }
  }

  fc.assert(
    fc.property(fc.array(transaction), (transactions) => {
      for (const { acts, fails } of transactions) {
        try {
          store.transaction(() => {
            acts.forEach(act);
            if (fails) throw new Error('rolled back');
          });
        } catch (error) {
          expect(error.message).toMatch(/rolled back|UNIQUE/);
        }
      }
      expect(wrong.splice(0)).toEqual([]);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('changing a row that was written or read does not change what the next reader gets', () => {
  const store = open();
  const key = { owner: 'a', kind: 'card' };
  const row = { ...key, origin: 'x', body: [1] };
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
    store.apply({ op: 'put', table, row: { thread: 't', offset, size: 1, origin: 'x', entry } });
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
