import { renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { COMMITMENT_STATUSES } from '../../actors/core/protocols/commitment.ts';
import { WAIT_REASONS } from '../../actors/core/protocols/waits.ts';
import { exportFolder, importFolder } from '../../host/control/cluster/transfer.ts';
import { memoryRecord } from '../../host/record/cluster/memory.ts';
import { MIGRATIONS } from '../../host/record/migrations.ts';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { SHAPES } from '../../host/record/tables.ts';
import { machines } from '../../src/machines.ts';
import { tempFolder } from '../host/fixtures.ts';
import { HOUR, MINUTE } from '../support/rig.ts';
import { openCast } from './cast.ts';
import { FIXTURES, unpacked } from './stored.ts';

const REMAKE = 'A released format needs a migration. See "Changing what is stored" in the docs';

const agent = 'default';
const reason = 'To see it through';

async function throughCluster(data) {
  const [record, exported] = [memoryRecord(Date), tempFolder()];
  const { leftBehind } = await importFolder(record, data);
  await exportFolder(record, exported);
  for (const path of leftBehind) renameSync(path, join(exported, basename(path)));
  return exported;
}

async function opened(fixture, { retention, move = (data) => data } = {}) {
  const cast = await openCast(await move(unpacked(fixture)), { isStuck: false, retention });
  onTestFinished(() => cast.host.close().finally(() => cast.store.close()));
  return cast;
}

function schemaOf(data) {
  openStore(data).close();
  const database = new Database(join(data, DATABASE_FILE));
  const rows = database.prepare('SELECT sql FROM sqlite_schema ORDER BY name').pluck().all();
  database.close();
  return rows.map((sql) => sql?.replace(/\s+/g, ' '));
}

const distinct = (rows, field) => new Set(rows.map((row) => row[field]));

test("today's format has a fixture, with work in every state and a row in every table", async () => {
  const fixture = `format-${MIGRATIONS.length}.tar.gz`;
  expect(FIXTURES, 'Run `npm run fixture`').toContain(fixture);
  const store = openStore(unpacked(fixture));
  onTestFinished(() => store.close());
  const found = (table, field) => [...distinct(store.find(table, {}), field)];

  expect(Object.keys(SHAPES).filter((table) => store.count(table, {}) === 0)).toEqual([
    'set_aside',
  ]);
  expect(found('commitments', 'status').sort()).toEqual([...COMMITMENT_STATUSES].sort());
  expect([...distinct(store.find('actors', { endedAt: null }), 'kind')].sort()).toEqual(
    Object.keys(machines).sort(),
  );
  expect(found('receipts', 'status')).toEqual(expect.arrayContaining(['held', 'uncertain']));
  expect(found('deliveries', 'state')).toEqual(expect.arrayContaining(['sending', 'uncertain']));
  expect(store.find('outbox', {}).map(({ effect }) => effect.kind)).toEqual(
    expect.arrayContaining(['model', 'job', 'tool', 'send']),
  );
});

describe.each(FIXTURES)('%s', (fixture) => {
  test('comes to the same schema as a new folder', () => {
    expect(schemaOf(unpacked(fixture)), REMAKE).toEqual(schemaOf(tempFolder()));
  });

  test('is read whole, with nothing set aside', async () => {
    const { host, store, loop, commitments } = await opened(fixture);
    expect(store.find('actors', {}).filter(({ id }) => !loop.actor(id))).toEqual([]);

    const details = await Promise.all(
      (await commitments()).map(({ id }) => host.getCommitment({ id })),
    );
    expect([...distinct(details, 'waitingFor')]).toEqual(expect.arrayContaining([...WAIT_REASONS]));
    expect(details.find(({ key }) => key === 'commitment:completed')).toMatchObject({
      request: ['Do the completed job'],
      card: { criteria: [{ id: 'a' }] },
      verdicts: [{ outcome: 'pass' }],
    });

    const { id: completed } = details.find(({ key }) => key === 'commitment:completed');
    const { items: moves } = await host.listMoves({ agent, id: completed });
    expect([moves.at(-1).event, moves[0].value]).toEqual(['spawned', { closed: 'completed' }]);

    for (const { agent, name: conversation } of store.find('conversations', {}))
      await host.listMessages({ agent, conversation });
    const { items: obligations } = await host.listObligations({ agent });
    for (const { id } of obligations) await host.getObligation({ agent, id });
    expect(obligations).toContainEqual(
      expect.objectContaining({ statement: 'Return the key', status: 'kept' }),
    );
    expect((await host.listEvents({ limit: 500 })).items.length).toBeGreaterThan(100);
    expect(await host.health()).toMatchObject({ problems: [], set_aside: 0 });
  });

  test.each([
    ['and no write or send made twice', {}],
    ['while retention removes what is old', { retention: { days: 1 / 48 } }],
    ['after it has been into a cluster and back out', { move: throughCluster }],
  ])('has all of its open work driven to its end, %s', async (_, terms) => {
    const { store, made, run, advance, commitments } = await opened(fixture, terms);
    const list = async (operation, fields) => (await run(operation, { agent, ...fields })).items;
    const closedBefore = store
      .find('commitments', {})
      .filter(({ status }) => /^(cancelled|failed|closed)/.test(status));
    expect(made).toEqual([]);

    await run('updateAgent', {
      agent: 'resting',
      settings: { commitments: true },
      pendingWork: 'resume',
      reason,
    });
    const assent = { id: 'assent', conversation: 'offer', from: 'ann', text: 'yes' };
    await run('sendMessage', { agent: 'listening', ...assent });
    await run('settleOutside', { agent: 'visiting', conversation: 'visit', text: 'Done.' });

    for (const { id: receipt } of await list('listReceipts', { status: 'held' }))
      await run('approveCall', { receipt, reason });
    for (const { id: receipt } of await list('listReceipts', { status: 'uncertain' }))
      await run('recordResult', { receipt, happened: true, reason });
    for (const { id } of await list('listDeliveries', { state: 'uncertain' }))
      await run('resolveDelivery', { agent, id, action: 'confirm', reason });

    const REMEDIES = {
      escalated: ['resumeCommitment', { reason }],
      access: ['resumeCommitment', { reason }],
      human_input: ['answerCommitment', { answer: 'The first' }],
      allowance: ['raiseCommitment', { allowance: { attempts: 2 }, reason }],
      deadline: ['raiseCommitment', { deadline: '7d', reason }],
      attestation: ['attestCommitment', { reason }],
    };
    for (const { id, version, status, waitingFor } of await commitments()) {
      const [operation, fields] = REMEDIES[waitingFor ?? status] ?? [];
      if (operation) await run(operation, { id, version, ...fields });
    }
    for (const id of [agent, 'resting', 'building'])
      await run('sendSignal', { agent: id, signal: 'go' });
    await advance(2 * HOUR + MINUTE);

    const unverified = (await commitments()).filter(({ status }) => status !== 'completed');
    expect(unverified.map(({ key }) => key).sort()).toEqual(
      closedBefore.map(({ key }) => key).sort(),
    );
    expect(made).toEqual(['publish']);
    expect(await list('listNotes')).toMatchObject([{ status: 'read' }, { status: 'read' }]);
    expect(await list('listAssignments', { source: 'issues' })).toHaveLength(1);

    const [duty] = (await list('listObligations')).filter(({ act }) => act);
    expect(await list('listOccurrences', { id: duty.id })).toMatchObject([
      { outcome: 'satisfied' },
    ]);
    for (const table of ['outbox', 'set_aside']) expect(store.find(table, {}), table).toEqual([]);
    for (const table of ['captures', 'deliveries'])
      expect(store.find(table, { closedAt: null }), table).toEqual([]);
    expect((await run('health')).problems).toEqual([]);

    const { id } = (await commitments()).find(({ key }) => key === 'commitment:completed');
    expect((await run('getCommitment', { id })).verdicts).toHaveLength(terms.retention ? 0 : 1);
  });
});
