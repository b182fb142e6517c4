import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assign, createMachine, enqueueActions, not, or, raise, transition } from 'xstate';
import { defineChart } from '../actors/kernel/chart.ts';
import { nodesUnder, transitionsOf } from '../actors/kernel/outline.ts';
import { advance } from '../host/engine/loop/interpreter.ts';
import { Routes } from '../host/engine/loop/routes.ts';
import { machines } from '../src/machines.ts';

const mapValues = (record, map) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(name, value)]));

/** The same chart, with guards that answer as told and a context that lists the assigns so far. */
function scripted(machine, script) {
  const { guards, actions, delays } = machine.implementations;
  return machine.provide({
    guards: mapValues(guards, (name, guard) =>
      guard.check
        ? guard
        : ({ context, event }, params) => {
            // XState's `transition()` first builds an actor of its own, which has no such context.
            if (!context.log) return false;
            script.asked.push([name, params, event, context.log]);
            return script.answers[script.asked.length % script.answers.length];
          },
    ),
    actions: mapValues(actions, (name, action) =>
      action.assignment
        ? assign(({ context, event }, params) => ({ log: [...context.log, [name, params, event]] }))
        : action,
    ),
    delays: mapValues(
      delays,
      (name) =>
        ({ context }) =>
          name.length * 100 + context.log.length,
    ),
  });
}

const scripts = fc.sample(fc.array(fc.boolean(), { minLength: 23, maxLength: 23 }), {
  seed: 1,
  numRuns: 101,
});

/** Regions multiply. Past each state of the chart, this many of the combinations reached are tried. */
const COMBINATIONS = 60;

describe.each(Object.keys(machines))('the %s chart', (kind) => {
  const machine = machines[kind];
  const nodes = [machine.root, ...nodesUnder(machine.root)];
  const transitions = nodes.flatMap(transitionsOf);

  test('goes where XState takes it, from every state on every event, whatever its guards say', () => {
    const script = { answers: [], asked: [] };
    const chart = scripted(machine, script);
    const routes = new Routes(chart);
    const types = new Set(transitions.map(({ eventType }) => eventType || 'unheard.of'));

    function outcomeOf(before, answers, step) {
      Object.assign(script, { answers, asked: [] });
      const [after, actions] = step();
      const { value, context, status, tags } = after;
      return {
        ...{ value, context, status, tags: [...tags].sort(), isSame: after === before },
        asked: script.asked,
        actions: actions
          .filter(({ type, params }) => type !== 'xstate.raise' || params.delay !== undefined)
          .map(({ type, params, info }) => [type, params, info.event, info.context.log]),
      };
    }

    const resting = nodes.filter(({ type, always }) => type !== 'compound' && !always);
    const states = new Set(
      resting.map(({ path }) => {
        const value = path.reduceRight((inner, key) => ({ [key]: inner }), {});
        return JSON.stringify(routes.blank(value).value);
      }),
    );

    let tried = 0;
    const reached = new Set();
    function tryFrom(state) {
      const before = { ...routes.blank(JSON.parse(state)), context: { log: [] } };
      if (before.hasTag('ended')) return;
      for (const type of types) {
        for (let round = 0; round < 4; round++) {
          const answers = scripts[tried++ % scripts.length];
          const event = { type, at: tried };
          const stock = outcomeOf(before, answers, () => transition(chart, before, event));
          const ours = outcomeOf(before, answers, () => advance(before, event));
          if (JSON.stringify(ours) !== JSON.stringify(stock)) expect(ours).toEqual(stock);

          const after = JSON.stringify(stock.value);
          if (!states.has(after)) reached.add(after);
          if (stock.asked.length === 0) break;
        }
      }
    }

    for (const state of states) tryFrom(state);
    for (const draw of fc.sample(fc.noBias(fc.nat()), { seed: 1, numRuns: COMBINATIONS })) {
      const state = [...reached][draw % reached.size];
      if (!state) break;
      reached.delete(state);
      states.add(state);
      tryFrom(state);
    }
    expect(tried).toBeGreaterThan(transitions.length);
  });
});

test.each([
  ['an inline action', { state: { entry: () => {} } }],
  ['an inline guard', { state: { on: { go: { guard: () => true } } } }],
  ['computed params', { state: { entry: { type: 'a', params: () => 1 } }, a: assign({}) }],
  ['an assign field by field', { a: assign({ n: () => 1 }) }],
  ['a plain raise without a delay', { a: raise({ type: 'go' }) }],
  ['a raise with an unnamed delay', { a: raise({ type: 'go' }, { delay: () => 1 }) }],
  ['a raise of a computed event', { a: raise(() => ({ type: 'go' }), { delay: 'd' }) }],
  ['enqueueActions', { a: enqueueActions(() => {}) }],
  ['a combinator over an unknown guard', { g: not('other') }],
  ['a combinator over an inline guard', { g: not(or([() => true])) }],
  ['a delay with params', { d: (_, params) => params }],
  ['a history state', { state: { initial: 'x', states: { x: {}, h: { type: 'history' } } } }],
  ['onDone', { state: { initial: 'x', states: { x: { type: 'final' } }, onDone: {} } }],
])(
  'a chart with %s is refused when it is defined',
  (_, { state = {}, a = assign({}), g = () => true, d = 1 }) => {
    const machine = createMachine(
      { initial: 'only', states: { only: state } },
      { actions: { a }, guards: { g }, delays: { d } },
    );
    expect(() => defineChart(machine)).toThrow(/^The host cannot run the chart "[^;]+\.$/);
  },
);
