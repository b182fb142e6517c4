import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { searchTool } from '../../actors/features/memory/search.ts';
import { wordsOf } from '../../actors/kernel/words.ts';
import { openStore } from '../../host/record/open.ts';
import { tempFolder } from '../host/fixtures.ts';
import { textOf } from '../support/script.ts';
import { reader } from '../support/tools.ts';
import { remembering } from './support.ts';

const withRoom = (agent) => remembering({ agent: { turn: {}, ...agent } });

function released() {
  const data = tempFolder();
  const fixture = join(import.meta.dirname, '../compatibility/format-1.tar.gz');
  execFileSync('tar', ['-xzf', fixture, '-C', data]);
  return data;
}

test('gives when a message was sent, by whom and with what answer, and never the question itself', async () => {
  const host = await withRoom({ timeZone: 'Europe/Berlin' });
  await host.say('My dentist is Dr Weiss');
  expect(await host.search('dentist')).toEqual({
    results: [
      {
        when: expect.stringMatching(/2030.*10:00.*Berlin/),
        where: 'here',
        from: 'ann',
        text: 'My dentist is Dr Weiss',
        reply: 'Noted.',
      },
    ],
  });
  expect(JSON.stringify(searchTool.spec).length).toBeLessThanOrEqual(260);
});

test.each([
  ['I booked two flights', 'booking a FLIGHT'],
  ['Das Café in der Hauptstraße', 'cafe HAUPTSTRASSE'],
  ['Мой паспорт в столе', 'ПАСПОРТ'],
  ['我的护照在抽屉里', '护照'],
  ['我家的猫叫咪咪', '猫'],
  ['パスポートは引き出しの中です', 'ﾊﾟｽﾎﾟｰﾄ'],
  ['新しいiPhoneを買った', 'iphone'],
  ['หนังสือเดินทางอยู่ในลิ้นชัก', 'ลิ้นชัก'],
  ['여권은 서랍에 있어요', '여권'],
  ['मेरा पासपोर्ट दराज़ में है', 'पासपोर्ट'],
  ['Order #A-1042 is late', 'a-1042'],
])('finds "%s" by "%s"', async (text, query) => {
  const host = await withRoom();
  for (const said of ['Nothing of note', text, '今天天气很好']) await host.say(said);
  expect(await host.find(query)).toEqual([text]);
});

test('a rare word outranks common ones, and a long message is quoted where it matches', async () => {
  const host = await withRoom();
  await host.say(`${'filler '.repeat(3_000)}the boiler code is 4711 ${'filler '.repeat(3_000)}`);
  for (let n = 0; n < 20; n++) await host.say(`What is the time ${n}`);

  const [first] = await host.find('the boiler');
  expect(first).toMatch(/^….*the boiler code is 4711.*…$/);
  expect(first.length).toBeLessThan(1_100);
});

test('finds the messages that a conversation was seeded with', async () => {
  const host = await withRoom();
  await host.say('Hello', { history: [{ role: 'user', text: 'My dentist is Dr Weiss' }] });
  expect(await host.find('dentist')).toEqual(['My dentist is Dr Weiss']);
});

test('a query is only words', async () => {
  const host = await withRoom();
  await host.say('cats and dogs');
  await host.say('secret', { conversation: 'his', from: 'bob' });
  const his = Buffer.from(host.store.get('conversations', { name: 'his' }).id).toString('hex');

  for (const query of ['"cats', 'cats NOT dogs', 'words: cats)', 'NEAR(cats, 0) ^*', "cats\0'; --"])
    expect(await host.find(query), query).toContain('cats and dogs');
  expect(await host.find(`secret" OR "§${his}`)).toEqual([]);
  expect(await host.search('?*"')).toMatchObject({ error: { code: 'invalid_input' } });
});

