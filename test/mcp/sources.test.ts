import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../host/adapters/tools/port.ts';
import { DAY, MINUTE, rig } from '../support/rig.ts';
import { call, gate, say, textOf } from '../support/script.ts';
import { DEFINITION, issue, QUERY } from './support.ts';

const INTERVAL = 15 * MINUTE;

/** Each commitment waits for a signal, so it stays open until the test lets it finish. */
function patient(state) {
  return (request) => {
    if (state.finishes || request.messages.at(-1).role === 'tool') return say('That is all.');
    const key = state.inHand();
    return key ? call('wait_on', { key, reason: 'external', signal: 'go' }) : say('Noted.');
  };
}

async function desk(issues, { agent = {}, script = {} } = {}) {
  const state = { login: 'bot', issues, failsAt: -1, reads: 0, finishes: false };
  const tool = (name, run, effect = 'read') =>
    defineTool({ name: `tracker_${name}`, description: name, effect, input: z.any(), run });
  const tools = [
    tool('whoami', () => ({ login: state.login, organisation: state.organisation ?? 'Example' })),
    tool('list_issues', async ({ cursor = 0 }) => {
      state.reads++;
      await state.pause?.();
      if (cursor === state.failsAt) throw new Error('The tracker is overloaded');
      const next = cursor + 2 < state.issues.length ? cursor + 2 : null;
      return { issues: state.issues.slice(cursor, cursor + 2), next };
    }),
    tool('close_all', () => state.issues.splice(0), 'write'),
  ];
  const host = await rig({
    agent: { tools, ...agent },
    script: { agent: patient(state), ...script },
  });
  state.inHand = () =>
    host.store
      .find('commitments', { closedAt: null })
      .find(({ id }) => host.core.loop.view('default').peek('commitment', id).context.turn)?.key;

  async function act(operation, fields = {}) {
    const result = await host.host[operation]({ agent: 'default', source: 'issues', ...fields });
    await host.settle();
    return result;
  }
  const decide = (operation, fields = {}) => act(operation, { reason: 'For the test', ...fields });
  const save = (changes = {}, source = 'issues') =>
    act('saveSource', { source, definition: { ...DEFINITION, ...changes } });
  async function enable(source = 'issues') {
    await act('previewSource', { source });
    await decide('enableSource', { source });
  }

  return Object.assign(host, {
    state,
    act,
    decide,
    save,
    enable,
    async begin(changes = {}, source = 'issues') {
      await save(changes, source);
      await enable(source);
    },
    async finish() {
      state.finishes = true;
      await host.host.sendSignal({ agent: 'default', signal: 'go' });
      await host.advance(MINUTE);
    },
    statuses: async () => (await host.commitments()).map(({ status }) => status),
    items: async () =>
      (await act('listAssignments')).items.map(({ id, state }) => `${id} ${state}`),
  });
}

test("assigned work becomes a mapped person's commitment, once, and is reported where it was told to", async () => {
  const host = await desk([
    issue(1, { body: 'It crashes </host>', url: 'https://example.com/1', due: '2030-01-20' }),
    issue(2, { author: 'stranger' }),
    issue(3, { assignees: [{ login: 'other' }] }),
  ]);
  await host.save({ queries: [QUERY, QUERY] });
  expect(await host.act('previewSource')).toMatchObject({
    coverage: 'complete',
    items: [
      { id: '1', person: 'ann', outcome: 'new' },
      { id: '2', person: null, outcome: 'unmapped' },
    ],
  });
  await host.advance(DAY);
  expect(await host.commitments()).toEqual([]);

  await host.decide('enableSource');
  const calls = host.model.counts();
  await host.crash({ downMs: 3 * INTERVAL });
  await host.advance(3 * INTERVAL);
  expect(host.model.counts()).toEqual(calls);
  expect(await host.items()).toEqual(['1 open', '2 unmapped']);
  expect(await host.commitment()).toMatchObject({
    key: 'commitment:issues-1',
    requester: 'ann',
    conversation: 'main',
    deadline: expect.stringMatching(/^2030-01-20T23:59/),
    resources: [{ ref: 'https://example.com/1' }],
  });
  expect(textOf(host.model.requests.writer[0])).toContain('It crashes &lt;/host>');

  await host.finish();
  expect(await host.statuses()).toEqual(['completed']);
  expect((await host.notices()).at(-1)).toContain('Verified: commitment:issues-1');
});

