import { expect, test } from 'vitest';
import { composition } from '../../actors/features/composition.ts';

/** The names in a guard that is made of others. */
const partsOf = (guard) => (typeof guard === 'function' ? guard.guards?.map(partsOf) : guard);

// The compiler finds a name that is not defined, but not one that has dropped out of its transition.
test.each(Object.entries(composition.charts))(
  'the %s chart uses every guard, action and delay that it defines',
  (_, { machine }) => {
    const { guards, actions, delays } = machine.implementations;
    const uses = JSON.stringify([
      machine.config,
      Object.values(guards).map(partsOf),
      Object.values(actions).map(({ delay }) => delay),
    ]);
    const names = Object.keys({ ...guards, ...actions, ...delays });
    expect(names.filter((name) => !uses.includes(`"${name}"`))).toEqual([]);
  },
);