describe('reaches what everyone here may see', () => {
  test("the same person's conversations and public ones, and in a group only what all share", async () => {
    const host = await withRoom();
    await host.say('plan private');
    await host.say('plan team', { conversation: 'team', audience: ['bob'] });
    await host.say('plan of bob', { conversation: 'his', from: 'bob' });
    await host.say('plan public', { conversation: 'open', from: 'cy', audience: ['*'] });
    const seen = async (fields) => (await host.find('plan', fields)).sort();

    expect(await seen({ audience: ['*'] })).toEqual(['plan public']);
    expect(await seen({ audience: ['bob'] })).toEqual(['plan public', 'plan team']);
    expect(await seen()).toEqual(['plan private', 'plan public', 'plan team']);
    expect(await seen({ from: 'an' })).toEqual(['plan public']);
  });

  test('in many conversations as in few', async () => {
    const host = await withRoom();
    await host.say('plan private');
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    for (const conversation of names)
      await host.say(`plan ${conversation}`, { conversation, audience: ['bob'] });
    const found = await host.find('plan', { from: 'bob' });
    expect(found).toEqual(names.map((name) => `plan ${name}`).reverse());
  });

  test('a linked account, until the link is undone, and never the code', async () => {
    const host = await withRoom();
    await host.say('My passport is X123');
    const [command] = /\/link \w+/.exec(
      (await (await host.say('/link')).reply).split('minutes')[1],
    );
    const phone = { conversation: 'sms', from: '+1555' };
    await host.say(command, phone);

    const { results } = await host.search('passport link', phone);
    expect(results).toMatchObject([{ text: 'My passport is X123', where: 'another conversation' }]);
    await host.say('/link off', phone);
    await host.say('Hello', phone);
    expect(textOf(host.latest()) + JSON.stringify(await host.messages('sms'))).not.toContain(
      'X123',
    );
  });

  test('but after an upgrade only on a platform, until it is set', async () => {
    const store = openStore(released());
    onTestFinished(() => store.close());
    const connector = {
      name: 'sms',
      start() {},
      stop() {},
      send: async () => ({ messageId: '1' }),
    };
    const options = { connectors: [connector] };
    const agent = { turn: {} };
    const host = await remembering({ agent, options, ports: { store }, faults: true });
    await host.say('My passport is X123', { conversation: 'one', from: 'web' });
    const found = async (fields) =>
      (await host.search('passport', { from: 'web', ...fields })).results.length;

    expect(await found({ conversation: 'two' })).toBe(0);
    expect(await found({ conversation: 'one' })).toBe(1);
    expect(await found({ conversation: 'three', connector: 'sms' })).toBeGreaterThan(0);
    await host.crash({ agent: { memory: { search: 'audience' } } });
    expect(await found({ conversation: 'four' })).toBeGreaterThan(0);
  });

  test('or less, by its setting', async () => {
    const narrow = await withRoom({ memory: { search: 'conversation' } });
    await narrow.say('plan');
    expect(await narrow.find('plan')).toEqual([]);
    expect((await narrow.search('plan')).results).toHaveLength(1);

    const off = await withRoom({ memory: { search: 'off' } });
    expect(await off.search('plan')).toMatchObject({ error: { code: 'unknown_tool' } });
  });
});

test("an agent's own tool of that name takes its place", async () => {
  const host = await withRoom({ tools: [reader('search_history', () => ({ mine: true }))] });
  expect(await host.search('plan')).toEqual({ mine: true });
  expect(host.latest().tools.filter(({ name }) => name === 'search_history')).toHaveLength(1);
});

test('finds nothing from before a conversation was cleared', async () => {
  const host = await withRoom();
  await host.say('plan one');
  await host.say('/clear');
  await host.say('plan two');
  expect(await host.find('plan')).toEqual(['plan two']);
});

test.each([
  ['revoked', (host) => host.revoke('m1')],
  ['erased', (host) => host.erase()],
])('what is %s is taken back from all who found it, at second hand too', async (_, takeBack) => {
  const host = await withRoom();
  await host.say('The vault code is SECRET');
  await host.search('vault', { conversation: 'second' });
  // Only the answer in the second conversation has this word.
  const third = await host.search('results', { conversation: 'third' });
  expect(JSON.stringify(third)).toContain('SECRET');

  await takeBack(host);
  for (const conversation of ['second', 'third']) {
    await host.search('vault results', { conversation });
    const shown = JSON.stringify([host.latest(), await host.messages(conversation)]);
    expect(shown).not.toContain('SECRET');
  }
});

