/**
 * Makes a failing plan as small as it can. It works on the data, where fast-check's shrinkers need
 * the history of the draw, so one pass can drop any command and reset any field.
 */

import { TRAITS } from '../world/conditions.ts';
import { COMMANDS } from './commands.ts';
import { type Command, namesFor, PARTS, type Plan } from './plan.ts';

/** Each try plays a whole run. When these are spent, the smallest plan so far is the answer. */
const TRIES = 600;
const OTHER_SEEDS = [1, 2];

type Change = (plan: Plan) => Plan | undefined;

const withCommands = (plan: Plan, commands: Command[]): Plan => ({ ...plan, commands });

/** From the end backwards, so that a cut which is kept does not move those still to be tried. */
function* cuts(length: number): Generator<Change> {
  for (let size = Math.ceil(length / 2); size >= 1; size = size > 1 ? Math.ceil(size / 2) : 0) {
    for (let from = Math.floor((length - 1) / size) * size; from >= 0; from -= size) {
      yield (plan) =>
        from < plan.commands.length
          ? withCommands(plan, plan.commands.toSpliced(from, size))
          : undefined;
    }
  }
}

/** A fault that is armed from the start needs no commands to keep the work waiting for it. */
function* earlierFaults({ commands }: Plan): Generator<Change> {
  for (const index of commands.keys()) {
    yield (plan) => {
      const [command, before] = [plan.commands[index], plan.commands.slice(0, index)];
      if (command?.type !== 'fault' || before.every(({ type }) => type === 'fault'))
        return undefined;
      return withCommands(plan, [command, ...plan.commands.toSpliced(index, 1)]);
    };
  }
}

function* simplerCasts({ cast }: Plan): Generator<Change> {
  for (const part of PARTS) {
    const [plainest = ''] = namesFor(part);
    for (const name of new Set([plainest, ...cast[part]])) {
      yield (plan) => {
        const present = plan.cast[part];
        const isSimpler = present.length > 1 || (name === plainest && present[0] !== name);
        return isSimpler ? { ...plan, cast: { ...plan.cast, [part]: [name] } } : undefined;
      };
    }
  }
}

function* simplerSettings({ limits = {} }: Plan): Generator<Change> {
  for (const trait of TRAITS)
    yield (plan) => (plan[trait] ? { ...plan, [trait]: false } : undefined);
  yield (plan) => ((plan.shards ?? 1) > 1 ? { ...plan, shards: 1 } : undefined);
  yield (plan) => ((plan.hosts ?? 1) > 2 ? { ...plan, hosts: 2 } : undefined);

  // The allowance and the limits of a turn stay, or a run that loops would grow in place of shrinking.
  for (const name of Object.keys(limits).filter((name) => !/^(allowance|turn|open)/.test(name))) {
    yield (plan) => {
      const kept = Object.entries(plan.limits ?? {}).filter(([other]) => other !== name);
      return { ...plan, limits: Object.fromEntries(kept) };
    };
  }
}

function* simplerCommands({ commands }: Plan): Generator<Change> {
  for (const [index, { type }] of commands.entries()) {
    const fields = Object.entries(COMMANDS[type].fields).filter(([name]) => name !== 'fault');
    const resets = fields.map(([name, { simplest }]): [string, unknown] => [name, simplest]);

    for (const [name, value] of [...resets, ['pause', '0s'] as const]) {
      yield (plan) => {
        const command = plan.commands[index];
        if (!command || command[name] === value) return undefined;
        return withCommands(plan, plan.commands.with(index, { ...command, [name]: value }));
      };
    }
  }
}

/** A change shifts every later roll of the dice, so the violation may come back with other dice. */
function* withOtherDice(changes: Iterable<Change>): Generator<Change> {
  for (const change of changes) {
    for (const seed of OTHER_SEEDS) {
      yield (plan) => {
        const changed = change(plan);
        return changed && { ...changed, seed };
      };
    }
  }
}

const PASSES: ((plan: Plan) => Iterable<Change>)[] = [
  simplerCasts,
  ({ commands }) => cuts(commands.length),
  earlierFaults,
  (plan) => withOtherDice(simplerCasts(plan)),
  ({ commands }) => withOtherDice(cuts(commands.length)),
  simplerSettings,
  simplerCommands,
];

export async function shrink(
  failing: Plan,
  fails: (plan: Plan) => Promise<boolean>,
): Promise<Plan> {
  let [best, triesLeft] = [failing, TRIES];

  for (let before: Plan | undefined; before !== best; ) {
    before = best;
    for (const pass of PASSES) {
      for (const change of pass(best)) {
        const smaller = change(best);
        if (smaller && triesLeft-- > 0 && (await fails(smaller))) best = smaller;
      }
    }
  }
  return best;
}