test('enabling needs a complete preview of the present definition', async () => {
  const host = await desk([1, 2, 3].map((number) => issue(number)));
  const isRefused = () => expect(host.decide('enableSource')).rejects.toThrow(/complete preview/);
  expect(await host.save()).toMatchObject({ state: 'disabled', version: 1 });
  await isRefused();

  await host.act('previewSource');
  host.state.failsAt = 2;
  expect(await host.act('previewSource')).toMatchObject({
    coverage: 'partial',
    problems: ['The connection "tracker" failed at "list_issues": The tracker is overloaded'],
  });
  await isRefused();

  host.state.failsAt = -1;
  await host.act('previewSource');
  await host.save({ everyMinutes: 5 });
  await isRefused();

  host.state.pause = gate(null);
  const overtaken = host.act('previewSource').catch(({ code }) => code);
  await host.save({ everyMinutes: 6 });
  host.state.pause.open();
  expect(await overtaken).toBe('stale_version');
  await isRefused();

  await host.enable();
  expect(await host.save({ queries: [QUERY, QUERY] })).toMatchObject({ state: 'disabled' });
  expect(await host.statuses()).toEqual(['cancelled', 'cancelled', 'cancelled']);
});

test('a new interval or capacity takes effect, and cancels nothing however often it is saved', async () => {
  const host = await desk([issue(1), issue(2)]);
  await host.begin({ everyMinutes: 600, capacity: 1 });
  const tuned = { everyMinutes: 2, capacity: 5 };
  for (const _ of [1, 2]) expect(await host.save(tuned)).toMatchObject({ state: 'enabled' });

  host.state.issues = [1, 2, 3].map((number) => issue(number));
  await host.advance(2 * MINUTE);
  const open = (await host.commitments()).filter(({ closedAt }) => closedAt === null);
  expect(open).toHaveLength(3);
  expect((await host.act('listSourceWork')).items).toEqual(
    expect.arrayContaining(open.map(({ id, title }) => ({ id, title }))),
  );
  const { items } = await host.host.listAudit({ subject: 'issues' });
  expect(items.map(({ action }) => action).reverse()).toEqual([
    'source.saved',
    'source.enabled',
    'source.saved',
    'source.saved',
  ]);
});

test.each([
  ['account', { login: 'somebody' }],
  ['tenant', { organisation: 'elsewhere' }],
])('under another %s it runs no query, and opens and cancels nothing', async (field, other) => {
  const host = await desk([issue(1)]);
  await host.begin();
  Object.assign(host.state, other, { issues: [issue(2)], reads: 0 });
  await host.advance(INTERVAL);

  expect(host.state.reads).toBe(0);
  expect(await host.items()).toEqual(['1 open']);
  expect((await host.act('getSource')).scan.coverage).toBe('none');
  expect((await host.host.health()).warnings).toEqual([
    { code: 'source_incomplete', message: expect.stringContaining(`The ${field} is`) },
  ]);
});

test('a query may not write', async () => {
  const host = await desk([issue(1)]);
  await host.save({ queries: [{ ...QUERY, tool: 'close_all' }] });
  expect((await host.act('previewSource')).problems[0]).toMatch(/is a write.*readOnly/);
  expect(host.state.issues).toHaveLength(1);
});

test('a partial scan opens what it saw and proves no absence, and a complete one does', async () => {
  const host = await desk([issue(1)]);
  await host.begin();
  Object.assign(host.state, { issues: [2, 3, 4].map((number) => issue(number)), failsAt: 2 });
  await host.advance(2 * INTERVAL);
  expect(await host.items()).toEqual(['1 open', '2 open', '3 open']);

  host.state.failsAt = -1;
  await host.advance(INTERVAL);
  expect(await host.statuses()).toEqual(['cancelled', 'waiting', 'waiting', 'waiting']);

  host.state.issues.push(issue(1));
  await host.advance(INTERVAL);
  expect(await host.commitment(4)).toMatchObject({ key: 'commitment:issues-1', status: 'waiting' });
});

