import { onTestFinished } from 'vitest';
import { FEATURES } from '../../actors/features/composition.ts';
import { openStore } from '../../host/record/open.ts';
import { openHost } from '../../src/library/create-host.ts';
import { type Life, newLife, virtualClock } from '../../src/sim/world/clock.ts';
import { scripted } from './script.ts';

/** The real host, on an in-memory SQLite store and a virtual clock, with one agent named `default`. */
export async function openRig({
  script,
  model = scripted(script),
  agent = {},
  options = {},
  ports = {},
} = {}) {
  const store = ports.store ?? openStore(':memory:');
  const clock = virtualClock();
  let sent = 0;
  let life: Life;

  const rig = {
    model,
    store,
    clock,
    host: undefined,
    core: undefined,

    async start(definition = agent) {
      life = newLife(clock);
      const agents = [{ id: 'default', ...definition }];
      const opened = await openHost(
        { data: ':memory:', model, agents, ...options },
        { ...ports, store, clock: life.clock },
      );
      Object.assign(rig, { host: opened.host, core: opened.runtime.core });
      await rig.settle();
    },
    kill: () => life.kill(),
    /** Kills the host with no chance to tidy up, and starts another on the same store. */
    async crash({ downMs = 0, agent: definition = agent } = {}) {
      life.kill();
      clock.jump(downMs);
      await rig.start(definition);
    },

    settle: () => clock.advance(0),
    advance: (ms) => clock.advance(ms),

    /** Sends a message, lets the host come to rest, and gives the handle. */
    async say(text, fields = {}) {
      const question = { id: `m${++sent}`, conversation: 'main', from: 'ann', text, ...fields };
      const handle = await rig.host.agent('default').ask(question);
      await rig.settle();
      return handle;
    },

    messages: async (conversation = 'main') =>
      (await rig.host.listMessages({ agent: 'default', conversation, limit: 500 })).items,
    notices: async (conversation = 'main') =>
      (await rig.messages(conversation))
        .filter(({ role }) => role === 'notice')
        .map(({ text }) => text),
    pins: async () => (await rig.host.listPins({ agent: 'default', limit: 500 })).items,
    commitments: async () =>
      (await rig.host.listCommitments({ agent: 'default', limit: 500 })).items,
    /** The detail of the commitment at `index`, oldest first. */
    commitment: async (index = 0) =>
      rig.host.getCommitment({ id: (await rig.commitments()).at(index).id }),
    /** Runs an operator's action on a commitment at its present version. */
    async operate(operation, fields = {}, index = 0) {
      const { id, version } = await rig.commitment(index);
      const result = await rig.host[operation]({ id, version, reason: 'for the test', ...fields });
      await rig.settle();
      return result;
    },
  };
  await rig.start();
  return rig;
}

/** `openRig` for a test. It fails the test if a step was set aside, unless `faults` expects that. */
export async function rig({ faults = false, ...settings } = {}) {
  const opened = await openRig(settings);
  onTestFinished(() => {
    opened.kill();
    const setAside = opened.store.find('set_aside', {});
    if (!faults && setAside.length > 0) throw new Error(`Set aside: ${JSON.stringify(setAside)}`);
  });
  return opened;
}

/** For `runIf`, on a test among the core's that needs a feature. Only `check:features` leaves any out. */
export const hasFeature = (name) => name in FEATURES;

export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
