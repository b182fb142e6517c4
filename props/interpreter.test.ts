import { expect, test, vi } from 'vitest';
import { createActor, initialTransition, SimulatedClock, transition } from 'xstate';
import { machines } from '../src/machines.ts';
import { play } from '../src/sim/play.ts';
import { checkPlans, situationsIn, TIMEOUT_MS } from './support/check.ts';

const INTERPRETER = '../host/engine/loop/interpreter.ts';
const { advance, persist, restore } = await vi.importActual(INTERPRETER);

/** Every transition that the host has asked of its interpreter. */
const recorded = vi.hoisted(() => []);

vi.mock('../host/engine/loop/interpreter.ts', async (original) => {
  const real = await original();
  const noting = (run, describe) => (first, second) => {
    const result = run(first, second);
    recorded.push({ ...describe(first, second), result });
    return result;
  };
  return {
    ...real,
    begin: noting(real.begin, (kind, input) => ({ kind, input })),
    advance: noting(real.advance, (before, event) => ({ kind: before.machine.id, before, event })),
  };
});

const stateOf = ({ value, context, status, tags }) => ({ value, context, status, tags });
const outcomeOf = ([snapshot, actions]) => ({
  ...stateOf(snapshot),
  actions: actions
    .filter(({ type, params }) => type !== 'xstate.raise' || params.delay !== undefined)
    .map(({ type, params, info }) => ({ type, params, context: info.context, at: info.event.at })),
});

/** The host's answers to its checks are among the recorded events, so none is assumed. */
function unassuming(machine) {
  const checks = Object.entries(machine.implementations.actions).filter(([, { usual }]) => usual);
  return machine.provide({ actions: Object.fromEntries(checks.map(([name]) => [name, () => {}])) });
}

/** The charts that the simulator's commands bring into play. */
const CHARTS = [
  ...['agent', 'conversation', 'turn', 'call'],
  ...['commitment', 'verification', 'delivery', 'workspace'],
];

/** Checks `judge` on the transitions of real runs, which between them must use each of those charts. */
function checkTransitions(judge, space) {
  const reaches = [...CHARTS, 'completed', 'escalated', 'helper'];
  return checkPlans({ ...space, runs: 8, reaches }, async (plan) => {
    recorded.length = 0;
    const world = await play(plan, { guarantees: [] });
    judge(recorded);
    return [...situationsIn(world), ...recorded.map(({ kind }) => kind)];
  });
}

test(
  "the host's interpreter gives the states and actions that XState's own functions give",
  () =>
    checkTransitions((transitions) => {
      for (const { kind, input, before, event, result } of transitions) {
        const stock = before
          ? transition(machines[kind], before, event)
          : initialTransition(machines[kind], input);
        expect(outcomeOf(result)).toEqual(outcomeOf(stock));
      }
    }),
  TIMEOUT_MS,
);

test(
  'a snapshot that was stored and restored is the same, and takes the same next step',
  () =>
    checkTransitions((transitions) => {
      for (const { kind, before, event, result } of transitions) {
        expect(stateOf(restore(kind, persist(result[0])))).toEqual(stateOf(result[0]));
        if (!before) continue;
        const again = advance(restore(kind, persist(before)), event);
        expect(outcomeOf(again)).toEqual(outcomeOf(result));
      }
    }),
  TIMEOUT_MS,
);

// A rolled-back step would reach a stock actor twice, so these runs have no crash or failed commit.
test(
  'every chart runs under stock createActor, through the same states',
  () =>
    checkTransitions(
      (transitions) => {
        const actors = new Map();
        for (const { kind, input, before, event, result } of transitions) {
          const { id } = result[0].context;
          if (before) actors.get(id).send(event);
          else
            actors.set(
              id,
              createActor(unassuming(machines[kind]), {
                input,
                clock: new SimulatedClock(),
              }).start(),
            );
          expect(stateOf(actors.get(id).getSnapshot())).toEqual(stateOf(result[0]));
        }
        for (const actor of actors.values()) actor.stop();
      },
      { faults: ['write_unacknowledged', 'send_lost', 'bus_loses', 'bus_repeats'] },
    ),
  TIMEOUT_MS,
);