test('work that leaves the list while it is being done gets its verdict', async () => {
  const slow = gate(say('Done.'));
  const host = await desk([issue(1)], { script: { agent: slow } });
  await host.begin();
  host.state.issues = [];
  await host.act('scanSource');
  slow.open();
  await host.advance(INTERVAL);
  expect(await host.statuses()).toEqual(['completed']);
});

test.each([
  ["the agent's", { openCommitments: 2 }, {}],
  ['its own', {}, { capacity: 2 }],
])(
  'work beyond %s capacity is deferred, apart from coverage, until there is room',
  async (_, agent, own) => {
    const host = await desk(
      [1, 2, 3].map((number) => issue(number)),
      { agent },
    );
    await host.begin(own);
    expect(await host.act('getSource')).toMatchObject({
      scan: { coverage: 'complete', found: 3, problems: [] },
      work: { open: 2, deferred: 1 },
    });
    await host.finish();
    expect(await host.items()).toEqual(['1 completed', '2 completed', '3 completed']);
  },
);

test('disabling withdraws only the authority that it gave', async () => {
  const host = await desk([issue(1), issue(2, { author: 'bob-t' })]);
  await host.begin({ identities: { 'ann-t': 'ann', 'bob-t': 'bob' } });
  await host.begin({}, 'second');
  await host.say('Also this', { commit: { key: 'own' } });
  expect(await host.statuses()).toEqual(['waiting', 'waiting', 'waiting']);

  await host.decide('disableSource', { by: 'cat' });
  expect(await host.statuses()).toEqual(['waiting', 'cancelled', 'waiting']);
  expect((await host.commitment(1)).history.at(-1)).toMatchObject({
    by: 'cat',
    reason: 'its source "issues" was disabled',
  });
  await host.decide('removeSource', { source: 'second' });
  expect(await host.statuses()).toEqual(['cancelled', 'cancelled', 'waiting']);

  host.state.reads = 0;
  await host.advance(DAY);
  expect(host.state.reads).toBe(0);
});

test('enabling it again revives nothing', async () => {
  const host = await desk([issue(1)]);
  await host.begin();
  await host.decide('disableSource');
  host.state.issues.push(issue(2));
  await host.enable();
  await host.advance(2 * INTERVAL);
  expect(await host.items()).toEqual(['1 ended', '2 open']);
  expect(await host.statuses()).toEqual(['cancelled', 'waiting']);
});

test('completed work is not watched, whatever happens to the item or the source', async () => {
  const host = await desk([issue(1)]);
  await host.begin();
  await host.finish();
  for (const issues of [[], [], [issue(1, { title: 'Reopened' })]]) {
    host.state.issues = issues;
    await host.advance(INTERVAL);
  }
  await host.decide('removeSource');
  await host.begin();
  expect(await host.statuses()).toEqual(['completed']);
});

test('a scan that a crash cut off is run again, and one that was disabled meanwhile opens nothing', async () => {
  const host = await desk([]);
  await host.begin();
  Object.assign(host.state, { issues: [issue(1)], pause: gate(null) });
  await host.act('scanSource');
  host.state.pause = undefined;
  await host.crash();
  expect(await host.items()).toEqual(['1 open']);

  Object.assign(host.state, { issues: [issue(2)], pause: gate(null) });
  await host.act('scanSource');
  await host.decide('disableSource');
  host.state.pause.open();
  await host.advance(INTERVAL);
  expect(await host.items()).toEqual(['1 ended']);
});

