import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOST, stopIn } from '../../actors/core/agent/block.ts';
import { agentIdSchema } from '../../host/control/agents.ts';
import { setStop } from '../../host/engine/host-wide.ts';
import { systemClock, systemIds } from '../../host/kernel/ports.ts';
import { hostChange } from '../../host/operations/define/change.ts';
import { openStore } from '../../host/record/open.ts';
import { StoreFailure } from '../../host/record/port.ts';
import { startRuntime } from '../../host/runtime/start.ts';
import { DAY, rig, SECOND } from '../support/rig.ts';

const why = { reason: 'Outage' };
const stop = { id: 's_1', at: 1, by: 'ann', ...why };
const replies = async (host) => (await host.messages()).filter(({ role }) => role === 'agent');

test("the stop and its audit entries are in no agent's record, and their owner is no agent", async () => {
  const host = await rig();
  const before = host.store.get('agents', { id: 'default' });
  await host.host.stopHost(why);
  await host.host.stopHost({ reason: 'Again' });

  expect(host.store.get('agents', { id: 'default' })).toEqual(before);
  expect(host.store.get('documents', { kind: 'stop' })).toMatchObject({ agent: HOST, body: why });
  expect(host.store.find('actors', { agent: HOST })).toEqual([]);
  expect(agentIdSchema.safeParse(HOST).success).toBe(false);

  await host.crash();
  const { agents, warnings } = await host.host.health();
  expect([host.host.agents, agents.length, warnings.length]).toEqual([['default'], 1, 1]);
  const { next } = await host.host.listAudit({ limit: 1 });
  const { items } = await host.host.listAudit({ after: next });
  expect(items).toMatchObject([{ agent: null, ...why }]);
});

test('a database with no agent takes the stop, once however often it is set, and audit entries', async () => {
  const store = openStore(':memory:');
  onTestFinished(() => store.close());
  const { core } = await startRuntime({
    ...{ store, clock: systemClock, ids: systemIds, logger: pino({ enabled: false }) },
    ...{ agents: [], bus: undefined, workers: 0, modelCalls: 1 },
  });
  const later = { ...stop, id: 's_2' };
  const seen = [];
  for (const wanted of [stop, stop, later, undefined, undefined]) {
    await setStop(core, wanted);
    seen.push(stopIn(store));
  }

  expect(seen).toEqual([stop, stop, later, undefined, undefined]);
  expect([store.count('journal', {}), store.count('audit', {})]).toEqual([3, 0]);
  await hostChange(core, 'audit', { action: 'token.created', by: 'ann' });
  expect(store.find('audit', {})).toMatchObject([{ agent: HOST }]);
});

test.each([
  ['a crash', (host) => host.kill(), (host) => host.crash()],
  [
    'a failed commit',
    ({ store }) =>
      vi.spyOn(store, 'transaction').mockImplementationOnce(() => {
        throw new StoreFailure('The disk is full');
      }),
    (host) => host.advance(SECOND),
  ],
])('%s just after the stop is lifted leaves no agent asleep', async (_, fail, goOn) => {
  const host = await rig();
  await host.host.stopHost(why);
  await host.say('Hello');
  host.core.loop.onCommit(vi.fn().mockImplementationOnce(() => fail(host)));

  setStop(host.core, undefined);
  await host.settle();
  expect([stopIn(host.store), await replies(host)]).toEqual([undefined, []]);

  await goOn(host);
  expect(await replies(host)).toHaveLength(1);
});

test("every agent's subscribers hear of the stop", async () => {
  const host = await rig({ options: { agents: [{ id: 'default' }, { id: 'other' }] } });
  const heard = vi.fn();
  host.core.observers.listen('other', heard);
  await host.host.stopHost(why);

  expect(heard).toHaveBeenCalledOnce();
});

test("retention removes the host's own audit entries too", async () => {
  const host = await rig({ options: { retention: { auditDays: 1 } } });
  await host.host.stopHost(why);
  await host.advance(2 * DAY);

  expect([host.store.count('audit', {}), stopIn(host.store)?.reason]).toEqual([0, why.reason]);
});
