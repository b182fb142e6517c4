import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { eraseCommitmentRow } from '../../actors/core/commitment/project.ts';
import { dropOrdinaryPins, pin } from '../../actors/pins/register.ts';
import { cardOf, recordFirstCard, recordRequest, requestOf } from '../../actors/pins/stored.ts';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { SHAPES } from '../../host/record/tables.ts';
import { tempFolder } from '../host/fixtures.ts';
import { rig } from '../support/rig.ts';
import { commit } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const ROOT = join(import.meta.dirname, '..', '..');
const from = (path) => JSON.stringify(join(ROOT, path));

const PRELUDE = [
  `import * as register from ${from('actors/pins/register.ts')};`,
  `import * as documents from ${from('actors/kernel/documents.ts')};`,
  `import * as stored from ${from('actors/pins/stored.ts')};`,
  `import type { Table } from ${from('actors/kernel/tables.ts')};`,
  `import type { AgentTransaction } from ${from('actors/kernel/transaction.ts')};`,
  `import type { Core } from ${from('host/engine/core.ts')};`,
  `import type { Step } from ${from('host/engine/loop/step.ts')};`,
  'declare const tx: AgentTransaction, step: Step, core: Core;',
  'declare const work: documents.Holder, request: stored.Request;',
  `const card = stored.cardOf(tx, 'c');`,
  'const MINE = Symbol();',
  `const row = { agent: 'a', conversation: 'v', key: 'commitment:x', kind: 'commitment', body: '' } as const;`,
  `const after = { context: { id: 'c', key: 'k', conversation: 'v', verdict: null, cardVersion: 1 }, hasTag: () => true };`,
  `register.pin(tx, 'v', 'goal', 'This way is open.');`,
];

const WAYS_IN = [
  ["tx.put('pins', row);", /'put' does not exist/],
  ["step.put('pins', row);", /'put' does not exist/],
  ["tx.table('pins', MINE).put(row);", /typeof MINE.* not assignable/],
  ["tx.table('pins', Symbol()).put(row);", /symbol.* not assignable/],
  ["tx.table('pins', register.OWNER).put(row);", /'OWNER' does not exist/],
  [
    `declare module ${from('actors/kernel/tables.ts')} { interface Tables { pins: Table<typeof row, typeof MINE> } }`,
    /must have the same type/,
  ],
  [
    "register.projectPin(tx, { before: undefined, after, event: { type: 'x' } });",
    /MADE_BY_THE_STEP/,
  ],
  ["core.store.apply({ op: 'put', table: 'pins', row });", /'apply' does not exist/],
  ["core.loop.tidy([{ op: 'put', table: 'pins', row }]);", /"pins".* not assignable/],

  ["documents.writeDocument(tx, work, 'card', card);", /Expected 5 arguments/],
  ["documents.writeDocument(tx, MINE, work, 'card', card);", /typeof MINE.* not assignable/],
  ["documents.writeDocument(tx, MINE, work, 'request', request);", /typeof MINE.* not assignable/],
  ["documents.removeDocument(tx, MINE, 'c', 'amendments');", /typeof MINE.* not assignable/],
  ["documents.writeDocument(tx, stored.OWNER, work, 'card', card);", /'OWNER' does not exist/],
  [
    "tx.table('documents', MINE).put({ owner: 'c', kind: 'card', origin: 'v', body: card });",
    /typeof MINE.* not assignable/,
  ],
  [
    `declare module ${from('actors/kernel/documents.ts')} { interface Documents { card: Document<typeof card, typeof MINE> } }`,
    /must have the same type/,
  ],
];

test('no way of writing a pin, a card or a request from outside its owner compiles', () => {
  const folder = tempFolder();
  writeFileSync(
    join(folder, 'intruder.mts'),
    [...PRELUDE, ...WAYS_IN.map(([code]) => code)].join('\n'),
  );
  const compilerOptions = {
    noEmit: true,
    rewriteRelativeImportExtensions: false,
    allowImportingTsExtensions: true,
    rootDir: '/',
    typeRoots: [join(ROOT, 'node_modules', '@types')],
  };
  const include = [join(ROOT, 'actors'), 'intruder.mts'];
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: join(ROOT, 'tsconfig.json'), compilerOptions, include }),
  );

  const tsc = join(ROOT, 'node_modules', '.bin', 'tsc');
  const { stdout } = spawnSync(tsc, ['--pretty', 'false'], { cwd: folder, encoding: 'utf8' });
  const errors = stdout.split(/\n(?=\S)/);
  expect(errors).toEqual(
    WAYS_IN.map(([, error], index) =>
      expect.stringMatching(
        new RegExp(`^intruder\\.mts\\(${PRELUDE.length + index + 1},.*${error.source}`, 's'),
      ),
    ),
  );
});

