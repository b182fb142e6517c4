/** Work at its limits is done a part at a time, or reads only what it needs, and comes out the same. */

import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { clip } from '../../actors/kernel/text.ts';
import { differences, digestOf, pack, unpack } from '../../host/adapters/workspace/state.ts';
import { nextTurn } from '../../src/sim/world/clock.ts';
import { found, ledger } from '../ledger/support.ts';
import { hasFeature, rig } from '../support/rig.ts';
import { call, calls, commit, say, toolResults, verdict } from '../support/script.ts';
import { reader } from '../support/tools.ts';

test('a brief reads only the latest long results, and the verifier can fetch the others', async () => {
  let page = 0;
  const tools = [reader('page', () => `page ${++page} ${'.'.repeat(800_000)}`)];
  const fetchFirst = ({ messages }) => {
    const [, number] = /\[#(\d+) [^\n]*left out here/.exec(messages[0].text);
    return call('read_evidence', { what: 'entry', number: Number(number) });
  };
  const host = await rig({
    agent: { tools },
    script: {
      agent: [commit(), calls(...Array(5).fill(call('page'))), say('Done.')],
      verifier: [fetchFirst, verdict('pass')],
    },
  });
  await host.say('Read them');

  const [first, second] = host.model.requests.verifier;
  expect(first.messages[0].text.match(/page \d /g)).toEqual(['page 3 ', 'page 4 ', 'page 5 ']);
  expect(toolResults(second)[0].text).toContain('page 1 ...');
});

test('a thread keeps no more of a result than it can show, and shows it as if cut from the whole', async () => {
  const result = { text: `"start" ${'.'.repeat(50_000)} end` };
  const host = await rig({
    agent: { tools: [reader('page', () => result)], turn: { historyTokens: 1_000 } },
    script: { agent: [call('page'), say('Done.')] },
  });
  await host.say('Read it');

  const [shown] = toolResults(host.model.requests.agent[1]);
  const whole = JSON.stringify(result);
  expect(shown).toBe(clip(whole, whole.length - Number(/(\d+) characters left/.exec(shown)[1])));
  expect(JSON.stringify(host.model.requests.agent[1])).not.toContain('cutFrom');
  expect(Math.max(...host.store.find('transcript', {}).map(({ size }) => size))).toBeLessThan(
    3_300,
  );
  expect(host.store.find('receipts', {})).toMatchObject([{ result }]);
});

test.runIf(hasFeature('ledger'))(
  'a long reading is taken over several steps, also across a crash',
  async () => {
    const all = Array.from({ length: 60 }, (_, n) => `Send part ${n}`);
    const host = await ledger({ script: { reader: [found(...all)] } });
    const { id } = await host.host.sendNote({ agent: 'default', text: 'Bob will send it all.' });
    await vi.waitFor(() => expect(host.store.count('obligations', {})).toBeGreaterThan(0));
    expect(host.store.count('obligations', {})).toBe(25);

    await host.crash();
    const { status, obligations } = await host.run('getNote', { id });
    expect([status, obligations.map(({ statement }) => statement)]).toEqual(['read', all]);
    expect(host.model.counts()).toEqual({ reader: 1 });
    expect(host.store.count('documents', { owner: id })).toBe(0);
  },
);

test.runIf(hasFeature('privacy')).each([1, 5, 9])(
  'work that comes %i steps into a revocation is withheld too',
  async (steps) => {
    const agent = ({ messages }) =>
      messages.findLast(({ volatile }) => !volatile).role === 'tool' ? say('zanzibar') : commit();
    const host = await rig({ script: { agent } });
    for (let count = 0; count < 6; count++) await host.say('Do it');
    host.clock.slice = () => () => true;

    const where = { agent: 'default', conversation: 'main' };
    let isOver = false;
    const revoked = host.host
      .revokeMaterial({ ...where, kind: 'message', id: 'm1' })
      .then(() => (isOver = true));
    for (let step = 0; step < steps; step++) await nextTurn();
    await host.host.sendMessage({ ...where, id: 'late', from: 'ann', text: 'Again' });
    expect(isOver).toBe(false);
    await revoked;
    await host.settle();

    expect(JSON.stringify(await host.messages())).not.toContain('zanzibar');
    const work = await host.commitments();
    expect(host.store.count('documents', { kind: 'withheld' })).toBe(work.length);
    expect(work.length).toBe(7);
  },
);

test('the state of a large tree is packed, compared and digested in parts', async () => {
  const files = new Map(Array.from({ length: 5_000 }, (_, n) => [`src/é\n${n}.js`, `@${n ** 3}`]));
  const value = { files, none: new Map(), list: ['a\nb'] };
  expect(await unpack(await pack(value))).toEqual({ ...value, files: [...files], none: [] });
  expect(await unpack(await pack('a\ndiff'))).toBe('a\ndiff');
  const long = Array.from({ length: 60_000 }, (_, n) => `€${n ** 3}`).join('\n');
  const packed = await pack(long);
  expect((await unpack(packed)) === long).toBe(true);
  await expect(unpack(packed.slice(0, -8))).rejects.toThrow('unexpected end of file');

  const whole = createHash('sha256').update(JSON.stringify([...files]));
  expect(await digestOf(files)).toBe(whole.digest('base64url').slice(0, 16));

  const tree = fc.array(fc.tuple(fc.constantFrom(...'abcdef'), fc.constantFrom('1', '2')));
  const property = fc.asyncProperty(tree, tree, async (...lists) => {
    const [before, after] = lists.map((list) => new Map(list));
    const moved = [...'abcdef'].filter((name) => before.get(name) !== after.get(name));
    expect((await differences(before, after)).map(({ name }) => name)).toEqual(moved);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('some fields of a row are the same from the buffer as from SQLite', async () => {
  const { store } = await rig();
  const row = { agent: 'a', owner: 'c_new', origin: 'v' };
  const read = () => [
    store.find('documents', { owner: 'c_new' }, { longest: 10 }),
    store.find('documents', { owner: 'c_new' }, { only: ['kind'] }),
  ];
  store.introduce('c_new');
  store.apply({ op: 'put', table: 'documents', row: { ...row, kind: 'long', body: 'ééééé' } });
  store.apply({ op: 'put', table: 'documents', row: { ...row, kind: 'short', body: 0 } });
  const buffered = read();
  expect(() => store.transaction(() => JSON.parse(''))).toThrow();

  expect(read()).toStrictEqual(buffered);
  expect(buffered).toStrictEqual([
    [
      { ...row, kind: 'long' },
      { ...row, kind: 'short', body: 0 },
    ],
    [
      { agent: 'a', kind: 'long' },
      { agent: 'a', kind: 'short' },
    ],
  ]);
});

test.each([99, 100, 250])(
  'the first turn has all of a history of %i messages, in order, also across a crash',
  async (length) => {
    const history = Array.from({ length }, (_, n) => ({
      role: n % 2 === 0 ? 'user' : 'agent',
      text: `Item ${n}`,
    }));
    const host = await rig();
    const message = { agent: 'default', conversation: 'main', from: 'ann' };
    await host.host.sendMessage({ ...message, id: 'm', text: 'Now', history });
    expect(await host.messages()).toHaveLength(length + 1);

    await host.crash();
    const said = host.model.requests.agent.at(-1).messages.filter(({ volatile }) => !volatile);
    expect(said.map(({ text }) => text)).toEqual([...history.map(({ text }) => text), 'Now']);
  },
);
