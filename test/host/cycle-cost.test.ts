/** What one commitment, kept first time, costs the store. docs/figures.md has the same cycle's speed. */

import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DATABASE_FILE, openStore } from '../../host/record/open.ts';
import { rig } from '../support/rig.ts';
import { call, commit, say, toolResults, verdict } from '../support/script.ts';
import { tempFolder } from './fixtures.ts';

const script = {
  agent: (request) => (toolResults(request).length > 0 ? say('The job is done.') : commit()),
};
const cycle = (host, index) => host.say('Please do the job', { conversation: `m${index}` });

function spyOnStatements(method) {
  const spy = vi.spyOn(Object.getPrototypeOf(new Database().prepare('SELECT 1')), method);
  onTestFinished(() => spy.mockRestore());
  return spy.mock;
}

test('a cycle takes few commits, writes and reads', async () => {
  const host = await rig({ script });
  await cycle(host, 0);
  const [run, get, all] = ['run', 'get', 'all'].map(spyOnStatements);
  const reads = ['get', 'find', 'count'].map((method) => vi.spyOn(host.store, method).mock);
  await cycle(host, 1);

  const count = ({ contexts }, pattern) =>
    contexts.filter(({ source }) => pattern.test(source)).length;
  const fromRows = /^SELECT (\*|count|"agent"|"id")/;
  expect(count(run, /^COMMIT/)).toBeLessThanOrEqual(4);
  expect(count(run, /^(INSERT|UPDATE|DELETE)/)).toBeLessThanOrEqual(87);
  expect(count(get, fromRows) + count(all, fromRows)).toBeLessThanOrEqual(2);
  expect(reads.flatMap(({ calls }) => calls).length).toBeLessThanOrEqual(261);
  expect(await host.commitment(1)).toMatchObject({ status: 'completed' });
});

test('a cycle keeps few bytes', async () => {
  const [data, cycles] = [tempFolder(), 40];
  const host = await rig({ script, ports: { store: openStore(data) } });
  for (let index = 0; index < cycles; index++) await cycle(host, index);
  expect(host.store.count('commitments', { status: 'completed' })).toBe(cycles);

  // Rows and index entries. The room that is left in pages would blur a count of so few cycles.
  const database = new Database(join(data, DATABASE_FILE), { readonly: true });
  onTestFinished(() => void database.close());
  const bytes = database
    .prepare(`SELECT sum(payload) FROM dbstat WHERE name <> 'sqlite_schema'`)
    .pluck()
    .get();
  expect(bytes / cycles).toBeLessThanOrEqual(7_450);
});

test('events are read back as subscribers heard them, though the journal holds no message or finding', async () => {
  const host = await rig({ script });
  const heard = [];
  host.host.subscribe((event) => event.type === 'text' || heard.push(event));
  await cycle(host, 0);

  const { items } = await host.host.listEvents({ limit: 500 });
  expect(items.map(({ cursor, ...event }) => event)).toEqual(heard);
  const said = host.store.find('journal', {}).flatMap(({ announcements }) => announcements);
  const withWords = said.filter(([, one]) => 'text' in one || 'findings' in one);
  expect([heard.some(({ findings }) => findings), withWords]).toEqual([true, []]);
});

test('an ended turn is a stub whose moves can still be stepped through, also after a restart', async () => {
  const host = await rig({ script });
  await cycle(host, 0);
  const agent = 'default';
  const { id: parent } = host.store.get('conversations', { agent, name: 'm0' });
  const [{ id }] = (await host.host.listActors({ agent, parent })).items;
  const context = () => host.core.loop.actor(id).snapshot.context;
  const before = context();
  await host.crash();

  expect([before.limits, context()]).toEqual([undefined, before]);
  const { items } = await host.host.listMoves({ agent, id });
  expect([items.at(-1).event, items[0].value]).toEqual(['spawned', { ended: 'answered' }]);
});

test("an actor's children are listed whether or not their ids begin with its own", async () => {
  const connector = { name: 'chat', send: async () => ({ id: 'sent' }) };
  const host = await rig({ script, options: { connectors: [connector] } });
  await host.say('Please do the job', { connector: 'chat' });

  const actors = host.store.find('actors', {});
  expect(actors.map(({ kind }) => kind)).toContain('delivery');
  for (const { id: parent } of actors) {
    const { items } = await host.host.listActors({ agent: 'default', parent });
    const children = actors.filter((actor) => actor.parent === parent);
    expect(items.map(({ id }) => id).sort()).toEqual(children.map(({ id }) => id));
  }
});

test("a reviewer's thread goes when it has given its result, unless it fetched from the record", async () => {
  const fetch = call('read_evidence', { what: 'entries_before' });
  const host = await rig({ script: { ...script, verifier: [fetch, verdict('pass')] } });
  await cycle(host, 0);

  const entries = ({ id, role }) => [role, host.store.count('transcript', { thread: id })];
  expect(host.store.find('subagents', {}).map(entries)).toEqual([
    ['writer', 0],
    ['verifier', 4],
  ]);
});