test("a step's handles reach no row of another agent", async () => {
  const host = await rig({
    script: { agent: [commit(), hang] },
    options: { agents: [{ id: 'default' }, { id: 'other' }] },
  });
  await host.say('Do it');
  const { id, conversation, key } = host.store.get('commitments', {});
  const as = async (agent, run) => {
    const done = host.core.loop.submit({ agent, cause: 'test', run });
    await host.settle();
    return done;
  };
  await as('default', (tx) => pin(tx, conversation, 'goal', 'Mine'));

  const meddle = (tx) => {
    dropOrdinaryPins(tx, conversation);
    eraseCommitmentRow(tx, id);
  };
  const left = () => [
    host.store.count('pins', { key: 'goal' }),
    host.store.get('commitments', { id }).key,
  ];
  await as('other', meddle);
  expect(left()).toEqual([1, key]);
  await as('default', meddle);
  expect(left()).toEqual([0, 'commitment:erased']);
});

test('a request or a first card cannot be written over', async () => {
  const host = await rig({ script: { agent: [hang] } });
  await host.say('Do it', { card: { criteria: [{ id: 'done', text: 'It is done' }] } });
  const work = host.store.get('commitments', {});
  const before = [requestOf(host.store, work.id), cardOf(host.store, work.id)];

  for (const run of [
    (tx) => recordRequest(tx, work, { ...before[0], words: [] }),
    (tx) => recordFirstCard(tx, work, { summary: '', criteria: [] }),
  ]) {
    const done = host.core.loop.submit({ agent: 'default', cause: 'test', run }).catch(String);
    await host.settle();
    expect(await done).toMatch(/already has a/);
  }
  expect([requestOf(host.store, work.id), cardOf(host.store, work.id)]).toEqual(before);
});

test('a step reads no row of another agent, and moves none of its actors', async () => {
  const host = await rig({
    script: { agent: [commit(), hang] },
    options: { agents: [{ id: 'default' }, { id: 'other' }] },
  });
  await host.say('Do it');
  const rowsOfDefault = (reads) =>
    Object.keys(SHAPES).flatMap((table) =>
      reads.find(table, {}).filter((row) => (row.agent ?? row.id) === 'default'),
    );
  const before = rowsOfDefault(host.store);
  const { id } = host.store.get('commitments', {});
  const [{ actor: turn }] = host.store.find('outbox', {});

  const seen = host.core.loop.submit({
    agent: 'other',
    cause: 'test',
    run(step) {
      step.send('commitment', id, { type: 'paused' });
      step.forget(turn);
      return [
        rowsOfDefault(step),
        step.get('commitments', { id }),
        step.count('history', { commitment: id }),
        step.peek('commitment', id),
      ];
    },
  });
  await host.settle();

  expect(await seen).toEqual([[], undefined, 0, undefined]);
  expect(rowsOfDefault(host.store)).toEqual(before);
});

test('every table names its agent, but for the search index, which is derived', () => {
  const data = tempFolder();
  openStore(data).close();
  const database = new Database(join(data, DATABASE_FILE), { readonly: true });
  onTestFinished(() => void database.close());
  const tables = database
    .prepare(
      `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'message_words*'`,
    )
    .pluck()
    .all();
  const namesItsAgent = (table) =>
    database
      .pragma(`table_info(${table})`)
      .some(
        ({ name, notnull, pk }) => name === (table === 'agents' ? 'id' : 'agent') && notnull + pk,
      );

  expect(tables.sort()).toEqual(Object.keys(SHAPES).sort());
  expect(tables.filter((table) => !namesItsAgent(table))).toEqual([]);
});