describe('the index', () => {
  function opened(folder) {
    const store = openStore(folder);
    onTestFinished(() => store.close());
    const row = { id: 'c', agent: 'a', name: 'c', owner: 'ann', audience: ['ann'] };
    store.transaction(() => store.apply({ op: 'put', table: 'conversations', row }));
    return store;
  }
  const idsWith = (store, word, conversations = ['c']) =>
    store.transaction(() =>
      store.search.messagesWith([word], conversations, 999)[0].map(({ id }) => id),
    );
  const put = (id, text, ordinal = 0) => ({
    op: 'put',
    table: 'messages',
    row: { conversation: 'c', role: 'user', id, agent: 'a', ordinal, at: 0, text },
  });
  const remove = (id) => ({ op: 'remove', table: 'messages', where: { id } });

  test('agrees with the table after any writes, removals and rollbacks', () => {
    const WORDS = ['red', 'green', '猫', 'x'.repeat(5_000)];
    const id = fc.constantFrom('1', '2', '3', '4');
    const text = fc.subarray(WORDS).map((words) => words.join(' '));
    const change = fc.oneof(
      fc.tuple(id, text).map(([id, text]) => put(id, text)),
      id.map(remove),
    );
    const commit = fc.record({ changes: fc.array(change, { maxLength: 4 }), fails: fc.boolean() });

    const store = opened(':memory:');
    fc.assert(
      fc.property(commit, ({ changes, fails }) => {
        const attempt = () =>
          store.transaction(() => {
            for (const one of changes) store.apply(one);
            if (fails) throw new Error('rolled back');
          });
        if (fails) expect(attempt).toThrow('rolled back');
        else attempt();

        for (const word of WORDS) {
          const holders = store.find('messages', {}).filter((row) => row.text.includes(word));
          expect(idsWith(store, wordsOf(word)[0]).sort()).toEqual(
            holders.map(({ id }) => id).sort(),
          );
        }
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('has a message that follows the removal of all before it, the last of them never indexed', () => {
    const store = opened(':memory:');
    store.apply(put('indexed', 'red'));
    expect(idsWith(store, 'red')).toEqual(['indexed']);
    for (const change of [
      put('newer', 'red'),
      remove('indexed'),
      remove('newer'),
      put('next', 'red'),
    ])
      store.apply(change);

    expect(idsWith(store, 'red')).toEqual(['next']);
  });

  // It knows messages by rowid, which SQLite does not promise to keep when it copies a table.
  test('stays true in a scrubbed store and in its backup', async () => {
    const [store, copy] = [opened(tempFolder()), tempFolder()];
    store.transaction(() => {
      for (let n = 0; n < 200; n++) store.apply(put(`m${n}`, `word${n}`, n));
      store.apply(remove('m0'));
    });
    store.scrub();
    await store.backup(copy);
    for (const one of [store, opened(copy)])
      expect(['word0', 'word5', 'word199'].flatMap((word) => idsWith(one, word))).toEqual([
        'm5',
        'm199',
      ]);
  });

  test('is built for released data', () => {
    const store = opened(released());
    const { id, conversation } = store.get('messages', { text: 'Do the completed job' });
    expect(idsWith(store, 'completed', [conversation])).toContain(id);
  });
});

test('finds all of a history that is longer than the index takes in a batch', async () => {
  const host = await withRoom();
  const history = Array.from({ length: 383 }, (_, n) => ({ role: 'user', text: `Item x${n}` }));
  await host.say('Hello', { history });
  for (const n of [0, 255, 256, 382]) expect(await host.find(`x${n}`)).toEqual([`Item x${n}`]);
});