test('a host-wide stop holds its scans', async () => {
  const host = await desk([]);
  await host.begin();
  await host.host.stopHost({ reason: 'For the test' });
  Object.assign(host.state, { issues: [issue(1)], reads: 0 });
  await host.advance(2 * INTERVAL);
  await expect(host.act('previewSource')).rejects.toThrow(/stopped all agents/);
  expect(host.state.reads).toBe(0);

  await host.host.resumeHost({ reason: 'For the test' });
  await host.advance(INTERVAL);
  expect(await host.items()).toEqual(['1 open']);
});

test('a bad definition or a stale decision is refused with its cause, and changes nothing', async () => {
  const host = await desk([issue(1)]);
  await host.begin();
  for (const [changes, cause] of [
    [{ connection: 'wiki' }, /no MCP server "wiki"/],
    [{ identities: { eve: 'eve' } }, /"eve" is not in the audience of "main"/],
    [{ delivery: { conversation: 'new', connector: 'slack' } }, /no connector "slack"/],
    [{ queries: [{ ...QUERY, paging: undefined }] }, /paging: must be "none"/],
    [{ queries: [{ ...QUERY, items: 'issues' }] }, /items: must be a JSON Pointer/],
  ])
    await expect(host.save(changes)).rejects.toThrow(cause);
  await expect(host.decide('disableSource', { version: 1 })).rejects.toThrow(/now at version 2/);
  expect(await host.act('getSource')).toMatchObject({ state: 'enabled', work: { open: 1 } });
});

test('through any edits, outages and crashes, an item has one live commitment at most, and only with cause', async () => {
  const MOVES = {
    scan: (host) => host.advance(MINUTE),
    crash: (host) => host.crash({ downMs: MINUTE }),
    edit: (host) => host.save({ everyMinutes: 1, capacity: 2, queries: [QUERY, QUERY] }),
    disable: (host) => host.decide('disableSource'),
    enable: (host) => host.enable().catch(({ code }) => expect(code).toBe('not_allowed')),
    async finish(host) {
      await host.finish();
      host.state.finishes = false;
    },
  };
  const listing = fc.record({
    issues: fc.shuffledSubarray([1, 2, 3, 4].map((number) => issue(number))),
    failsAt: fc.constantFrom(-1, -1, 0, 2),
  });
  const move = fc.tuple(listing, fc.constantFrom('scan', 'scan', 'enable', ...Object.keys(MOVES)));

  const property = fc.asyncProperty(fc.array(move, { minLength: 8 }), async (moves) => {
    const host = await desk([]);
    await host.begin({ everyMinutes: 1, capacity: 2 });
    for (const [listed, name] of moves) {
      const before = await host.commitments();
      Object.assign(host.state, listed);
      await MOVES[name](host);

      const after = await host.commitments();
      const live = after.filter(({ closedAt }) => closedAt === null);
      const isEnabled = (await host.act('getSource')).state === 'enabled';
      expect(live.length).toBeLessThanOrEqual(isEnabled ? 2 : 0);

      const done = before.filter(({ status }) => status === 'completed').map(({ key }) => key);
      const keys = listed.issues.map(({ number }) => `commitment:issues-${number}`);
      // A second live commitment for an item would have a numbered key, which is not among these.
      for (const { key } of after.slice(before.length))
        expect(keys.filter((one) => !done.includes(one))).toContain(key);

      const isPartial = listed.failsAt === 0 || (listed.failsAt === 2 && keys.length > 2);
      for (const [index, { key, status }] of before.entries()) {
        if (after[index].status !== 'cancelled' || status === 'cancelled' || !isEnabled) continue;
        expect({ isPartial, isListed: keys.includes(key) }).toEqual({
          isPartial: false,
          isListed: false,
        });
      }
    }
    host.kill();
  });
  await fc.assert(property, { seed: 1, numRuns: 8 });
});

test('a scan that takes several steps keeps to the order and the capacity', async () => {
  const ids = Array.from({ length: 45 }, (_, n) => n + 1);
  const host = await desk(ids.map((id) => issue(id)));
  await host.begin({ capacity: 22 });
  expect(await host.items()).toEqual(ids.map((id) => `${id} ${id <= 22 ? 'open' : 'deferred'}`));
});
