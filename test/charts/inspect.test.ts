import { createInspector } from '@statelyai/inspect';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createMachine } from 'xstate';
import { outlineOf } from '../../actors/kernel/outline.ts';
import { startViewer } from '../../src/charts/viewer.ts';
import { machines } from '../../src/machines.ts';
import { clientFrom, documentOf } from '../api/described.ts';
import { served } from '../api/served.ts';
import { rig } from '../support/rig.ts';
import { call, commit, say } from '../support/script.ts';

const ofType = (events, type) => events.filter((event) => event.type === `@xstate.${type}`);
const isComplete = ({ snapshot }) => snapshot?.value?.closed === 'completed';

function stately() {
  const events = [];
  const { inspect } = createInspector(
    { send: (event) => events.push(event) },
    { serializationDepthLimit: 64 },
  );
  return { events, inspect };
}

test("Stately's inspector receives a whole cycle, with each actor's chart and parent", async () => {
  const { events, inspect } = stately();
  const host = await rig({ script: { agent: [commit(), say('Done.')] }, options: { inspect } });
  await host.say('Do it');
  await vi.waitFor(() => expect(events.some(isComplete)).toBe(true));

  const actors = ofType(events, 'actor');
  const names = new Map(actors.map(({ sessionId, name }) => [sessionId, name]));
  expect(
    actors.map(({ name, parentId }) => `${names.get(parentId) ?? ''} > ${name}`).sort(),
  ).toEqual([
    ' > agent',
    'agent > commitment',
    'agent > conversation',
    'commitment > turn',
    'commitment > verification',
    'conversation > turn',
    'verification > turn',
  ]);
  for (const { name, definition } of actors)
    expect(outlineOf(createMachine(JSON.parse(definition))).states).toHaveLength(
      outlineOf(machines[name]).states.length,
    );
  expect(ofType(events, 'event').map(({ event }) => event.type)).toContain('verdict');
});

test('work that is restored and does not move is shown as it stands', async () => {
  const { events, inspect } = stately();
  const wait = call('wait_on', { key: 'job', reason: 'external', signal: 'go' });
  const host = await rig({
    script: { agent: [commit(), wait, say('Later.')] },
    options: { inspect },
  });
  await host.say('Do it');
  const { id } = await host.commitment();
  await host.crash();

  const introductions = () => ofType(events, 'actor').filter(({ sessionId }) => sessionId === id);
  await vi.waitFor(() => expect(introductions()).toHaveLength(2));
  expect(introductions()[1]).toMatchObject({
    parentId: 'default',
    snapshot: { value: { active: { work: { waiting: { external: 'listening' } } } } },
  });
});

describe('the viewer', () => {
  async function watched(text) {
    const viewer = await startViewer({ text });
    const script = { agent: [commit('zanzibar', 'zanzibar'), say('zanzibar')] };
    const host = await rig({ script, options: { inspect: viewer.inspect } });
    await host.say('zanzibar', { from: 'zanzibar' });

    const stream = (await fetch(`${viewer.url}/events`)).text();
    await viewer.watched;
    await viewer.close();
    return stream;
  }

  test('passes on a cycle without any text of people or models, unless asked', async () => {
    const [plain, whole] = [await watched(false), await watched(true)];
    expect(plain).toContain('{"closed":"completed"}');
    expect(plain).not.toContain('zanzibar');
    expect(whole).toContain('zanzibar');
  });

  test('answers only at its own address', async () => {
    const viewer = await startViewer({ text: false });
    onTestFinished(viewer.close);
    expect(await (await fetch(viewer.url)).text()).toContain('<iframe');
    expect((await fetch(new URL('/events', viewer.url))).status).toBe(404);
  });
});

test("an actor's chart, state and moves are in the API, as its document says", async () => {
  const api = await served();
  const { id } = await api.commitment('completed');
  const { invoke } = clientFrom(await documentOf(api), api);
  const agent = 'default';

  expect(await invoke('getChart', { name: 'commitment' })).toEqual(outlineOf(machines.commitment));
  expect(await invoke('getActor', { agent, id })).toMatchObject({ value: { closed: 'completed' } });
  const children = await invoke('listActors', { agent, parent: id });
  expect(children.items.map(({ kind }) => kind)).toEqual(['verification']);

  const all = await invoke('listMoves', { agent, id });
  expect([all.items[0].event, all.items.at(-1).event, all.next]).toEqual([
    'verdict',
    'spawned',
    null,
  ]);
  const paged = [];
  for (let after: string | undefined, more = true; more; more = after !== null) {
    const page = await invoke('listMoves', { agent, id, limit: 1, ...(after && { after }) });
    paged.push(...page.items);
    after = page.next;
  }
  expect(paged).toEqual(all.items);
});
