import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assign, transition } from 'xstate';
import { machines } from '../actors/machines.ts';
import { nodesUnder, transitionsOf } from '../actors/outline.ts';
import { advance } from '../host/loop/interpreter.ts';
import { Routes } from '../host/loop/routes.ts';

const mapValues = (record, map) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(name, value)]));

/** The same chart, with guards that answer as told and a context that lists the assigns so far. */
function scripted(machine, script) {
  const { guards, actions, delays } = machine.implementations;
  return machine.provide({
    guards: mapValues(guards, (name) => ({ context }, params) => {
      // XState's `transition()` first builds an actor of its own, which has no such context.
      if (!context.log) return false;
      script.asked.push([name, params, context.log]);
      return script.answers[script.asked.length % script.answers.length];
    }),
    actions: mapValues(actions, (name, action) =>
      action.assignment
        ? assign(({ context }, params) => ({ log: [...context.log, [name, params]] }))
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
        actions: actions.map(({ type, params, info }) => [type, params, info.context.log]),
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
    for (const state of states) {
      const before = { ...routes.blank(JSON.parse(state)), context: { log: [] } };
      if (before.hasTag('ended')) continue;
      for (const type of types) {
        for (let round = 0; round < 4; round++) {
          const answers = scripts[tried++ % scripts.length];
          const stock = outcomeOf(before, answers, () => transition(chart, before, { type }));
          const ours = outcomeOf(before, answers, () => advance(before, { type }));
          if (JSON.stringify(ours) !== JSON.stringify(stock)) expect(ours).toEqual(stock);

          states.add(JSON.stringify(stock.value));
          if (stock.asked.length === 0) break;
        }
      }
    }
    expect(tried).toBeGreaterThan(transitions.length);
  });

  // A route is found without any data, so data may be read only where the interpreter asks for it.
  test('reads its context and events only in named guards, assigns, delays and deeds', () => {
    const { guards, actions, delays } = machine.implementations;
    const unfit = (uses, known) =>
      uses.filter(
        (use) =>
          typeof use === 'function' ||
          typeof use.params === 'function' ||
          !((use.type ?? use) in known),
      );
    // Read from the config, since XState adds actions of its own to a node that has `after`.
    const used = [
      ...nodes.flatMap(({ config }) => [config.entry ?? [], config.exit ?? []].flat()),
      ...transitions.flatMap((one) => one.actions),
    ];
    const isFit = (action) =>
      action.perform ||
      action.assignment ||
      typeof action.sendId === 'string' ||
      (typeof action.event === 'object' && action.delay in delays);
    const isFitAssignment = ({ assignment = {} }) =>
      Object.values(assignment).every((value) => typeof value !== 'function');

    expect(used.length).toBeGreaterThan(0);
    expect(unfit(used, actions)).toEqual([]);
    expect(
      unfit(
        transitions.flatMap(({ guard }) => guard ?? []),
        guards,
      ),
    ).toEqual([]);
    expect(Object.values(actions).filter((one) => !isFit(one) || !isFitAssignment(one))).toEqual(
      [],
    );
    expect(Object.values(guards).filter((one) => typeof one !== 'function' || one.check)).toEqual(
      [],
    );
    expect(
      nodes.filter(({ invoke, type, output }) => invoke.length > 0 || type === 'history' || output),
    ).toEqual([]);
  });
});
