import fc from 'fast-check';
import { expect, test } from 'vitest';
import { atOnce } from '../../actors/kernel/slices.ts';
import { inSteps } from '../../host/engine/loop/in-steps.ts';
import { decode } from '../../host/kernel/decode.ts';
import { jsonUpTo } from '../../host/kernel/json-head.ts';
import { jsonBody } from '../../src/api/json-body.ts';
import { Metrics } from '../../src/api/metrics.ts';
import { hasFeature, rig } from '../support/rig.ts';

/** Every slice is over as soon as it has begun. */
async function hurried(settings) {
  const opened = await rig(settings);
  opened.clock.slice = () => () => true;
  return opened;
}

test.runIf(hasFeature('ledger'))(
  'another agent is answered while a long export is under way, which comes out the same',
  async () => {
    const opened = await rig({ options: { agents: [{ id: 'default' }, { id: 'other' }] } });
    const { host, clock } = opened;
    for (let count = 0; count < 40; count++) {
      const terms = {
        statement: `Duty ${count}`,
        owedBy: 'ann',
        owedTo: 'bob',
        rrule: 'FREQ=WEEKLY',
      };
      await host.recordObligation({ agent: 'default', ...terms, due: '2030-02-01T09:00:00Z' });
    }
    const whole = await host.exportDue({ agent: 'default', format: 'icalendar' });

    clock.slice = () => () => true;
    const exported = host.exportDue({ agent: 'default', format: 'icalendar' });
    const asked = await host
      .agent('other')
      .ask({ id: 'm', conversation: 'c', from: 'x', text: 'Hi' });
    expect(await Promise.race([exported, asked.outcome])).toMatchObject({ status: 'answered' });
    expect(await exported).toEqual(whole);
  },
);

test('a batch ends with its slice, and the steps that are left follow in order', async () => {
  const { core } = await hurried();
  const [order, commits] = [[], []];
  core.loop.onCommit(() => commits.push(order.length));
  const submit = (n) =>
    core.loop.submit({ agent: 'default', cause: 't', run: () => order.push(n) });
  await Promise.all([1, 2, 3].map(submit));
  expect([order, commits]).toEqual([
    [1, 2, 3],
    [1, 2, 3],
  ]);
});

test('long work begins again when one of its steps is rolled back', async () => {
  const { core, clock } = await rig();
  // Work pauses at each yield, and batches stay whole.
  clock.slice = (ms) => () => ms < 20;
  const done = [];
  const result = inSteps(core, 'default', 'test', function* () {
    for (const part of ['a', 'b']) {
      done.push(part);
      yield;
    }
    return 'whole';
  });
  const fault = core.loop.submit({ agent: 'default', cause: 'test', run: () => JSON.parse('') });
  await expect(fault).rejects.toMatchObject({ code: 'set_aside' });
  expect([await result, done]).toEqual(['whole', ['a', 'a', 'b']]);
});

test('bounded JSON is the whole, or is too long and begins as the whole does', () => {
  const bytes = fc.uint8Array({ maxLength: 60 }).map((array) => Buffer.from(array));
  const values = fc.oneof(
    fc.jsonValue(),
    bytes,
    fc.record({ a: fc.array(bytes), b: fc.anything() }),
  );
  const property = fc.property(values, fc.nat(120), (value, most) => {
    const [whole, bounded] = [JSON.stringify(value), jsonUpTo(value, most)];
    if (whole.length <= most) expect(bounded).toBe(whole);
    expect(bounded.slice(0, most + 1).length).toBe(whole.slice(0, most + 1).length);
    expect(bounded.slice(0, most)).toBe(whole.slice(0, most));
  });
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});

test('bounded JSON does not look at what lies past the bound', () => {
  let looks = 0;
  const item = { toJSON: () => `item ${++looks}` };
  jsonUpTo(Array(100_000).fill(item), 100);
  expect(looks).toBeLessThan(100);
});

test('a long answer is streamed, and reads back the same', async () => {
  const value = { text: `"${'😀'.repeat(300_000)}`, gone: undefined, items: [{ a: [1] }, null] };
  expect(jsonBody(value.items)).toBe('[{"a":[1]},null]');
  expect(jsonBody(value)).toBeInstanceOf(ReadableStream);
  expect(await new Response(jsonBody(value)).json()).toEqual(value);
});

test('a search in windows finds each row once, in either order', async () => {
  const { store } = await rig();
  const ordinals = Array.from({ length: 1_200 }, (_, n) => n + 1);
  const usual = { agent: 'a', key: 'k', status: 'open', version: 1, requester: 'r', createdAt: 0 };
  store.transaction(() => {
    for (const ordinal of ordinals) {
      const row = { ...usual, id: `c_${ordinal}`, ordinal, conversation: 'v', origin: 'v' };
      store.apply({ op: 'put', table: 'commitments', row });
    }
  });
  const found = (query) =>
    atOnce(store.reports.commitments({ agent: 'a', limit: 1_100, ...query })).map(
      (row) => row.ordinal,
    );

  expect(found({})).toEqual(ordinals.slice(0, 1_100));
  expect(found({ newestFirst: true, after: 1_150 })).toEqual(ordinals.slice(49, 1_149).reverse());
  expect(found({ search: 'C_1199' })).toEqual([1_199]);
});

test('the metrics of many agents have each series once, under one heading', async () => {
  const agents = Array.from({ length: 600 }, (_, n) => ({ id: `a${n}`, open: n, capacity: 1 }));
  const text = await (await new Metrics().scrape({ ok: true, agents, bus: null }, null)).text();
  const lines = text.split('\n').filter((line) => line.includes('pinhold_open_commitments'));
  expect(lines.slice(2)).toEqual(
    agents.map(({ id, open }) => `pinhold_open_commitments{agent="${id}"} ${open}`),
  );
});

test.each([
  ['utf8', false],
  ['latin1', true],
  ['utf16le', false],
])('a long text in %s is read right, however late it leaves ASCII', (encoding, isGuess) => {
  const text = `${'Plain words. '.repeat(6_000)}Déjà vu, à la française.`;
  expect(decode(Buffer.from(text, encoding))).toMatchObject({ text, isGuess });
});
